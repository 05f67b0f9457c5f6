"""The order in which a run would take the tasks of a brief's list."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import labels, order, reading
from ralph_tui.brief.tasks.task import Task, TaskList, UnreadableError
from ralph_tui.evidence import task_lists
from ralph_tui.fleet.authoring.advice import Advice
from ralph_tui.system.text import count, listing
from ralph_tui.workspace.git import Git


class TaskOrder(NamedTuple):
    file: str
    tag: str | None
    done: int
    tasks: list[Task]
    left_out: dict[str, str]
    """The tasks that would not be taken, each with the reason."""

    waves: list[list[Task]]
    """For a plan, the same tasks in the groups that may run together."""

    def lines(self) -> list[str]:
        source = f"{self.file} (tag {self.tag})" if self.tag else self.file
        in_waves = f" in {count(len(self.waves), 'wave')}" if self.waves else ""
        head = f"{source}: {count(len(self.tasks), 'task')} to do{in_waves}, {self.done} done."
        return [head, *self._rows(), *(f"  Not taken: {name}. {why}" for name, why in self.left_out.items())]

    def as_json(self) -> dict[str, object]:
        tasks = [{"task": t.name, "id": t.id, "needs": t.needs, "checks": t.checks} for t in self.tasks]
        left_out = [{"task": name, "reason": reason} for name, reason in self.left_out.items()]
        waves = [[task.name for task in wave] for wave in self.waves]
        return {"file": self.file, "done": self.done, "order": tasks, "waves": waves, "not_taken": left_out}

    def _rows(self) -> Iterator[str]:
        short = {task.name: task.label for task in self.tasks}
        words = {task.name: task.name + _remarks(task, short) for task in self.tasks}
        if not self.waves:
            width = len(str(len(self.tasks)))
            yield from (f"  {n:>{width}}. {words[task.name]}" for n, task in enumerate(self.tasks, 1))
        heading = ""
        for number, wave in enumerate(self.waves, 1):
            above, heading = heading, _heading_of(wave)
            under = f", under “{heading}”" if heading and heading != above else ""
            together = f", {len(wave)} together" if wave[1:] else ""
            waits = number > 1 and wave[0].batch != self.waves[number - 2][0].batch
            yield f"  Wave {number}{under}{together}{f', after all of wave {number - 1}' if waits else ''}:"
            yield from (f"    {words[task.name]}" for task in wave)


def of_brief(brief: Brief, repo: Path) -> tuple[list[TaskOrder], list[Advice]]:
    """Return the order of each task list, and advice on them.

    A missing list is reported by `advice` instead.
    """
    orders, advice, content = [], [], partial(_content, brief, repo)
    for file, part in {part.tasks: part for part in brief.parts if part.tasks}.items():
        if content(file) is None:
            continue
        try:
            listed = reading.load(file, content)
        except UnreadableError as error:
            advice.append(Advice("unusable-task-list", "tasks", f"{file} {error}."))
            continue
        orders.append(found := _order(file, listed, part))
        advice += _advice(found, listed, part)
    return orders, advice


def _content(brief: Brief, repo: Path, path: str) -> bytes | None:
    on_branch = task_lists.in_tree(Git.at_top(repo), brief.branch, path) if brief.branch else None
    return on_branch or task_lists.on_disk(repo / path)


def _order(file: str, listed: TaskList, brief: Brief) -> TaskOrder:
    ordered = order.in_order(listed.tasks)
    names = {task.name for task in ordered}
    tasks = [
        task._replace(
            needs=tuple(need for need in task.needs if need in names),
            checks=task.checks if brief.task_checks else (),
        )
        for task in ordered
    ]
    aside = {task.name: f"It is {task.state}." for task in listed.tasks if task.state not in ("open", "done")}
    done = sum(task.state == "done" for task in listed.tasks)
    return TaskOrder(
        file,
        listed.tag,
        done,
        tasks,
        order.stranded(listed.tasks) | aside,
        order.waves(tasks) if brief.parallel else [],
    )


def _advice(found: TaskOrder, listed: TaskList, brief: Brief) -> list[Advice]:
    with_checks = brief.task_checks
    has_checks = any(task.checks for task in listed.tasks)
    remarks = [
        ("unusable-task-list", listed.cycle),
        ("unusable-task-list", listed.unknown_need),
        ("doubtful-task-list", listed.warning),
    ]
    if not (found.tasks or listed.fault):
        remarks.append(("doubtful-task-list", "has no task to take. Add or reopen one"))
    if any("\N{REPLACEMENT CHARACTER}" in task.text for task in listed.tasks):
        remarks.append(("doubtful-task-list", "has letters that cannot be read. Save it as UTF-8"))
    if has_checks and not with_checks:
        remarks.append(("task-checks", "has checks that are not run. Set task_checks: true"))
    if with_checks and not has_checks:
        remarks.append(("task-checks", "gives no task a check. Add lines like Check: `make`"))
    unchecked = (task for task in found.tasks if with_checks and not task.checks)
    if bare := [f"“{t.name}”" for t in unchecked if any(map(labels.has_bare_check, t.text.split("\n")))]:
        remarks.append(
            ("task-checks", f"has no command in the check of {listing(bare)}. Put it in backticks")
        )
    if listed.passed_over:
        names = listing([f"“{name}”" for name in listed.passed_over])
        remedy = "If they are, write [ ] at the start of each"
        remarks.append(("doubtful-task-list", f"has headings that are not read as tasks: {names}. {remedy}"))
    if (brief.parallel or 1) > 1 and not listed.gives_order and any(wave[1:] for wave in found.waves):
        remedy = (
            "If one builds on another, write (depends on T1), put them under headings, or set parallel: 1"
        )
        remarks.append(("no-task-order", f"gives no order, so any of its tasks may run together. {remedy}"))
    return [Advice(kind, "tasks", f"{found.file} {words}.") for kind, words in remarks if words]


def _heading_of(wave: list[Task]) -> str:
    """Return the innermost heading that all of these tasks stand under, apart from the document's title."""
    shared = [part for part in wave[0].context if all(part in task.context for task in wave)]
    headings = [part.partition("\n")[0].lstrip("# ") for part in shared if part.startswith("##")]
    return headings[-1] if headings else ""


def _remarks(task: Task, short_names: dict[str, str]) -> str:
    needs = "its subtasks" if task.is_parent and task.needs else listing([short_names[n] for n in task.needs])
    remarks = [f"after {needs}" if needs else "", *(f"check: {command}" for command in task.checks)]
    return f"  ({'; '.join(filter(None, remarks))})" if any(remarks) else ""

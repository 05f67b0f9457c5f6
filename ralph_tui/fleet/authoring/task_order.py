"""The order in which a run would take the tasks of a brief's list."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import order, reading
from ralph_tui.brief.tasks.task import ASIDE, Task, TaskList, UnreadableError
from ralph_tui.fleet.authoring.advice import Advice
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git


class TaskOrder(NamedTuple):
    file: str
    tag: str | None
    done: int
    tasks: list[Task]
    left_out: dict[str, str]
    """The tasks that would not be taken, each with the reason."""

    def lines(self) -> list[str]:
        source = f"{self.file} (tag {self.tag})" if self.tag else self.file
        head = f"{source}: {count(len(self.tasks), 'task')} to do, {self.done} done."
        width = len(str(len(self.tasks)))
        short = {task.name: task.id or f"“{task.name}”" for task in self.tasks}
        rows = [f"  {n:>{width}}. {t.name}{_remarks(t, short)}" for n, t in enumerate(self.tasks, 1)]
        return [head, *rows, *(f"  Not taken: {name}. {reason}" for name, reason in self.left_out.items())]

    def as_json(self) -> dict[str, object]:
        tasks = [{"task": t.name, "id": t.id, "needs": t.needs, "checks": t.checks} for t in self.tasks]
        left_out = [{"task": name, "reason": reason} for name, reason in self.left_out.items()]
        return {"file": self.file, "done": self.done, "order": tasks, "not_taken": left_out}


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
        orders.append(found := _order(file, listed, part.task_checks))
        advice += _advice(found, listed, part.task_checks)
    return orders, advice


def _content(brief: Brief, repo: Path, path: str) -> bytes | None:
    on_branch = patches.content(Git.at_top(repo), brief.branch, path) if brief.branch else None
    return on_branch or read_if_present(repo / path)


def _order(file: str, listed: TaskList, with_checks: bool) -> TaskOrder:
    ordered = order.in_order(listed.tasks)
    names = {task.name for task in ordered}
    tasks = [
        task._replace(
            needs=tuple(need for need in task.needs if need in names),
            checks=task.checks if with_checks else (),
        )
        for task in ordered
    ]
    aside = {task.name: f"It is {task.state}." for task in listed.tasks if task.state in ASIDE}
    done = sum(task.state == "done" for task in listed.tasks)
    return TaskOrder(file, listed.tag, done, tasks, order.stranded(listed.tasks) | aside)


def _advice(found: TaskOrder, listed: TaskList, with_checks: bool) -> list[Advice]:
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
    return [Advice(kind, "tasks", f"{found.file} {words}.") for kind, words in remarks if words]


def _remarks(task: Task, short_names: dict[str, str]) -> str:
    needs = "its subtasks" if task.is_parent and task.needs else listing([short_names[n] for n in task.needs])
    remarks = [f"after {needs}" if needs else "", *(f"check: {command}" for command in task.checks)]
    return f"  ({'; '.join(filter(None, remarks))})" if any(remarks) else ""

"""A plan and its tasks, for lists and in words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display import health
from ralph_tui.display.phrases import Tone, without_markup
from ralph_tui.journal.records import PlannedTask, TaskResult, TaskState
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, listing, span

_TONES: dict[TaskState, Tone] = {
    "parked": "warn",
    "running": "heading",
    "merging": "heading",
    "waiting": "plain",
    "landed": "good",
}

DECISIONS = "For you to decide"
MAY_CORRECT = "You may correct the test that you dispute, as you proposed. Change nothing else in it."


class TaskLine(NamedTuple):
    task: PlannedTask
    note: str
    """What the task waits for, why it is parked, or what it did, with its proof and cost."""
    tone: Tone


def parent_of(run: Summary) -> str | None:
    """Return the id of the run's plan as the user writes it, with the host."""
    return f"{run.host}:{run.parent}" if run.host and run.parent else run.parent


def families(runs: Sequence[Summary]) -> list[tuple[Summary, list[Summary]]]:
    """Pair each run with the runs of its tasks, landed ones last. A task without its plan stands alone."""
    tasks: dict[str | None, list[Summary]] = {run.id: [] for run in runs if run.kind.has_tasks}
    top_level = [run for run in runs if parent_of(run) not in tasks]
    for run in sorted(runs, key=lambda run: (bool(run.joined_plan), run.created_at)) if tasks else ():
        tasks.get(parent_of(run), []).append(run)
    return [(run, tasks.get(run.id, [])) for run in top_level]


def asking_task(plan: Summary) -> str | None:
    """Return the run of the task whose question the plan shows, as the user writes its id."""
    name = plan.questions[0].task if plan.needs_answer else None
    run_id = next((task.run for task in plan.children if task.name == name), None)
    return f"{plan.host}:{run_id}" if plan.host and run_id else run_id


def disputing_run(run: Summary) -> str | None:
    """Return the run of a task that asks about a test, if its tests are a planner's."""
    if not (run.planned_by and run.needs_answer and re.search("(?i)test|spec", run.questions[0].text)):
        return None
    return asking_task(run) if run.kind.has_tasks else run.id


def tasks_in_need(tasks: Sequence[Summary]) -> list[Summary]:
    """Return the tasks that need the user. One that is parked with a question asks through its plan."""
    return [task for task in tasks if task.is_live and health.needs_user(task)]


def lines(plan: Summary, with_commits: bool = True) -> list[TaskLine]:
    """Return a line for each of a plan's tasks: the parked ones first, and the landed ones last.

    The commits are those of the plan's own branch.
    """
    still_open = plan.current.tasks.open if plan.current and plan.current.tasks else ()
    place = {name: number for number, name in enumerate(still_open)}
    tasks = sorted(plan.children, key=lambda task: place.get(task.name, len(place)))
    ids = {task.name: task.id for task in tasks if task.state != "landed"}
    first = [task for task in tasks if task.state != "landed" and task.batch == tasks[0].batch]

    def note(task: PlannedTask) -> str:
        if task.state == "landed":
            return " · ".join([*([f"commit {str(task.commit)[:8]}"] if with_commits else []), *_facts(task)])
        if task.state == "parked" and task.result:
            return " · ".join([(task.reason or "").rstrip("."), _cost(task.result)])
        if task.broke and task.state != "parked":
            return f"mends the check of {listing(task.broke)}"
        if task.reason or task.state != "waiting":
            return task.reason or task.run or ""
        before = [ids[need] for need in task.needs if need in ids]
        before = before or ([] if task.batch == tasks[0].batch else [each.id for each in first[:4]])
        return f"after {listing(before)}" if before else "ready"

    tasks_by_state = sorted(tasks, key=lambda task: list(_TONES).index(task.state))
    return [TaskLine(task, note(task), _TONES[task.state]) for task in tasks_by_state]


def decisions(plan: Summary) -> list[str]:
    """Return what the user has to decide before accepting a plan, the most pressing first."""
    ended = [(f"“{task.name}”", task, task.result or TaskResult()) for task in plan.children if task.run]
    ended = [each for each in ended if each[1].state in ("parked", "landed")]
    found = [
        f"{name} asks: {without_markup(result.question)}" for name, _, result in ended if result.question
    ]
    found += (
        f"{name} is parked, as the run {task.run}. {task.reason}"
        for name, task, result in ended
        if task.state == "parked" and not result.question
    )
    for name, task, result in (each for each in ended if each[1].state == "landed"):
        if result.dependencies:
            noun = "dependencies" if result.dependencies[1:] else "dependency"
            found.append(f"{name} adds the {noun} {listing(result.dependencies, 10)}.")
        if result.look_at:
            found.append(f"{name} changed what judges it. Read {listing(result.look_at)}.")
        if "weakened" in result.flags:
            found.append(f"{name} was flagged weakened before it landed. Read its change.")
        if changed_nothing(task):
            found.append(f"{name} is ticked, but changed no file.")
    return found


def changed_nothing(task: PlannedTask) -> bool:
    """Tell whether a task has landed with no work. For a parent that is usual: its subtasks did the work."""
    return task.state == "landed" and task.result is not None and not (task.result.files or task.is_parent)


def tally(plan: Summary) -> str:
    """Count a plan's tasks by state, such as `2 running, 3 waiting, 1 landed`."""
    counts = Counter(task.state for task in plan.children)
    return ", ".join(f"{counts[state]} {state}" for state in _TONES if counts[state])


def _facts(task: PlannedTask) -> list[str]:
    if (result := task.result) is None:
        return []
    size = count(result.files, "file") if result.files else "changed no file"
    proof = f"proven by {result.verified_by}" if result.verified_by else "no proof of its own"
    packages = f"adds {listing(result.dependencies, 10)}" if result.dependencies else ""
    flagged = f"was flagged {listing(result.flags)}" if result.flags else ""
    return list(filter(None, [result.headline, size, proof, flagged, packages, _cost(result)]))


def _cost(result: TaskResult) -> str:
    if result.cost_usd is None:
        return span(result.worked)
    return f"{'~' if result.is_estimate else ''}{health.cost(result.cost_usd)}, {span(result.worked)}"

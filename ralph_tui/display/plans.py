"""A plan and its tasks, for lists and in words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display.phrases import Tone
from ralph_tui.journal.records import PlannedTask, TaskState
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing

_TONES: dict[TaskState, Tone] = {
    "running": "heading",
    "merging": "heading",
    "parked": "warn",
    "waiting": "plain",
    "landed": "good",
}


class TaskLine(NamedTuple):
    task: PlannedTask
    note: str
    """What the task waits for, why it is parked, or its commit."""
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


def lines(plan: Summary) -> list[TaskLine]:
    """Return a line for each of a plan's tasks: the running ones first, and the landed ones last."""
    still_open = plan.current.tasks.open if plan.current and plan.current.tasks else ()
    place = {name: number for number, name in enumerate(still_open)}
    tasks = sorted(plan.children, key=lambda task: place.get(task.name, len(place)))
    ids = {task.name: task.id for task in tasks if task.state != "landed"}
    first = [task for task in tasks if task.state != "landed" and task.batch == tasks[0].batch]

    def note(task: PlannedTask) -> str:
        if task.state == "landed":
            return f"commit {str(task.commit)[:8]}"
        if task.reason or task.state != "waiting":
            return task.reason or task.run or ""
        before = [ids[need] for need in task.needs if need in ids]
        before = before or ([] if task.batch == tasks[0].batch else [each.id for each in first[:4]])
        return f"after {listing(before)}" if before else "ready"

    tasks_by_state = sorted(tasks, key=lambda task: list(_TONES).index(task.state))
    return [TaskLine(task, note(task), _TONES[task.state]) for task in tasks_by_state]


def tally(plan: Summary) -> str:
    """Count a plan's tasks by state, such as `2 running, 3 waiting, 1 landed`."""
    counts = Counter(task.state for task in plan.children)
    return ", ".join(f"{counts[state]} {state}" for state in _TONES if counts[state])

"""Which task an iteration is given, and which tasks can no longer be given."""

from msgspec.structs import replace

from ralph_tui.brief.tasks import marking, order, tracking
from ralph_tui.brief.tasks.task import ASIDE, Task
from ralph_tui.engine.held import Run
from ralph_tui.evidence import task_lists
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Measurement
from ralph_tui.runner import task_checks


def next_task(run: Run) -> Task | None:
    """Return the next task, with the checks that the list had at the start: only those will be run."""
    for task in order.in_order(_records(run), run.state.progress.phase.parked):
        return task._replace(checks=task_checks.commands_of(run).get(task.name, ()))
    return None


def with_claim(run: Run, files: Measurement) -> Measurement:
    """Count the agent's claim for its task, if the list cannot be written. The run then keeps that state."""
    tasks, name = files.tasks, run.state.progress.phase.task
    if not (tasks and name and name in tasks.open) or marking.is_writable(tasks.file):
        return files
    data = task_lists.in_tree(run.files.git, files.snapshot, tasks.file)
    return replace(files, tasks=tracking.with_unmarked(data, tasks, (*tasks.unmarked, name)))


def park_stranded(run: Run) -> None:
    """Park the open tasks that need a parked one or were set aside. Free them once that no longer holds."""
    phase, current = run.state.progress.phase, run.state.stage.current.tasks
    if not (current and (tasks := _records(run))):
        return
    reasons = order.stranded(tasks, phase.parked.keys() - phase.stranded)
    reasons |= {task.name: f"It is marked {task.state} in the list." for task in tasks if task.state in ASIDE}
    reasons = {name: reasons[name] for name in current.open if name in reasons}
    new = {name: reason for name, reason in reasons.items() if name not in phase.parked}
    freed = tuple(sorted(phase.stranded - reasons.keys()))
    if new or freed:
        run.log.record(ev.TasksStranded(new, freed))


def _records(run: Run) -> list[Task]:
    """Read the tasks from the file as it is, since the user may have edited it after the last point."""
    current = run.state.stage.current.tasks
    return tracking.records(task_lists.on_disk(run.files.folder / current.file), current) if current else []

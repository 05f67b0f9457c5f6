"""`task_checks`: a task that has a check of its own is done only once that passes."""

from functools import cache, partial

from msgspec.structs import replace

from ralph_tui.brief.tasks import tracking
from ralph_tui.display.failures import failure_words
from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import Shell
from ralph_tui.evidence import task_lists
from ralph_tui.evidence.checks import excerpts
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.journal.records import Measurement, Tasks
from ralph_tui.runner.checking import OpenShell
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import last_line

LOG_NAME = "task-check.log"
_MOST_QUOTED = 3
Checks = dict[str, tuple[str, ...]]


def prove(run: Run, open_shell: OpenShell, files: Measurement) -> Measurement:
    """Check the tasks that were just marked done. Once none is open, check them all on these files."""
    tasks = files.tasks
    if tasks is None or not tasks.readable or not (run.brief.task_checks or tasks.unproven):
        return files
    checks, waiting = commands_of(run, files), set(tasks.unproven)
    is_first, is_last = run.state.current is None, waiting.issuperset(tasks.open)
    due = [*tasks.unproven, *(tasks.closed if is_first or is_last else tasks.completed)]
    failed = failures(run, open_shell, {name: checks[name] for name in due if name in checks})
    passed = [name for name in tasks.unproven if name not in failed]
    # Otherwise two tasks that break each other would be progress for ever.
    earlier = {name for point in run.state.stage.reached if point.tasks for name in point.tasks.completed}
    closed = tuple(name for name in (*tasks.closed, *passed) if name not in failed)
    tasks = replace(
        tasks,
        open=(*failed, *(name for name in tasks.open if name not in waiting)),
        closed=closed,
        unproven=tuple(failed),
        completed=tuple(n for n in (*tasks.completed, *passed) if n not in failed and n not in earlier),
    )
    return replace(files, tasks=replace(tasks, all_proven=cover_all(checks, tasks)))


def cover_all(checks: Checks, tasks: Tasks) -> bool:
    """Tell whether all tasks are done, and each has a check of its own."""
    return tasks.all_done and bool(tasks.closed) and checks.keys() >= set(tasks.closed)


def commands_of(run: Run, files: Measurement | None = None) -> Checks:
    """Return each task's commands from the list as the phase began, since the agent can edit the list.

    Only the user edits a plan's list, so there they are as the list has them now.
    """
    progress, file = run.state.progress, run.brief.tasks
    if not (run.brief.task_checks and file):
        return {}
    latest = run.state.current if run.state.origin.kind.has_tasks else None
    points = [point for point in (latest, progress.phase.start, *progress.stage.points) if point]
    trees: list[tuple[str, Tasks | None]] = [(point.checkpoint, point.tasks) for point in points]
    for tree, known in [*trees, *([(files.snapshot, files.tasks)] if files else [])]:
        content = partial(task_lists.in_tree, run.files.objects, tree)
        known = known if known and known.first_file == file else tracking.first(file, content)
        if known.readable and (records := tracking.records(content(known.file), known)):
            return {task.name: task.checks for task in records if task.checks}
    return {}


def failures(run: Run, open_shell: OpenShell, checks: Checks) -> dict[str, CommandResult]:
    """Run the tasks' checks and return the failures. Their output is kept for the next prompt."""
    log, failed = run.log, dict[str, CommandResult]()
    if checks:
        log.enter("checking", "Running the tasks' own checks…")
        failed = failures_in(open_shell(LOG_NAME), checks)
    for name, result in failed.items():
        said = _what_failed(run, result)
        log.note(f"“{name}” is marked done, but its check `{result.command}` fails: {said}")
    write_atomically(log.folder.last_task_check, log.secrets.mask(quote(failed)).encode())
    return failed


def _what_failed(run: Run, result: CommandResult) -> str:
    """Name the failures in a check's output.

    The last line is only a fallback: a launcher such as pnpm ends with a line of its own.
    """
    from ralph_tui.evidence.checks import counting  # Its readers take 60 ms and 2 MB.

    failing = counting.judge([result], str(run.files.folder)).failing
    return failure_words(failing) or last_line(result.output) or "no output"


def failures_in(shell: Shell, checks: Checks) -> dict[str, CommandResult]:
    """Return each task's first failing command. A command that several tasks share runs once."""
    test = cache(shell.test)
    firsts = {name: next((r for r in map(test, own) if not r.passed), None) for name, own in checks.items()}
    return {name: result for name, result in firsts.items() if result}


def quote(failed: dict[str, CommandResult]) -> str:
    return excerpts.of_commands(list(dict.fromkeys(failed.values()))[:_MOST_QUOTED])

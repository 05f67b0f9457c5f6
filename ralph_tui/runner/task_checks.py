"""`task_checks`: a task that has a check of its own is done only once that passes."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ralph_tui.evidence.reading import CommandResult
from ralph_tui.journal.records import Measurement, Tasks
from ralph_tui.run.held import Run
from ralph_tui.runner import commands
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import last_line
from ralph_tui.tasks import tracking
from ralph_tui.workspace import patches

_MOST_QUOTED = 3


def prove(controls: Controls, files: Measurement) -> Measurement:
    """Check the tasks that were just marked done. Once none is open, check them all on these files."""
    run, tasks = controls.run, files.tasks
    if tasks is None or not tasks.readable or not (run.brief.task_checks or tasks.unproven):
        return files
    checks, waiting = of_the_start(run, files), set(tasks.unproven)
    is_first, is_last = run.state.current is None, waiting.issuperset(tasks.open)
    due = [*tasks.unproven, *(tasks.closed if is_first or is_last else tasks.completed)]
    failed = dict(_failures(controls, {name: checks[name] for name in due if name in checks}))
    quoted = commands.quote(list(dict.fromkeys(failed.values()))[:_MOST_QUOTED])
    write_atomically(run.folder.last_task_check, run.log.secrets.mask(quoted).encode())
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
        all_proven=is_last and not failed and bool(closed) and checks.keys() >= {*closed},
    )
    return replace(files, tasks=tasks)


def of_the_start(run: Run, files: Measurement | None = None) -> dict[str, tuple[str, ...]]:
    """Each task's commands, from the list as it was when the phase began: the agent can edit it since."""
    progress, file = run.state.progress, run.brief.tasks
    if not (run.brief.task_checks and file):
        return {}
    points = [point for point in (progress.phase.start, *progress.stage.points) if point]
    trees: list[tuple[str, Tasks | None]] = [(point.checkpoint, point.tasks) for point in points]
    for tree, known in [*trees, *([(files.snapshot, files.tasks)] if files else [])]:
        content = partial(patches.content, run.files.git, tree)
        known = known if known and known.first_file == file else tracking.first(file, content)
        if known.readable and (records := tracking.records(content(known.file), known)):
            return {task.name: task.checks for task in records if task.checks}
    return {}


def _failures(controls: Controls, checks: dict[str, tuple[str, ...]]) -> Iterator[tuple[str, CommandResult]]:
    log, results = controls.run.log, dict[str, CommandResult]()
    if checks:
        log.enter("checking", "Running the tasks' own checks…")
    for name, lines in checks.items():
        for line in lines:
            if line not in results:
                results[line] = commands.shell(controls, "task-check.log").test(line)
            if not (result := results[line]).passed:
                said = last_line(result.output) or "no output"
                log.note(f"“{name}” is marked done, but its check `{line}` fails: {said}")
                yield name, result
                break

"""Putting a run's files back, for the user or in response to a flag."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from msgspec.structs import replace

from ralph_tui.brief.tasks import tracking
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import point_of
from ralph_tui.engine.watched_loop import PLUGIN_FILE
from ralph_tui.evidence import task_lists
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, Point
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import is_within
from ralph_tui.workspace import restore
from ralph_tui.workspace.changes import Change, between


class Target(NamedTuple):
    checkpoint: Checkpoint
    label: str
    paths: tuple[str, ...] = ()
    """If given, only these files are put back, and the branch is not."""

    @classmethod
    def of_best(cls, state: RunState, best: Point) -> Self:
        return cls(state.checkpoints.by_id[best.checkpoint], f"iteration {best.iteration}, the best")


def undo(run: Run, target: Checkpoint, paths: Sequence[str], spare_ignored: bool = True) -> Checkpoint:
    """Put these files back, within an iteration. Returns the checkpoint of what was there."""
    snapshots = run.files.snapshots
    tree = restore.tree_before(snapshots, target)
    wanted = restore.changes_for(snapshots, tree, target, paths) if paths else []
    saved = run.files.checkpoint("before-restore", run.files.measure(tree))
    restore.put_files_back(snapshots, target, wanted, spare_ignored)
    return saved


def finish_interrupted_restore(run: Run) -> None:
    if begun := run.state.checkpoints.restoring:
        if not run.files.are_ours:
            raise CockpitError(
                f"The restore to {begun.label} was cut short, so the files are a mixture. "
                "Restore again, or take it back with `restore --to undo`."
            )
        run.files.clear_git_locks()
        target = Target(run.state.checkpoints.by_id[begun.to], begun.label, begun.paths)
        put_back(run, target, begun.because, begun.keeps_log)


def put_back(run: Run, target: Target, because: str | None = None, keep_log: bool = False) -> list[Change]:
    """Restore the target, and return the files that changed.

    `because` is the reason, when no user asked for this.
    """
    files, checkpoints, (checkpoint, label, paths) = run.files, run.state.checkpoints, target
    tree = restore.tree_before(files.snapshots, checkpoint)
    wanted = [
        change
        for change in restore.changes_for(files.snapshots, tree, checkpoint, paths)
        # An old state file would start the plugin's loop again, in whichever session came next.
        if not change.path.endswith(PLUGIN_FILE) and not (keep_log and _is_a_note(run, change.path))
    ]
    saved = files.checkpoint("before-restore", files.measure(tree)).id
    # After a restore that was cut short, undo should give the files from before it, and not the mixture.
    if checkpoints.restoring and checkpoints.restoring.saved != checkpoint.id:
        saved = checkpoints.restoring.saved
    run.log.record(ev.Restoring(checkpoint.id, label, saved, paths, because, keep_log))
    restore.put_files_back(files.snapshots, checkpoint, wanted)
    if not paths:
        restore.put_branch_back(files.git, checkpoint)
        has_other_base = checkpoint.base != checkpoints.moved_base
        has_bump = files.are_ours and any(c.is_repository for c in between(files.git, tree, checkpoint.id))
        if has_other_base or has_bump:
            files.take_in(tree, checkpoint.id)
        if has_other_base:
            run.log.record(ev.BaseMoved(checkpoints.base_of(checkpoint.id), checkpoint))
    # A rewind to where a phase began stays in that phase.
    phase = run.state.progress.phase_number if paths or because else checkpoint.phase
    point = _restored_point(run, target, phase)
    is_update = checkpoints.is_update(checkpoint.id)
    run.log.record(ev.Restored(checkpoint.id, label, saved, point, paths, because, is_update))
    if not is_update:
        run.log.clear_flags()
    return wanted


def try_to_put_back(run: Run, target: Target, because: str) -> None:
    """Restore the target on the loop's own behalf, and only note a failure.

    The notes stay, so that the agent still knows what it has tried.
    """
    with noting_failure(run):
        put_back(run, target, because, keep_log=True)


@contextmanager
def noting_failure(run: Run) -> Iterator[None]:
    """Turn a failed restore into a note, so that the run goes on."""
    try:
        yield
    except CockpitError as error:
        run.log.note(f"The files could not be put back. {error}")


def _is_a_note(run: Run, path: str) -> bool:
    """Tell whether a file holds notes. A task list is none here: its marks go back with the work."""
    tasks = run.state.current and run.state.current.tasks
    lists = [
        *(own for own in run.brief.own_files if own != run.brief.work_log),
        *([tasks.file] if tasks else []),
    ]
    return Classifier(run.brief).kind(path) is Kind.NOTES and not is_within(path, *lists)


def _restored_point(run: Run, target: Target, phase: int) -> Point:
    progress, files = run.state.progress, run.files.measure()
    point = point_of(run, files, run.files.checkpoint("restored", files, phase=phase).id)
    # Until the check runs again, what it said of the same files at an earlier time is the best that we have.
    same = [p.check for p in progress.phases[phase].stage.points if p.digest == files.digest]
    if tasks := point.tasks:
        # Tasks that the restore itself took away are not the agent's doing.
        then = [p.tasks for p in progress.points if p.iteration <= target.checkpoint.iteration]
        if tasks.unmarked and not target.paths:
            data = task_lists.in_tree(run.files.git, files.snapshot, tasks.file)
            tasks = tracking.with_unmarked(data, tasks, then[-1].unmarked if then and then[-1] else ())
        known = then[-1].vanished if then and then[-1] else ()
        vanished = tuple(name for name in tasks.vanished if name in known or target.paths)
        tasks = replace(tasks, completed=(), vanished=vanished)
    return replace(point, phase=phase, check=same[-1] if same else None, tasks=tasks)

"""Putting a run's files back, for the user or in response to a flag."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint
from ralph_tui.runner.run import Run
from ralph_tui.runner.watched_loop import PLUGIN_FILE
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import restore


class Target(NamedTuple):
    checkpoint: Checkpoint
    label: str
    paths: tuple[str, ...] = ()
    """Only these files, and not the branch."""


def undo(run: Run, target: Checkpoint, paths: Sequence[str], spare_ignored: bool = True) -> Checkpoint:
    """Put these files back, within an iteration. Returns the checkpoint of what was there."""
    tree = restore.tree_before(run.snapshots, target)
    wanted = restore.plan(run.snapshots, tree, target, paths) if paths else []
    saved = _save(run, tree)
    restore.put_files_back(run.snapshots, target, wanted, spare_ignored)
    return saved


def _save(run: Run, tree: str) -> Checkpoint:
    return run.checkpoint("before-restore", tree, run.measure(tree).size)


def finish_what_was_cut_short(run: Run) -> None:
    if cut := run.state.restoring:
        if run.state.origin.in_place:
            raise CockpitError(
                f"The restore to {cut.label} was cut short, so the files are a mixture. "
                "Restore again, or take it back with `restore --to undo`."
            )
        run.clear_git_lock()
        put_back(run, Target(run.state.checkpoint(cut.to), cut.label, cut.paths), cut.because, cut.keeps_log)


def put_back(run: Run, target: Target, because: str | None = None, keep_log: bool = False) -> int:
    """Returns how many files changed. `because` is the flag's evidence, when no user asked for this."""
    state = run.state
    tree = restore.tree_before(run.snapshots, target.checkpoint)
    wanted = restore.plan(run.snapshots, tree, target.checkpoint, target.paths)
    # An old state file would start the plugin's loop again, in whichever session came next.
    wanted = [change for change in wanted if not change.path.endswith(PLUGIN_FILE)]
    if keep_log:
        wanted = [change for change in wanted if change.path != run.brief.work_log]
    saved = _save(run, tree).id
    # After one that was cut short, undo should give the files from before that one, and not the mixture.
    saved = (
        state.restoring.saved if state.restoring and state.restoring.saved != target.checkpoint.id else saved
    )
    run.record(ev.Restoring(target.checkpoint.id, target.label, saved, target.paths, because, keep_log))
    restore.put_files_back(run.snapshots, target.checkpoint, wanted)
    if not target.paths:
        restore.put_branch_back(run.git, target.checkpoint)
        if target.checkpoint.start != state.shifted_start:
            run.record(ev.Shifted(state.start_of(target.checkpoint.id), target.checkpoint))
    tree = run.snapshots.tree()
    # A rewind to where a phase began stays in that phase.
    phase = state.phase_number if target.paths or because else target.checkpoint.phase
    point = replace(run.measure(tree), phase=phase)
    # Until the check runs again, the figures of the same files at an earlier time are the best that we have.
    twin = next(
        (
            earlier
            for earlier in reversed(run.state.points)
            if (earlier.tree, earlier.phase) == (point.tree, phase)
        ),
        None,
    )
    point = replace(
        point,
        checkpoint=run.checkpoint("restored", tree, point.size, phase).id,
        check=twin.check if twin else None,
        tasks=point.tasks
        and replace(point.tasks, ticked=(), vanished=_still_vanished(run, target, point.tasks.vanished)),
    )
    run.record(ev.Restored(target.checkpoint.id, target.label, saved, point, target.paths, because))
    run.clear_flags(but=state.unmended)
    return len(wanted)


def _still_vanished(run: Run, target: Target, vanished: tuple[str, ...]) -> tuple[str, ...]:
    """Tasks that the restore itself took away are not the agent's doing."""
    then = [point for point in run.state.points if point.iteration <= target.checkpoint.iteration]
    known = then[-1].tasks.vanished if then and then[-1].tasks else ()
    return tuple(name for name in vanished if name in known or target.paths)

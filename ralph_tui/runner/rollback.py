"""Putting a run's files back, for the user or in response to a flag."""

from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint
from ralph_tui.runner.run import Run
from ralph_tui.workspace import restore


class Target(NamedTuple):
    checkpoint: Checkpoint
    label: str
    paths: tuple[str, ...] = ()
    """Only these files, and not the branch."""


def put_back(run: Run, target: Target, because: str | None = None, keep_log: bool = False) -> int:
    """Returns how many files changed. `because` is the flag's evidence, when no user asked for this."""
    tree = restore.tree_before(run.snapshots, target.checkpoint)
    wanted = restore.plan(run.snapshots, tree, target.checkpoint, target.paths)
    if keep_log:
        wanted = [change for change in wanted if change.path != run.brief.work_log]
    saved = run.checkpoint("before-restore", tree, run.measure(tree).size)
    restore.put_files_back(run.snapshots, target.checkpoint, wanted)
    if not target.paths:
        restore.put_branch_back(run.git, target.checkpoint)
    tree = run.snapshots.tree()
    point = run.measure(tree)
    # Until the check runs again, the figures of the same files at an earlier time are the best that we have.
    twin = next((earlier for earlier in reversed(run.state.points) if earlier.tree == point.tree), None)
    point = replace(
        point,
        checkpoint=run.checkpoint("restored", tree, point.size).id,
        check=twin.check if twin else None,
        tasks=point.tasks
        and replace(point.tasks, ticked=(), vanished=_still_vanished(run, target, point.tasks.vanished)),
    )
    run.record(ev.Restored(target.checkpoint.id, target.label, saved.id, point, target.paths, because))
    for kind in list(run.state.active):
        run.record(ev.FlagCleared(kind))
    return len(wanted)


def _still_vanished(run: Run, target: Target, vanished: tuple[str, ...]) -> tuple[str, ...]:
    """Tasks that the restore itself took away are not the agent's doing."""
    then = [point for point in run.state.points if point.iteration <= target.checkpoint.iteration]
    known = then[-1].tasks.vanished if then and then[-1].tasks else ()
    return tuple(name for name in vanished if name in known or target.paths)

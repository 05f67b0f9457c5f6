"""Kill and restore, and its undo."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.fleet import runs, settling, starting, steering
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint
from ralph_tui.journal.state import RunState
from ralph_tui.runner.run import Run
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import restore as files

_SHORTEST_ID = 4


class Target(NamedTuple):
    checkpoint: Checkpoint
    label: str
    paths: tuple[str, ...] = ()


def restore(folder: RunFolder, where: str, paths: Sequence[str] = ()) -> str:
    state = runs.state(folder)
    workdir = Path(state.origin.workdir)
    # Worked out first, so that a mistyped place does not cost the user a live run.
    target = locate(state, where)
    if paths:
        target = target._replace(paths=tuple(_inside(state, path) for path in paths))
        _require_known(workdir, target)
    checkout = starting.sole_use_of(workdir, but=folder.id) if state.origin.in_place else nullcontext()
    with checkout, settling.turn(folder):
        steering.kill_within_turn(folder)
        with settling.taking_over(folder) as run:
            changed = _put_back(run, target)
    return f"Restored {state.name} to {target.label}: {count(changed, 'file')} changed."


def locate(state: RunState, where: str) -> Target:
    by_id = {checkpoint.id: checkpoint for checkpoint in state.checkpoints}
    if where == "undo":
        if state.last_restore is None:
            raise CockpitError(f"{state.origin.id} has not been restored, so there is nothing to undo.")
        return Target(
            by_id[state.last_restore.saved], "how it was before the restore", state.last_restore.paths
        )
    if not state.checkpoints:
        raise CockpitError(f"{state.origin.id} has no checkpoint yet. Wait until its setup is done.")
    if where == "best" and state.best:
        return Target(by_id[state.best.checkpoint], f"iteration {state.best.iteration}, the best")
    ends = _iteration_ends(state)
    if where in ("start", "best", "0"):
        return Target(ends["0"], "the start")
    if where in ends:
        return Target(ends[where], f"iteration {where}")
    matches = [checkpoint for id, checkpoint in by_id.items() if id.startswith(where.lower())]
    if len(where) >= _SHORTEST_ID and len(matches) == 1:
        return Target(matches[0], f"checkpoint {matches[0].id[:8]}")
    raise InputError(
        f"{state.origin.id} has no checkpoint {where!r}. "
        f"Give an iteration from 0 to {max(map(int, ends))}, a checkpoint id, start, best or undo."
    )


def _iteration_ends(state: RunState) -> dict[str, Checkpoint]:
    """For each iteration the checkpoint that was judged, or else the last of its own work."""
    unjudged = [saved for saved in state.checkpoints if saved.kind in ("start", "timed", "end", "iteration")]
    judged = {point.checkpoint for point in state.points}
    ranked = [*unjudged, *(saved for saved in state.checkpoints if saved.id in judged)]
    return {str(saved.iteration): saved for saved in ranked}


def _inside(state: RunState, path: str) -> str:
    relative = os.path.normpath(path)
    for top in (state.origin.workdir, state.origin.repo):
        if Path(relative).is_relative_to(top):
            return str(Path(relative).relative_to(top))
    if Path(relative).is_absolute() or relative.split("/")[0] == "..":
        raise InputError(f"{path} is outside the run's files. Give a path from the top of the repository.")
    return relative


def _require_known(workdir: Path, target: Target) -> None:
    if unknown := files.unknown_paths(workdir, target.checkpoint, target.paths):
        raise InputError(
            f"{listing(unknown)}: not in the run's files, nor in {target.label}. "
            "Give a path from the top of the repository."
        )


def _put_back(run: Run, target: Target) -> int:
    tree = files.tree_before(run.snapshots, target.checkpoint)
    wanted = files.plan(run.snapshots, tree, target.checkpoint, target.paths)
    saved = run.checkpoint("before-restore", tree, run.measure(tree).size)
    files.put_files_back(run.snapshots, target.checkpoint, wanted)
    if not target.paths:
        files.put_branch_back(run.git, target.checkpoint)
    tree = run.snapshots.tree()
    work = run.measure(tree)
    point = work.at(run.state.iteration, run.checkpoint("restored", tree, work.size).id)
    # Until the check runs again, the figures of the same files at an earlier time are the best that we have.
    twin = next((earlier for earlier in reversed(run.state.points) if earlier.tree == point.tree), None)
    point = replace(point, check=twin.check if twin else None)
    run.record(ev.Restored(target.checkpoint.id, target.label, saved.id, point, target.paths))
    for kind in list(run.state.active):
        run.record(ev.FlagCleared(kind))
    return len(wanted)

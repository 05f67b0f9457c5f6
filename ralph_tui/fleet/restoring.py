"""Kill and restore, and its undo."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from ralph_tui.fleet import diffs, reviving, runs, settling, starting, steering
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import FINISHED
from ralph_tui.journal.state import RunState, iteration_ends
from ralph_tui.runner import boundaries, watched_loop
from ralph_tui.runner.rollback import Target, put_back
from ralph_tui.runner.run import Run
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import changes
from ralph_tui.workspace import restore as files
from ralph_tui.workspace.git import Git

_SHORTEST_ID = 4
_FILES_PREVIEWED = 8
_EFFECTS = {(True, True): "changes", (True, False): "goes", (False, True): "comes back"}


class Preview(NamedTuple):
    label: str
    words: str


def restore(folder: RunFolder, where: str, paths: Sequence[str] = ()) -> str:
    state = runs.state(folder)
    runs.require_able(folder, "restore")
    workdir = Path(state.origin.workdir)
    # Worked out first, so that a mistyped place does not cost the user a live run.
    target = locate(state, where)
    if paths:
        if where == "start" and state.points:
            target = target._replace(checkpoint=state.start)
        target = target._replace(paths=tuple(_inside(state, path) for path in paths))
        _require_known(workdir if workdir.is_dir() else Path(state.origin.repo), target)
    checkout = starting.sole_use_of(workdir, but=folder.id) if state.origin.in_place else nullcontext()
    with checkout, settling.turn(folder):
        steering.kill_within_turn(folder)
        with settling.taking_over(folder) as run:
            reviving.ensure_workspace(run)
            run.clear_git_lock()
            _require_stillness(run)
            branch = _effect_on_branch(workdir, target)
            changed = put_back(run, target)
            boundaries.clear_what_is_over(run, run.state.history[-1], even_if_new=True)
            _revise_outcome(run, target)
    branch = branch and f", and {branch}"
    return (
        f"Restored {state.name} to {target.label}: {count(changed, 'file')} changed{branch}.{_pushes(state)}"
    )


def preview(folder: RunFolder, where: str) -> Preview:
    state = runs.state(folder)
    target, now = locate(state, where), diffs.of_run(folder)
    changing = changes.between(now.git, now.new, target.checkpoint.id)
    changing = [change for change in changing if not target.paths or change.path in target.paths]
    lines = [
        f"{_EFFECTS[bool(c.before), bool(c.after)]:<10} {c.path}  +{c.added} −{c.removed}" for c in changing
    ]
    if len(lines) > _FILES_PREVIEWED:
        lines[_FILES_PREVIEWED:] = [f"and {len(lines) - _FILES_PREVIEWED} more"]
    if branch := _effect_on_branch(Path(state.origin.workdir), target, " would be"):
        lines.append(f"{branch}.")
    return Preview(target.label, ("\n".join(lines) or "No file would change.") + _pushes(state))


def _effect_on_branch(workdir: Path, target: Target, tense: str = "") -> str:
    if target.paths or not workdir.is_dir():
        return ""
    saved = target.checkpoint
    if saved.branch != Git.at_top(workdir).branch():
        return f"{saved.branch or 'its commit'}{tense} checked out again"
    dropped = files.commits_after(workdir, saved.head)
    return f"{count(dropped, 'commit')}{tense} taken off {saved.branch or 'HEAD'}" if dropped else ""


def _require_stillness(run: Run) -> None:
    """A loop that is no longer watched may well be at work."""
    loop, last = run.state.origin.watched, run.state.checkpoints[-1]
    if loop is None:
        return
    has_changed = last.head != run.git.head() or changes.names(run.git, last.id, run.snapshots.tree())
    if watched_loop.tree(loop) or (has_changed and not loop.process):
        raise CockpitError(
            f"The loop in {loop.folder} seems to be still at work, so nothing was restored. "
            f"Watch it again with `resume {run.folder.id}`, and restore once it has ended."
        )


def _pushes(state: RunState) -> str:
    if not state.has_pushed:
        return ""
    return " What was pushed stays pushed; if you resume, the restored files go on top as a new commit."


def _revise_outcome(run: Run, target: Target) -> None:
    """A verdict holds for the files that earned it."""
    if run.state.finish is None:
        return
    tree, verdict = run.state.finish
    if run.state.history[-1].tree == tree and run.state.outcome not in FINISHED:
        run.record(ev.Ended(verdict.outcome, verdict.reason))
    elif run.state.history[-1].tree != tree and run.state.outcome in FINISHED:
        run.record(
            ev.Ended("stopped", f"It was {run.state.outcome}, until you restored it to {target.label}.")
        )


def locate(state: RunState, where: str) -> Target:
    by_id = {checkpoint.id: checkpoint for checkpoint in state.checkpoints}
    if where == "undo" and state.review == "rejected" and state.checkpoints and not state.origin.in_place:
        return Target(state.checkpoints[-1], "how it was before you rejected it")
    if where == "undo":
        if (last := state.restoring or state.last_restore) is None:
            raise CockpitError(f"{state.origin.id} has not been restored, so there is nothing to undo.")
        return Target(by_id[last.saved], "how it was before the restore", last.paths)
    if not state.checkpoints:
        raise CockpitError(f"{state.origin.id} has no checkpoint yet. Wait until its setup is done.")
    if where == "best" and state.best:
        return Target(by_id[state.best.checkpoint], f"iteration {state.best.iteration}, the best")
    ends = {str(number): saved for number, saved in iteration_ends(state.points, state.checkpoints).items()}
    if where in ("start", "best", "0"):
        return Target(ends.get("0") or state.checkpoints[0], "the start")
    if where in ends:
        return Target(ends[where], f"iteration {where}")
    matches = [checkpoint for id, checkpoint in by_id.items() if id.startswith(where.lower())]
    if len(where) >= _SHORTEST_ID and len(matches) == 1:
        return Target(matches[0], f"checkpoint {matches[0].id[:8]} of iteration {matches[0].iteration}")
    raise InputError(
        f"{state.origin.id} has no checkpoint {where!r}. "
        f"Give an iteration from 0 to {max(map(int, ends))}, a checkpoint id, start, best or undo."
    )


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

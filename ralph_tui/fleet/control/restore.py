"""Killing a run and restoring one of its checkpoints, and undoing a restore."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from ralph_tui.engine import enforcement, takeover, watched_loop
from ralph_tui.engine.held import Run
from ralph_tui.engine.rollback import Target, put_back
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import start, steering
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import diffs
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.parts.files import iteration_ends
from ralph_tui.journal.records import FINISHED
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import fingerprint
from ralph_tui.system.text import count, listing
from ralph_tui.workspace import changes
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.restore import commits_after, unknown_paths

_SHORTEST_ID = 4
_STILL_FOR = 60
_FILES_PREVIEWED = 8
_EFFECTS = {(True, True): "changes", (True, False): "goes", (False, True): "comes back"}
_STAYS_PUSHED = " What was pushed stays pushed; if you resume, the restored files go on top as a new commit."


class Effect(NamedTuple):
    """What a restore does, or would do."""

    name: str
    label: str
    files: list[changes.Change]
    branch: str | None
    switches_branch: bool
    commits_dropped: int
    has_pushed: bool

    def on_branch(self, tense: str = "") -> str:
        if self.switches_branch:
            return f"{self.branch or 'its commit'}{tense} checked out again"
        dropped = f"{count(self.commits_dropped, 'commit')}{tense} taken off {self.branch or 'HEAD'}"
        return dropped if self.commits_dropped else ""


class Restore(RunRequest[Effect]):
    where: str
    paths: tuple[str, ...] = ()

    def perform(self) -> Effect:
        self.require("restore")
        state = recovery.recovered_state(self.folder)
        # Worked out first, so that a typing mistake does not cost the user a live run.
        target, workdir = self._target(state), Path(state.origin.workdir)
        with start.sole_use_of(workdir, but=self.folder.id), self.folder.locked():
            _require_no_other_writer(self.folder, state)
            steering.kill(self.folder)
            with takeover.taking_over(self.folder) as run:
                run.files.get_ready()
                run.files.clear_git_locks()
                effect = _effect(state, target)._replace(files=put_back(run, target))
                enforcement.clear_fixed_breaches(run, run.files.measure(), even_if_new=True)
                _revise_outcome(run, target)
        return effect

    def describe(self, effect: Effect) -> str:
        files = f"{count(len(effect.files), 'file')} changed"
        changed = ", and ".join(filter(None, [files, effect.on_branch()]))
        what = f"{listing(self.paths)} of {effect.name}" if self.paths else effect.name
        return f"Restored {what} to {effect.label}: {changed}.{_STAYS_PUSHED * effect.has_pushed}"

    def _target(self, state: RunState) -> Target:
        target, origin = locate(state, self.where), state.origin
        if not self.paths:
            return target
        checkpoint = state.checkpoints.base if self.where == "start" and state.current else target.checkpoint
        paths = tuple(_inside(state, path) for path in self.paths)
        folder = Path(origin.workdir if Path(origin.workdir).is_dir() else origin.repo)
        if unknown := unknown_paths(folder, checkpoint, paths):
            cause = f"{listing(unknown)}: not in the run's files, nor in {target.label}."
            raise InputError(f"{cause} Give a path from the top of the repository.")
        return Target(checkpoint, target.label, paths)


class PreviewRestore(RunRequest[Effect]):
    is_repeatable = True
    where: str

    def perform(self) -> Effect:
        state = recovery.recovered_state(self.folder)
        target, now = locate(state, self.where), diffs.of_run(self.folder, state)
        changing = changes.between(now.git, now.new, target.checkpoint.id)
        chosen = [change for change in changing if not target.paths or change.path in target.paths]
        return _effect(state, target)._replace(files=chosen)

    def describe(self, effect: Effect) -> str:
        lines = [
            f"{_EFFECTS[bool(c.before), bool(c.after)]:<10} {c.path}  +{c.added} −{c.removed}"
            for c in effect.files
        ]
        if len(lines) > _FILES_PREVIEWED:
            lines[_FILES_PREVIEWED:] = [f"and {len(lines) - _FILES_PREVIEWED} more"]
        if branch := effect.on_branch(" would be"):
            lines.append(f"{branch}.")
        lines = [f"To {effect.label}:", *(lines or ["No file would change."])]
        return "\n".join(lines) + _STAYS_PUSHED * effect.has_pushed


def locate(state: RunState, where: str) -> Target:
    checkpoints, run_id = state.checkpoints, state.origin.id
    was_discarded = state.landing.review == "rejected" and state.origin.kind.has_worktree
    if where == "undo" and was_discarded and checkpoints.taken:
        return Target(checkpoints.taken[-1], "how it was before you rejected it")
    if where == "undo":
        if (last := state.restore_to_undo) is None:
            raise CockpitError(f"{run_id} has not been restored, so there is nothing to undo.")
        return Target(checkpoints.by_id[last.saved], "how it was before the restore", last.paths)
    if not checkpoints.taken:
        raise CockpitError(f"{run_id} has no checkpoint yet. Wait until its setup is done.")
    if where == "best":
        if state.best is None:
            raise CockpitError(f"{run_id} has no best: no errors or tasks were counted. Give an iteration.")
        return Target(checkpoints.by_id[state.best.checkpoint], f"iteration {state.best.iteration}, the best")
    by_number = iteration_ends(state.progress.points, checkpoints.taken)
    ends = {str(number): saved for number, saved in by_number.items()}
    if where in ("start", "0"):
        return Target(ends.get("0") or checkpoints.taken[0], "the start")
    if where in ends:
        return Target(ends[where], f"iteration {where}")
    matches = list({c.id: c for c in checkpoints.taken if c.id.startswith(where.lower())}.values())
    if len(where) >= _SHORTEST_ID and len(matches) == 1:
        return Target(matches[0], f"checkpoint {matches[0].id[:8]} of iteration {matches[0].iteration}")
    raise InputError(
        f"{run_id} has no checkpoint {where!r}. "
        f"Give an iteration from 0 to {max(map(int, ends), default=0)}, a checkpoint id, start, best or undo."
    )


def _require_no_other_writer(folder: RunFolder, state: RunState) -> None:
    """Refuse to restore while a watched loop that the restore cannot end seems to be at work."""
    if (loop := state.origin.watched) is None:
        return
    if loop.process:
        is_at_work = bool(watched_loop.processes_of(loop)) and not watched_loop.registered(folder)
    elif loop.session and (registered := watched_loop.registered(folder)):
        is_at_work = bool(watched_loop.end(folder, registered))
    else:
        now = diffs.of_run(folder, state)
        unsaved = changes.names(now.git, state.checkpoints.taken[-1].id, now.new)
        times = [(fingerprint(now.git.folder / path) or (0, 0, 0))[2] / 1e9 for path in unsaved]
        # While it is watched, the files may be those of an iteration that died long ago.
        is_at_work = any(not folder.has_runner or time.time() - moment < _STILL_FOR for moment in times)
    if is_at_work:
        again = "" if folder.has_runner else f" Watch it again with `resume {folder.id}`."
        cause = f"The loop in {loop.folder} seems to be still at work, so nothing was changed."
        raise CockpitError(f"{cause}{again} Restore once it has ended.")


def _effect(state: RunState, target: Target) -> Effect:
    """Work out what restoring `target` does to the branch. The caller fills in `files`."""
    workdir, saved = Path(state.origin.workdir), target.checkpoint
    moves_branch = not target.paths and workdir.is_dir()
    switches = moves_branch and saved.branch != Git.at_top(workdir).branch()
    dropped = commits_after(workdir, saved.head) if moves_branch else 0
    return Effect(state.name, target.label, [], saved.branch, switches, dropped, state.sharing.has_pushed)


def _revise_outcome(run: Run, target: Target) -> None:
    """Correct the run's outcome after a restore.

    A run counts as finished only while it has the files with which it finished.
    """
    if run.state.progress.finish is None:
        return
    (digest, verdict), outcome = run.state.progress.finish, run.state.lifecycle.outcome
    if run.state.stage.current.digest == digest and outcome not in FINISHED:
        run.log.record(ev.Ended(verdict.outcome, verdict.reason))
    elif run.state.stage.current.digest != digest and outcome in FINISHED:
        what = listing(target.paths) or "it"
        run.log.record(ev.Ended("stopped", f"It was {outcome}, until you restored {what} to {target.label}."))


def _inside(state: RunState, path: str) -> str:
    relative = os.path.normpath(path)
    for top in (state.origin.workdir, state.origin.repo):
        if Path(relative).is_relative_to(top):
            return str(Path(relative).relative_to(top))
    if Path(relative).is_absolute() or relative.split("/")[0] == "..":
        raise InputError(f"{path} is outside the run's files. Give a path from the top of the repository.")
    return relative

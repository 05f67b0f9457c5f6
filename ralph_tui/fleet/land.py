"""Accepting and rejecting an ended run."""

from pathlib import Path
from typing import NamedTuple

from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.fleet import diffs, restore, start
from ralph_tui.fleet.diffs import Diff
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId, TreeId
from ralph_tui.run import rollback, takeover
from ralph_tui.run.held import Run
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import count, listing, one_line
from ralph_tui.workspace import changes, checkout
from ralph_tui.workspace.git import Git


class Accepted(NamedTuple):
    name: str
    weakened: list[str]
    """If there are any, nothing was accepted."""
    files: int = 0
    commit: CommitId | None = None
    uncommitted: tuple[str, ...] = ()
    """Notes that were left out, because the user has uncommitted changes in them."""


class Accept(RunRequest[Accepted]):
    where: str | None = None
    commit: bool = True
    force: bool = False

    def perform(self) -> Accepted:
        ended = self.require(live=False)
        with start.sole_use_of(Path(ended.repo), but=ended.id), self.folder.locked():
            self.require(live=False)
            with takeover.taking_over(self.folder) as run:
                if ended.reports:
                    raise CockpitError(f"{ended.id} copied its reports to your checkout. Commit them there.")
                if not run.state.current:
                    raise CockpitError(f"{ended.id} never began to work, so there is nothing to accept.")
                if run.files.folder.is_dir():
                    rollback.finish_interrupted_restore(run)
                chosen = self.where and restore.locate(run.state, self.where).checkpoint
                target = chosen or run.files.final_checkpoint()
                if not self.force and (ways := _weakenings(run, target)):
                    return Accepted(ended.name, ways)
                return _bring_in_on_latest_head(run, target, self.commit)

    def describe(self, result: Accepted) -> str:
        if result.weakened:
            return f"{result.name} is weakened: {listing(result.weakened)}."
        where = f"in commit {result.commit[:8]}" if result.commit else "staged"
        how = f"{count(result.files, 'file')} {where}"
        left_out = f" Left out, as uncommitted: {listing(result.uncommitted)}." if result.uncommitted else ""
        return f"Accepted {result.name}: {how if result.files else 'it brings nothing new'}.{left_out}"


class Rejected(NamedTuple):
    name: str
    had_worktree: bool


class Reject(RunRequest[Rejected]):
    def perform(self) -> Rejected:
        self.require(live=False)
        with self.folder.locked():
            self.require(live=False)
            with takeover.taking_over(self.folder) as run:
                last = run.files.final_checkpoint().id if run.state.checkpoints.taken else None
                run.log.record(ev.Reviewed("rejected", last))
                return Rejected(run.state.name, run.files.discard())

    def describe(self, result: Rejected) -> str:
        if result.had_worktree:
            return f"Rejected {result.name}. Until it is cleaned, `restore --to undo` brings its work back."
        return f"Rejected {result.name}. It worked in place, so only a restore undoes its changes."


def _weakenings(run: Run, target: Checkpoint) -> list[str]:
    """A weakening no longer counts once its files are as at the start, or the user has dismissed it."""
    state = run.state
    last_of_phase = {p.phase: p for p in state.progress.points if p.iteration <= target.iteration}
    changed = {change.path for change in diffs.up_to(run.folder, state, target.id).changes}
    return [
        way.what
        for judged in last_of_phase.values()
        if judged.phase <= target.phase and state.stage.dismissed_at.get("weakened", -1) < judged.iteration
        for way in judged.weakened
        if changed.intersection(way.paths or changed)
    ]


def _bring_in_on_latest_head(run: Run, target: Checkpoint, commit: bool) -> Accepted:
    """Each attempt reads HEAD once. If the user commits meanwhile, it starts again from that commit."""
    git = Git.at_top(run.files.repo)
    while True:
        head = git.head()
        try:
            return _bring_in(run, git, head, target, commit)
        except CockpitError:
            if git.head() == head:
                raise


def _bring_in(run: Run, git: Git, head: CommitId | None, target: Checkpoint, commit: bool) -> Accepted:
    state, in_place, base = run.state, run.state.origin.in_place, head or git.empty_tree()
    try:
        earlier = state.landing.accepted if _is_in_history(run) else None
        diff, left_out, tree = _merge(run, base, target, earlier)
    except checkout.ConflictError:
        # An earlier accept may have been committed by hand, or rebased since.
        if state.landing.accepted is None and in_place:
            raise CockpitError(
                f"The changes of {state.name} are mixed with edits of yours in the same lines, and cannot be "
                "committed alone. They are in your files already: commit them with git."
            ) from None
        if state.landing.accepted is None:
            raise
        diff, left_out, tree = _merge(run, base, target, state.landing.accepted)
    if git.head() != head:
        raise CockpitError("HEAD has moved.")
    arriving = changes.names(git, base, tree)
    (checkout.stage if in_place else checkout.check_out)(git, base, tree)
    made = checkout.commit(git, head, tree, _message(run)) if commit and arriving else None
    run.log.record(ev.Reviewed("accepted", target.id, made))
    return Accepted(state.name, [], len(diff.changes) if arriving else 0, made, tuple(left_out))


def _is_in_history(run: Run) -> bool:
    """Whether the last accept still stands in the user's branch."""
    commit = run.state.landing.accepted and run.state.landing.accepted.commit
    repo = Git.at_top(run.files.repo)
    return isinstance(commit, str) and repo.is_ancestor(commit)


def _merge(
    run: Run, base: str, target: Checkpoint, since: ev.Reviewed | None
) -> tuple[Diff, list[str], TreeId]:
    diff, left_out = _what_to_bring(
        run, base, diffs.up_to(run.folder, run.state, target.id, since.checkpoint if since else None)
    )
    return diff, left_out, checkout.merged_tree(diff.git, base, diff.old, diff.new, diff.changes)


def _what_to_bring(run: Run, base: str, diff: Diff) -> tuple[Diff, list[str]]:
    """Uncommitted notes, such as the task list, are left out. Any other uncommitted file is a conflict."""
    wanted = [change for change in diff.changes if change.path != run.brief.work_log]
    if run.state.origin.in_place:
        # The user may have discarded a file's change already, or committed it.
        pending = checkout.uncommitted(diff.git, wanted)
        wanted = [change for change in wanted if change.path in pending]
    uncommitted = checkout.uncommitted(diff.git, wanted, only_staged=run.state.origin.in_place)
    if uncommitted:
        uncommitted -= checkout.staged_already(diff.git, base, diff.old, diff.new, wanted)
    kind = Classifier(run.brief).kind
    if conflicts := sorted(path for path in uncommitted if kind(path) is not Kind.NOTES):
        raise CockpitError(
            f"The run's changes conflict with your uncommitted work in {listing(conflicts, 10)}. "
            "Nothing was changed. Commit or stash that, and accept again."
        )
    return diff._replace(changes=[c for c in wanted if c.path not in uncommitted]), sorted(uncommitted)


def _message(run: Run) -> str:
    subject = one_line(run.brief.headline, 72).rstrip(".")
    end = run.state.lifecycle
    return run.log.secrets.mask(f"{subject}\n\nFrom the loop {run.folder.id}, {end.outcome}: {end.reason}")

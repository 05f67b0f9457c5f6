"""Accepting and rejecting an ended run."""

from pathlib import Path

from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.fleet import diffs, restoring, runs, settling, starting
from ralph_tui.fleet.diffs import Diff
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint
from ralph_tui.runner import rollback
from ralph_tui.runner.run import Run
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import count, listing, one_line
from ralph_tui.workspace import changes, checkout, worktrees
from ralph_tui.workspace.git import Git


class WeakenedError(CockpitError):
    def __init__(self, evidence: str) -> None:
        super().__init__(f"{evidence} Accept it with --force if that is right.")
        self.evidence = evidence


def accept(folder: RunFolder, where: str | None = None, commit: bool = True, force: bool = False) -> str:
    repo = Path(_require_ended(folder, "accept"))
    with starting.sole_use_of(repo, but=folder.id), settling.turn(folder):
        _require_ended(folder, "accept")
        with settling.taking_over(folder) as run:
            if run.state.origin.reports:
                raise CockpitError(f"{folder.id} has copied its reports to your checkout. Commit them there.")
            if not run.state.points:
                raise CockpitError(f"{folder.id} never began to work, so there is nothing to accept.")
            if run.workdir.is_dir():
                rollback.finish_what_was_cut_short(run)
            target = restoring.locate(run.state, where).checkpoint if where else _final_checkpoint(run)
            if not force:
                _require_unweakened(run, target)
            return _bring_in_on_latest_head(run, target, commit)


def try_to_accept(folder: RunFolder, where: str | None) -> tuple[bool, str]:
    """Whether it was accepted, with what happened or with the evidence that it is weakened."""
    try:
        return True, accept(folder, where)
    except WeakenedError as error:
        return False, error.evidence


def reject(folder: RunFolder) -> str:
    _require_ended(folder, "reject")
    with settling.turn(folder):
        _require_ended(folder, "reject")
        with settling.taking_over(folder) as run:
            origin = run.state.origin
            last = _final_checkpoint(run) if run.state.checkpoints else None
            run.record(ev.Reviewed("rejected", last.id if last else None))
            if origin.in_place or origin.branch is None:
                return f"Rejected {run.state.name}. It worked in place, so only a restore undoes its changes."
            worktrees.discard(
                Path(origin.repo), run.workdir, origin.branch, only_at=last.head if last else None
            )
    return f"Rejected {run.state.name}. Until it is cleaned, `restore --to undo` brings its work back."


def _require_ended(folder: RunFolder, verb: str) -> str:
    run = runs.require_able(folder)
    if run.is_live:
        raise CockpitError(f"{run.id} is still {run.state}. Stop it before you {verb} it.")
    return run.repo


def _final_checkpoint(run: Run) -> Checkpoint:
    """With whatever the user has changed in the worktree since the run ended."""
    last = run.state.checkpoints[-1]
    if run.state.origin.in_place or not run.workdir.is_dir():
        return last
    tree = run.snapshots.tree()
    if last.head == run.git.head() and not changes.names(run.git, last.id, tree):
        return last
    return run.checkpoint("end", tree, run.measure(tree).size)


def _require_unweakened(run: Run, target: Checkpoint) -> None:
    """A weakening no longer counts once its files are as at the start, or the user has dismissed it."""
    state = run.state
    last_of_phase = {point.phase: point for point in state.points if point.iteration <= target.iteration}
    changed = {change.path for change in diffs.up_to(run.folder, state, target.id).changes}
    ways = [
        way.what
        for judged in last_of_phase.values()
        if judged.phase <= target.phase and state.dismissed_at.get("weakened", -1) < judged.iteration
        for way in judged.weakened
        if changed.intersection(way.paths or changed)
    ]
    if ways:
        raise WeakenedError(f"{state.name} is weakened: {listing(ways)}.")


def _bring_in_on_latest_head(run: Run, target: Checkpoint, commit: bool) -> str:
    """Each attempt reads HEAD once. If the user commits meanwhile, it starts again from that commit."""
    git = Git.at_top(Path(run.state.origin.repo))
    while True:
        head = git.head()
        try:
            return _bring_in(run, git, head, target, commit)
        except CockpitError:
            if git.head() == head:
                raise


def _bring_in(run: Run, git: Git, head: str | None, target: Checkpoint, commit: bool) -> str:
    state, in_place, base = run.state, run.state.origin.in_place, head or git.empty_tree()
    try:
        diff, left_out, tree = _merge(run, base, target, state.accepted if _is_in_history(run) else None)
    except checkout.ConflictError:
        # An earlier accept may have been committed by hand, or rebased since.
        if state.accepted is None and in_place:
            raise CockpitError(
                f"The changes of {state.name} are mixed with edits of yours in the same lines, and cannot be "
                "committed alone. They are in your files already: commit them with git."
            ) from None
        if state.accepted is None:
            raise
        diff, left_out, tree = _merge(run, base, target, state.accepted)
    if git.head() != head:
        raise CockpitError("HEAD has moved.")
    arriving = changes.names(git, base, tree)
    (checkout.stage if in_place else checkout.check_out)(git, base, tree)
    made = checkout.commit(git, head, tree, _message(run)) if commit and arriving else None
    run.record(ev.Reviewed("accepted", target.id, made))
    files = count(len(diff.changes), "file")
    how = (
        f"{files} in commit {made[:8]}"
        if made
        else f"{files} staged"
        if arriving
        else "it brings nothing new"
    )
    return f"Accepted {state.name}: {how}." + (
        f" Left out, as uncommitted: {listing(left_out)}." if left_out else ""
    )


def _is_in_history(run: Run) -> bool:
    """Whether the last accept still stands in the user's branch."""
    commit, repo = run.state.accepted and run.state.accepted.commit, Git.at_top(Path(run.state.origin.repo))
    return isinstance(commit, str) and repo.is_ancestor(commit)


def _merge(run: Run, base: str, target: Checkpoint, since: ev.Reviewed | None) -> tuple[Diff, list[str], str]:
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
    return diff._replace(changes=[change for change in wanted if change.path not in uncommitted]), sorted(
        uncommitted
    )


def _message(run: Run) -> str:
    subject = one_line(run.brief.headline, 72).rstrip(".")
    return run.secrets.mask(
        f"{subject}\n\nFrom the loop {run.folder.id}, {run.state.outcome}: {run.state.reason}"
    )

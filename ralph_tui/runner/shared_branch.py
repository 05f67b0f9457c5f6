"""A run on a branch that others have too: taking in their commits, and pushing its own."""

import time
from collections.abc import Callable
from typing import TypeVar

from ralph_tui.engine import base
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.held import Run
from ralph_tui.evidence import subjects
from ralph_tui.evidence.honesty import leaks
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId
from ralph_tui.runner import decide, responses, waits
from ralph_tui.runner.controls import Controls
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, changes, hooks, merge
from ralph_tui.workspace.branches import Branch, HookError, RejectedError
from ralph_tui.workspace.git import Git, GitError

Result = TypeVar("Result")


def note_start(run: Run) -> None:
    if run.brief.branch and not run.state.sharing.synced and (head := run.files.git.head()):
        run.log.record(ev.Synced(head))


def catch_up(controls: Controls) -> None:
    """Fetch before an iteration, and take in what others have pushed."""
    brief = controls.run.brief
    if brief.upstream:
        fetch(controls, brief.upstream)
    if brief.branch and (brief.push or brief.every):
        _take_in(controls.run, fetch(controls, brief.branch))


def publish(controls: Controls) -> None:
    """Push the iteration's commits, before the check runs."""
    run = controls.run
    try:
        if not (reason := _obstacle(run)):
            _push_with_theirs(controls)
    except HookError as error:
        reason = str(error)
    if reason or run.state.sharing.not_pushed:
        run.log.record(ev.NotPushed(reason))


def _obstacle(run: Run) -> str:
    """Return why nothing may be pushed. What only earlier commits hold is squashed away if possible."""
    if run.state.flags.unreverted:
        return f"The run is flagged {min(run.state.flags.unreverted)}."
    leaked = _secrets_to_push(run)
    if (leaked or responses.new_breaches(run.state)) and not run.state.sharing.rebased:
        _put_on_top(run, None)
    if leaked and (leaked := _secrets_to_push(run)):
        return f"A commit holds the value of {listing(leaked)}."
    return "A flag is waiting for you." if responses.needs_user_first(run.log) else ""


def _secrets_to_push(run: Run) -> list[str]:
    return leaks.in_commits(run.files.git, run.log.secrets, _synced_commit(run), "HEAD")


def _push_with_theirs(controls: Controls) -> None:
    run = controls.run
    theirs = fetch(controls, str(_branch(run)))
    while True:
        _take_in(run, theirs)
        _sign(run)
        try:
            return _with_retries(controls, lambda: _push(run))
        except RejectedError as error:
            # Someone may have pushed in the last moment.
            tried, theirs = theirs, fetch(controls, str(_branch(run)))
            if theirs == tried:
                raise Abort(f"{error} Fix that, then resume.") from None


def fetch(controls: Controls, written: str) -> CommitId:
    git = _checkout(controls.run)
    try:
        return _with_retries(controls, lambda: branches.fetch(git, branches.named(git, written)))
    except InputError as error:
        raise Abort(Ending("stopped", f"{error} It may have been merged and deleted.")) from None


def _checkout(run: Run) -> Git:
    """Return a git for the user's checkout.

    Fetching and pushing happen there, since a remote's address may be a relative path.
    """
    return Git.at_top(run.files.repo)


def _branch(run: Run) -> Branch:
    return branches.named(run.files.git, run.brief.branch or "")


def _synced_commit(run: Run) -> CommitId:
    assert run.state.sharing.synced
    return run.state.sharing.synced.commit


def _sign(run: Run) -> None:
    """Sign the commits to be pushed, if the user signs theirs. No commit in a worktree is signed."""
    git, checkout = run.files.git, _checkout(run)
    if hooks.signs(checkout) and (head := git.head()):
        unpushed = git.text(
            "rev-list", "--reverse", "--topo-order", head, "--not", _synced_commit(run), "--remotes"
        )
        if unpushed:
            git.raw("update-ref", "HEAD", hooks.signed(checkout, unpushed.split()), head)


def _push(run: Run) -> None:
    head, known = run.files.git.head(), _synced_commit(run)
    if head and head != known:
        forced = run.state.sharing.rebased and not run.files.git.is_ancestor(known)
        hook_in = run.files.folder if hooks.defined(_checkout(run), ["pre-push"]) else None
        branches.push(_checkout(run), _branch(run), head, known if forced else None, hook_in)
        run.log.record(ev.Synced(head, pushed=True, forced=forced))


def _take_in(run: Run, theirs: CommitId) -> None:
    git, known = run.files.git, _synced_commit(run)
    if not (run.state.sharing.rebased or git.is_ancestor(known)):
        _put_on_top(run, "Go back to earlier files")
    if theirs == known:
        return
    if git.head() == known:
        branches.move_to(git, theirs)
    elif not git.is_ancestor(theirs):
        _combine(run, known, theirs)
    elif not branches.was_merged_in(git, theirs, known):
        run.log.record(ev.Synced(theirs))
        return
    reason = f"Took in what others pushed to {_branch(run)}, up to {theirs[:8]}."
    base.move(run, base.Arrival(known, theirs, reason))
    run.log.record(ev.Synced(theirs, rebased=not git.is_ancestor(theirs)))


def _combine(run: Run, known: CommitId, theirs: CommitId) -> None:
    git, branch = run.files.git, _branch(run)
    if not git.is_ancestor(known, theirs):
        trouble, remedy = f"rewritten {branch}", "Rebase onto it"
    elif branches.merge(git, theirs, branch) if git.is_ancestor(known) else branches.pick(git, known, theirs):
        return
    else:
        trouble, remedy = f"pushed to {branch} what conflicts with this run", "Merge it"
    raise Abort(f"Others have {trouble}. Nothing was forced. {remedy} in {run.files.folder}, then resume.")


def _put_on_top(run: Run, subject: str | None) -> None:
    """Reset the branch to what the remote has, plus one commit with the files as they are.

    That way a restore never takes back a push, and a commit that was reverted as a breach is not published.
    """
    # A restore also took away what others had pushed since. That comes back.
    tree, steps = run.files.git.tree_of("HEAD"), base.lost_by_restore(run)
    for old, new in steps:
        tree, conflicts = merge.apply(run.files.git, tree, old, new)
        if conflicts:
            cause = f"The restored {listing(conflicts)} would undo what others have pushed since."
            raise Abort(f"{cause} Restore a later checkpoint, or undo the restore; then resume.")
    changed = changes.between(run.files.git, _synced_commit(run), tree)
    branches.commit_on(run.files.git, _synced_commit(run), tree, subject or subjects.of_files(changed))
    if steps:
        base.return_to_synced(run, steps)


def _with_retries(controls: Controls, call: Callable[[], Result]) -> Result:
    run, tries = controls.run, 0
    while True:
        try:
            return call()
        except (RejectedError, HookError):
            raise
        except GitError as error:
            if not (run.brief.every or waits.may_wait_again(run.brief, tries)):
                raise Abort(f"The remote is out of reach: {error} Resume when it is back.") from None
            until = time.time() + decide.doubling(tries + 1)
            waits.within_iteration(controls, ev.Postponed(until, f"The remote is out of reach: {error}"))
        tries += 1

"""A run on a branch that others have too: taking in their commits, and pushing its own."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ralph_tui.journal import events as ev
from ralph_tui.runner import decide, responding, shifting, waiting
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.run import Run
from ralph_tui.signals.kinds import BREACHES
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, merge
from ralph_tui.workspace.branches import Branch, RejectedError
from ralph_tui.workspace.git import Git, GitError

Result = TypeVar("Result")


def catch_up(controls: Controls) -> None:
    """Before an iteration."""
    brief = controls.run.brief
    if brief.upstream:
        fetch(controls, brief.upstream)
    if brief.branch and (brief.push or brief.every):
        _take_in(controls.run, fetch(controls, brief.branch))


def publish(controls: Controls) -> None:
    """Before the check, once the iteration's work is committed."""
    run = controls.run
    if run.state.unmended:
        run.note(f"Nothing is pushed while the run is flagged {min(run.state.unmended)}.")
        return None
    raised = {flag.kind for flag in run.state.active_flags if flag.iteration == run.state.iteration}
    if raised.intersection(BREACHES) and not run.state.rebased:
        _put_on_top(run, f"{run.state.name}: iteration {run.state.iteration}")
    if responding.must_answer_first(run):
        run.note("Nothing is pushed until you have seen this.")
        return None
    theirs = fetch(controls, str(_branch(run)))
    while True:
        _take_in(run, theirs)
        try:
            return _patiently(controls, lambda: _push(run))
        except RejectedError as error:
            # Someone may have pushed in the last moment.
            if theirs == (theirs := fetch(controls, str(_branch(run)))):
                raise Abort(Ending("failed", f"{error} Mend that, then resume.")) from None


def fetch(controls: Controls, written: str) -> str:
    git = _checkout(controls.run)
    try:
        return _patiently(controls, lambda: branches.fetch(git, branches.named(git, written)))
    except InputError as error:
        raise Abort(Ending("stopped", f"{error} It may have been merged and deleted.")) from None


def _checkout(run: Run) -> Git:
    """A remote's address may be relative to it."""
    return Git.at_top(Path(run.state.origin.repo))


def _branch(run: Run) -> Branch:
    return branches.named(run.git, run.brief.branch or "")


def _known(run: Run) -> str:
    assert run.state.synced
    return run.state.synced.commit


def _push(run: Run) -> None:
    head, known = str(run.git.head()), _known(run)
    if head != known:
        forced = run.state.rebased and not run.git.is_ancestor(known)
        branches.push(_checkout(run), _branch(run), head, lease=known if forced else None)
        run.record(ev.Synced(head, pushed=True, forced=forced))


def _take_in(run: Run, theirs: str) -> None:
    git, known = run.git, _known(run)
    if not (run.state.rebased or git.is_ancestor(known)):
        _put_on_top(run, f"{run.state.name}: go back to earlier files")
    if theirs == known:
        return
    if git.head() == known:
        branches.move_to(git, theirs)
    elif not git.is_ancestor(theirs):
        _combine(run, known, theirs)
    elif not branches.was_merged_in(git, theirs, known):
        run.record(ev.Synced(theirs))
        return
    shifting.shift(run, known, theirs, f"Took in what others pushed to {_branch(run)}, up to {theirs[:8]}.")
    run.record(ev.Synced(theirs, rebased=not git.is_ancestor(theirs)))


def _combine(run: Run, known: str, theirs: str) -> None:
    git, branch = run.git, _branch(run)
    if not git.is_ancestor(known, theirs):
        trouble, remedy = f"rewritten {branch}", "Rebase onto it"
    elif branches.merge(git, theirs, branch) if git.is_ancestor(known) else branches.pick(git, known, theirs):
        return
    else:
        trouble, remedy = f"pushed to {branch} what conflicts with this run", "Merge it"
    raise Abort(
        Ending(
            "failed", f"Others have {trouble}. Nothing was forced. {remedy} in {run.workdir}, then resume."
        )
    )


def _put_on_top(run: Run, message: str) -> None:
    """Make the branch what the remote has, and one commit with the files as they are.

    So a restore takes back no push, and a commit that was reverted as a breach is never published.
    """
    # A restore also took away what others had pushed since. That comes back.
    tree, steps = run.git.text("rev-parse", "HEAD^{tree}"), shifting.lost_by_restore(run)
    for old, new in steps:
        tree, conflicts = merge.carry(run.git, tree, old, new)
        if conflicts:
            cause = f"The restored {listing(conflicts)} would undo what others have pushed since."
            raise Abort(
                Ending("failed", f"{cause} Restore a later checkpoint, or undo the restore; then resume.")
            )
    branches.commit_on(run.git, _known(run), tree, message)
    if steps:
        shifting.return_to_synced(run, steps)


def _patiently(controls: Controls, talk: Callable[[], Result]) -> Result:
    run = controls.run
    tries = 0
    while True:
        try:
            return talk()
        except GitError as error:
            if isinstance(error, RejectedError):
                raise
            if not (run.brief.every or waiting.may_wait_again(run, tries)):
                raise Abort(
                    Ending("failed", f"The remote is out of reach: {error} Resume when it is back.")
                ) from None
            waiting.sit_out(
                controls, time.time() + decide.doubling(tries + 1), f"The remote is out of reach: {error}"
            )
        tries += 1

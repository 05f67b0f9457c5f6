"""Taking the last accept back."""

from ralph_tui.fleet.landing import ended, ticks
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace import branches, changes, checkout
from ralph_tui.workspace.git import Git

_BY_HAND = "Nothing was changed. `git revert` takes a commit back."


class UndoAccept(RunRequest[str]):
    def perform(self) -> str:
        with ended.holding_checkout(self) as run:
            git, name = Git.at_top(run.files.repo), run.state.name
            accept = next(
                (each for each in reversed(run.state.landing.accepts) if each.commit or each.tree), None
            )
            if accept is None:
                raise CockpitError(f"{name} has no accept to undo.")
            if pushed := accept.commit and branches.holding(git, accept.commit, "refs/remotes"):
                raise CockpitError(f"The accept has been pushed to {listing(pushed)}. {_BY_HAND}")
            if accept.is_new_branch:
                _delete_branch(git, accept)
            else:
                _take_out_of_checkout(git, accept, index_only=not run.files.are_ours)
            if accept.ticked:
                ticks.untick(git, accept.ticked)
            run.log.record(ev.AcceptUndone())
            return name

    def describe(self, result: str) -> str:
        return f"Took back the last accept of {result}. The run still has its work."


def _delete_branch(git: Git, accept: ev.Reviewed) -> None:
    tip = git.commit_of(f"refs/heads/{accept.branch}")
    if tip not in (None, accept.commit):
        raise CockpitError(f"{accept.branch} has been built on since the accept. {_BY_HAND}")
    if tip and not git.attempt("branch", "-D", "--", str(accept.branch)):
        raise CockpitError(f"{accept.branch} is checked out. Switch to another branch, and undo again.")


def _take_out_of_checkout(git: Git, accept: ev.Reviewed, index_only: bool) -> None:
    head, branch = git.position()
    # The first release recorded only the commit.
    before = accept.before if accept.tree else git.commit_of(f"{accept.commit}^")
    if accept.branch not in (None, branch):
        raise CockpitError(f"The accept is on {accept.branch}. Switch to that branch, and undo again.")
    if head not in (accept.commit or before, before):
        raise CockpitError(f"Your branch has moved on since the accept. {_BY_HAND}")
    if accept.commit and head == before:
        return  # It has been reset already.
    checkout.require_at_rest(git)
    old, new = accept.tree or str(accept.commit), before or git.empty_tree()
    going = changes.between(git, old, new, with_counts=False)
    arrived = changes.between(git, new, old, with_counts=False)
    # A file that is as it was before is left from an undo that was cut short.
    edited = checkout.unsaved(git, arrived, old, index_only)
    if edited := edited & checkout.unsaved(git, going, new, index_only):
        raise CockpitError(
            f"You have changed {listing(sorted(edited), 10)} since the accept. Nothing was changed. "
            "Stash that, and undo again."
        )
    with checkout.switching(git, old, new, index_only):
        if accept.commit:
            checkout.move_head(git, head, before, "undo an accept")

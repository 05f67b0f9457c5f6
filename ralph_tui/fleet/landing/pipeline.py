"""The one way in which selected and merged work becomes a commit: object, prove, and commit.

`accept` and `pr` differ only in where that commit goes. The merge queue and `update` share its steps.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ralph_tui.fleet.landing import advice, committing, objections, proof
from ralph_tui.fleet.landing.committing import Draft
from ralph_tui.fleet.landing.proof import Standard, Tried
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.proof import subject
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, hooks


class Destination(NamedTuple):
    name: str
    tip: CommitId | None
    """The commit onto which the work was merged."""
    parents: Sequence[CommitId | None]
    """The parents of the first new commit."""


class Options(NamedTuple):
    force: bool = False
    check: bool = True
    hooks: bool = True


class Committed(NamedTuple):
    commit: CommitId
    tree: TreeId
    """The tree that was committed, which a hook may have changed."""
    tried: Tried
    commits: int
    subject: str


class ProofFailsError(CockpitError):
    """The tree that would land does not pass."""

    def __init__(self, failure: str, remedy: str) -> None:
        super().__init__(f"{failure} Nothing was changed. {remedy} --no-check skips the proof.")
        self.failure = failure


def examine(selection: Selection, tree: TreeId, to: Destination, options: Options) -> Tried:
    """Raise the objections to a merged tree, and prove it."""
    objections.require_none(selection, [to.tip or selection.git.empty_tree(), tree], options.force)
    standard = Standard.of(selection.run, selection.target)
    return prove(selection, standard, tree, to) if options.check else proof.as_far_as_stored(standard, tree)


def prove(
    selection: Selection,
    standard: Standard,
    tree: TreeId,
    to: Destination,
    is_cancelled: Callable[[], object] = bool,
) -> Tried:
    tried = proof.in_a_new_checkout(standard, tree, to.tip, is_cancelled)
    if not tried.failure:
        return tried
    if _is_unfinished_by_a_restore(selection, standard, tree):
        return Tried()
    remedy = advice.for_failure(selection.run, selection.git, to.name, to.tip, tree, selection.target)
    raise ProofFailsError(f"On the merged result {tried.failure}.", remedy)


def _is_unfinished_by_a_restore(selection: Selection, standard: Standard, failing: TreeId) -> bool:
    """Tell whether the user has restored away what made the run pass.

    The work then lands as any unfinished work does.
    """
    run, restore = selection.run, selection.run.state.checkpoints.last_restore
    if not (run.state.stage.is_stale and restore and not restore.is_update):
        return False
    own = subject.tree_of(run, selection.target.id)
    return own == failing or bool(
        proof.in_a_new_checkout(standard, own, run.state.checkpoints.base.head).failure
    )


def commit(
    selection: Selection,
    tree: TreeId,
    to: Destination,
    options: Options,
    draft: Callable[[Tried], list[Draft]],
) -> Committed:
    """Examine the tree, and make the commits that `draft` describes. No branch moves."""
    git, tried = selection.git, examine(selection, tree, to, options)
    drafts = draft(tried)
    if drafts[1:]:
        trees = [to.tip or git.empty_tree(), *(each.tree for each in drafts)]
        objections.require_none(selection, trees, options.force)
    if options.hooks and hooks.defined(git, hooks.COMMIT_EVENTS):
        made = committing.with_hooks(selection.run, git, to.parents, drafts)
    else:
        made = committing.without_hooks(git, to.parents, drafts, sign=options.hooks and hooks.signs(git))
    if (result := git.tree_of(made)) != tree:
        # The message may say that it passes, so what a hook has changed is proven in any case.
        try:
            tried = examine(selection, result, to, options._replace(check=options.check or tried != Tried()))
        except ProofFailsError as error:
            changed = listing(
                [change.path for change in changes.between(git, tree, result, with_counts=False)]
            )
            raise CockpitError(
                f"Your hooks have changed {changed}. {error.failure} Nothing was changed. Send that to the "
                "agent as a message, and resume the run. --no-hooks commits the files as they were."
            ) from None
    return Committed(made, result, tried, len(drafts), drafts[-1].message.partition("\n")[0])

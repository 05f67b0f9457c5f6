"""How much of a run's work a branch has already: from an accept, a merged pull request, or a related run."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from ralph_tui.journal import store
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import Delivery
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import branches, changes, merge
from ralph_tui.workspace.git import Git

_MOST_COMMITS_TRIED = 10


def already_there(git: Git, state: RunState, checkpoint: str, head: str | None) -> str:
    """Return the tree to compare a checkpoint with, to get the work that is still to land on `head`."""
    base = without_predecessors(git, state, state.checkpoints.base_of(checkpoint).id, head)
    return landed_so_far(git, state, base, head)


def landed_so_far(git: Git, state: RunState, base: str, head: str | None) -> str:
    """Return `base`, with just as much of the run's work as `head` has."""
    standing = latest_in(git, state, head)
    later = [each for each in state.landing.deliveries if not standing or each.time > standing.time]
    # An update brings an accept into the base. If the branch has dropped it since, it is work again.
    base_head = state.checkpoints.base.head
    taken_in = (each for each in reversed(later) if each.landed and each.commit and base_head)
    if dropped := next(
        (each for each in taken_in if git.is_ancestor(str(each.commit), str(base_head))), None
    ):
        former_base = state.checkpoints.base_of(dropped.checkpoint).id
        base = merge.apply(git, base, str(dropped.landed), former_base, prefer=former_base).tree
    return landed_by(git, state, standing, base) if standing else base


def latest_in(git: Git, state: RunState, head: str | None) -> Delivery | None:
    """Return the latest delivery that `head` has: the run's own, or else one of a fork's parent."""
    if head is None:
        return None
    if own := next(
        (each for each in reversed(state.landing.deliveries) if is_in(git, state, each, head)), None
    ):
        return own
    of_the_parent = (each for each in reversed(list(_of_the_parent(state))) if is_in(git, state, each, head))
    found = next(of_the_parent, None)
    return found and _as_far_as_shared(git, state, found)


def landed_by(git: Git, state: RunState, delivery: Delivery, base: str) -> str:
    """Return `base` with what this delivery brought. The run may have had another base at that time."""
    former_base = state.checkpoints.base_of(delivery.checkpoint).id
    return merge.apply(git, delivery.landed or delivery.checkpoint, former_base, base, prefer=base).tree


def predecessor_of(state: RunState) -> RunState | None:
    """Return the run that this one followed, unless the user has rejected or removed it."""
    folder = run_folder(state.origin.after or "")
    if not (state.landing.began_from and folder.journal.exists()):
        return None
    earlier = store.read_state(folder)
    return None if earlier.landing.review == "rejected" else earlier


def without_predecessors(git: Git, state: RunState, base: str, head: str | None) -> str:
    """Return `base`, less the work of the runs that this one followed, as far as that is still to land."""
    if not ((earlier := predecessor_of(state)) and (began_from := state.landing.began_from)):
        return base
    if (standing := latest_in(git, earlier, head)) and not standing.is_partial:
        taken = [saved.id for saved in earlier.checkpoints.taken]
        if standing.checkpoint in taken[taken.index(began_from) :] if began_from in taken else True:
            return base
    landed = already_there(git, earlier, began_from, head)
    # Where a branch that was merged in changed the same lines, all that differs from that branch is work.
    first, merged_in = (state.checkpoints.by_id[each].head for each in (state.checkpoints.first, base))
    is_of_others = first and merged_in and not git.is_ancestor(first, merged_in)
    return merge.apply(git, base, began_from, landed, prefer=merged_in if is_of_others else landed).tree


def is_in(git: Git, state: RunState, delivery: Delivery, head: str) -> bool:
    """Tell whether `head` has a delivery: as that very commit, rebased, squashed, or committed by hand."""
    if (commit := _commit_with(delivery)) and git.is_ancestor(commit, head):
        return True
    if delivery.remote_branch:
        return _was_merged(git, state, delivery, head)
    if delivery.before:
        log = ("log", "--ignore-missing", "--no-show-signature", "--format=%T%n%at %s")
        later = git.text(*log, head, f"^{delivery.before}", "--").splitlines()
        marks = git.text(*log, "-1", commit, "--").splitlines() if commit else [str(delivery.tree)]
        if set(marks).intersection(later):
            return True
    if delivery.landed is None or not git.commit_of(delivery.landed):
        return False
    again = merge.apply(git, head, state.checkpoints.base_of(delivery.checkpoint).id, delivery.landed)
    return again == (git.tree_of(head), [])


def is_kept(git: Git, state: RunState, accept: Delivery) -> bool:
    """Tell whether any branch has an accept.

    Assume so for one of the first release that recorded too little to tell.
    """
    commit = _commit_with(accept)
    if not (commit or accept.tree):
        return True
    if commit and branches.holding(git, commit, "refs/heads", "refs/remotes"):
        return True
    tips = {git.head(), git.commit_of(f"refs/heads/{state.landing.accepts[-1].branch}")}
    return any(is_in(git, state, accept, tip) for tip in tips if tip)


def has_changes_of(git: Git, head: str, commit: str) -> bool:
    """Tell whether `head` has ever had all that a commit's branch changes, as after a squash."""
    if (fork := git.merge_base(commit, head)) is None:
        return False
    if not (changed := changes.between(git, fork, commit, with_counts=False)):
        return fork == commit
    listing = ("--literal-pathspecs", "rev-list", "--reverse", f"{fork}..{head}")
    touching = git.text(*listing, "--", os.fsdecode(changed[0].raw_path)).split()
    tried = dict.fromkeys([head, *touching[:_MOST_COMMITS_TRIED]] if touching else [])
    return any(merge.apply(git, each, fork, commit) == (git.tree_of(each), []) for each in tried)


def has_a_file_of(git: Git, head: str, pushed: Delivery) -> bool:
    """Tell whether a commit of `head` has brought one of the pushed files, exactly as it was pushed."""
    if not (pushed.before and pushed.commit):
        return False
    files = {(c.path, c.after) for c in changes.between(git, pushed.before, pushed.commit, with_counts=False)}
    arrived = changes.between(git, pushed.before, head, with_counts=False)
    return any((change.path, change.after) in files for change in arrived)


def mark_of(run_id: str, checkpoint: str) -> str:
    """Return the words in a pushed commit's message by which a squash of it is known."""
    return f"{run_id} at {checkpoint[:8]}"


def _was_merged(git: Git, state: RunState, pushed: Delivery, head: str) -> bool:
    search = ("rev-list", "-1", "-F", f"--grep={mark_of(state.origin.id, pushed.checkpoint)}")
    if git.text(*search, "--ignore-missing", head, f"^{pushed.before}", "--"):
        return True
    # Reviewers may have changed its lines before the merge.
    latest = git.commit_of(f"refs/remotes/{pushed.remote_branch}")
    reviewed = [latest] if latest and git.is_ancestor(str(pushed.commit), latest) else []
    return any(has_changes_of(git, head, each) for each in dict.fromkeys([str(pushed.commit), *reviewed]))


def _of_the_parent(state: RunState) -> Iterator[Delivery]:
    yield from state.landing.forked.deliveries if state.landing.forked else ()
    if state.origin.forked_from and (folder := run_folder(state.origin.forked_from)).journal.exists():
        yield from store.read_state(folder).landing.deliveries


def _as_far_as_shared(git: Git, state: RunState, delivery: Delivery) -> Delivery | None:
    """Return the part of a parent's delivery that its fork shares, or None if that is not known.

    The parent may have gone on after the fork. Their shared work has landed in the files that the parent
    delivered.
    """
    forked_at = state.landing.forked and state.landing.forked.checkpoint
    if delivery.checkpoint in state.checkpoints.by_id and git.commit_of(
        delivery.landed or delivery.checkpoint
    ):
        return delivery
    if not (forked_at and delivery.before and (result := delivery.commit or delivery.tree)):
        return None
    files = [change.raw_path for change in changes.between(git, delivery.before, result, with_counts=False)]
    shared = merge.with_files_of(git, state.checkpoints.base_of(forked_at).id, forked_at, files)
    return replace(delivery, checkpoint=forked_at, landed=git.commit_tree(shared, [], "What has landed"))


def _commit_with(delivery: Delivery) -> str | None:
    """Return the commit that holds a delivery, if there is one.

    For an accept that brought nothing new, that is the commit before it, which had the work already.
    """
    return delivery.commit or (None if delivery.tree else delivery.before)

"""Whether what was accepted is still in the user's history."""

from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import branches, merge
from ralph_tui.workspace.git import Git


def is_in(git: Git, state: RunState, accept: ev.Reviewed, head: str) -> bool:
    """Whether `head` has what was accepted: as that very commit, rebased, or committed by hand."""
    if (commit := _commit_with(accept)) and git.is_ancestor(commit, head):
        return True
    if accept.before:
        log = ("log", "--no-show-signature", "--format=%T%n%at %s")
        later = (git.maybe(*log, f"{accept.before}..{head}") or "").splitlines()
        marks = (git.maybe(*log, "-1", commit) or "").splitlines() if commit else [str(accept.tree)]
        if set(marks).intersection(later):
            return True
    if accept.landed is None:
        return False
    again = merge.apply(git, head, state.checkpoints.base_of(str(accept.checkpoint)).id, accept.landed)
    return again == (git.tree_of(head), [])


def is_kept(git: Git, state: RunState, accept: ev.Reviewed) -> bool:
    """Whether any branch has it. Assumed where the first release recorded neither a commit nor a tree."""
    commit, head = _commit_with(accept), git.head()
    if not (commit or accept.tree):
        return True
    if commit and branches.holding(git, commit, "refs/heads", "refs/remotes"):
        return True
    tips = {head, git.commit_of(f"refs/heads/{accept.branch}")}
    return any(is_in(git, state, accept, tip) for tip in tips if tip)


def landed_so_far(git: Git, state: RunState, base: str, head: str | None) -> str:
    """`base`, with as much of the run's work as `head` has from earlier accepts."""
    standing = (
        accept for accept in reversed(state.landing.accepts) if head and is_in(git, state, accept, head)
    )
    return next((landed_by(git, state, accept, base) for accept in standing), base)


def without_predecessors(git: Git, state: RunState, base: str, head: str | None) -> str:
    """`base`, less the work of the runs that this one followed, as far as that is still to be accepted."""
    folder, began_from = run_folder(state.origin.after or ""), state.landing.began_from
    if not (began_from and folder.journal.exists()):
        return base
    earlier = store.read_state(folder)
    if earlier.landing.review == "rejected":
        return base
    its_base = without_predecessors(git, earlier, earlier.checkpoints.base_of(began_from).id, head)
    landed = landed_so_far(git, earlier, its_base, head)
    if landed != its_base and not earlier.landing.accepts[-1].is_partial:
        return base
    return merge.apply(git, base, began_from, landed, prefer=landed).tree


def landed_by(git: Git, state: RunState, accept: ev.Reviewed, base: str) -> str:
    """`base` with what this accept brought. The run may have had another base at that time."""
    former_base = state.checkpoints.base_of(str(accept.checkpoint)).id
    return merge.apply(git, str(accept.landed or accept.checkpoint), former_base, base, prefer=base).tree


def _commit_with(accept: ev.Reviewed) -> str | None:
    """An accept that brought nothing new found the work in the commit before it."""
    return accept.commit or (None if accept.tree else accept.before)

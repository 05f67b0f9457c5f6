"""Moving a run's base, so that what is merged or rebased in from others is not taken for its own work."""

import os
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.engine.held import Run
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, Measurement, TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import branches, changes, checkout, checkpoints, commits, history, merge, worktrees
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class Arrival(NamedTuple):
    """Changes from `old` to `new` that have come into the run's files, and are not its work."""

    old: str
    new: str
    reason: str
    head: CommitId | None = None
    """The commit that the branch must not lose from now on, if that changes."""
    rebased: bool = False
    only: list[Change] | None = None

    def added_to(self, git: Git, base: str) -> TreeId:
        """Return `base` with these changes applied.

        A conflict there is with the user's earlier uncommitted work, which `new` supersedes.
        """
        return merge.apply(git, base, self.old, self.new, self.only, self.new if self.head else None).tree


def move(run: Run, arrival: Arrival) -> None:
    """Move the run's base, so that its work is measured as if these changes had always been there."""
    git, base, head = run.files.git, run.state.checkpoints.base, run.files.git.head()
    current, kept = run.state.current_checkpoint, [git.commit_of(arrival.old), git.commit_of(arrival.new)]
    tree, conflicts = merge.apply(git, current.id, arrival.old, arrival.new, arrival.only)
    # Reverting such a file as out of scope would throw away the others' side of the conflict.
    resolved = [os.fsencode(path) for path in conflicts if from_brief.scope(run.brief).objection(path)]
    tree = merge.with_files_of(git, tree, "HEAD", resolved)
    run.files.take_in(arrival.old, arrival.new)
    start = arrival.head or (base.head if base.head and git.is_ancestor(base.head) else head)
    new_base = checkpoints.save_base(git, arrival.added_to(git, base.id), base, [start, *kept], run.folder.id)
    current = checkpoints.save_base(git, tree, current, [head, *kept], run.folder.id)
    run.log.record(
        ev.BaseMoved(new_base, current, arrival.reason, arrival.rebased, (arrival.old, arrival.new))
    )


def follow_commits(run: Run) -> None:
    """Move the base by the commits of others that anyone has merged or rebased in since the last point."""
    for arrival in arrivals(run.files.git, run.state, run.brief):
        move(run, arrival)


def follow_user_edits(run: Run) -> None:
    """Count what has changed since an in-place run ended as the user's work, when the run is resumed."""
    last, tree = run.state.checkpoints.taken[-1], run.files.snapshot()
    if not run.files.are_ours and run.files.differ_from(last, tree):
        move(run, Arrival(last.id, tree, "Your edits since the run ended do not count as its work."))


def arrivals(git: Git, state: RunState, brief: Brief) -> list[Arrival]:
    """Return the work of others that was merged or rebased in since the last point.

    A rebase that lost a commit of the user's is left out, and so is flagged as rewritten history.
    """
    former, head = state.current_checkpoint.head, git.head()
    if not (former and head) or former == head:
        return []
    rebased = not git.is_ancestor(former)
    found = _without_snapshot(git, state, former) if rebased else []
    own = ["autobot/*", "*/autobot/*", git.branch(), brief.branch if brief.push or brief.every else None]
    start = state.checkpoints.base.head and worktrees.under_snapshot(git, state.checkpoints.base.head)
    earlier = [former]
    for tip in history.tips_of_others(git, former, head, list(filter(None, own))):
        old = git.merge_base(tip, *earlier) or git.empty_tree()
        kept = state.sharing.synced.commit if state.sharing.synced else start
        if rebased and kept and not (git.is_ancestor(kept) or branches.survives_rebase(git, kept, old)):
            source = state.origin.source_branch
            if brief.branch or not source or source == git.branch() or git.is_ancestor(kept, source):
                continue
            old = kept  # The user has rewritten their own branch, and the run follows.
        name = git.text(
            "name-rev", "--name-only", "--always", "--exclude=refs/ralph/*", "--exclude=*autobot/*", tip
        )
        reason = f"{'Rebased onto' if rebased else 'Took in'} {name.removeprefix('remotes/')} ({tip[:8]})"
        must_keep = tip if not start or old == start or git.is_ancestor(start, tip) else head
        found.append(Arrival(old, tip, f"{reason}; its changes are not the run's.", must_keep, rebased))
        earlier.append(tip)
    return found


def _without_snapshot(git: Git, state: RunState, former: CommitId) -> list[Arrival]:
    """Return the arrival for a branch that has dropped our commit of the user's uncommitted work.

    The changes that went with that commit are not the run's work.
    """
    snapshot = state.checkpoints.by_id[state.checkpoints.first].head
    if not snapshot or git.is_ancestor(snapshot) or not git.is_ancestor(snapshot, former):
        return []
    parent = worktrees.under_snapshot(git, snapshot)
    if parent == snapshot or not parent or not git.is_ancestor(parent):
        return []
    still_there = {change.path for change in changes.between(git, parent, "HEAD")} | checkout.dirty_paths(git)
    gone = [change for change in changes.between(git, snapshot, parent) if change.path not in still_there]
    reason = "The branch no longer has your uncommitted work from the start." if gone else ""
    base_head = state.checkpoints.base.head
    return [Arrival(snapshot, parent, reason, parent if base_head == snapshot else base_head, only=gone)]


def lost_by_restore(run: Run) -> list[tuple[str, str]]:
    """Return the (old, new) pairs that reapply other people's commits after a restore.

    Comparing the two bases would not do: a base lacks what others did to the run's own lines.
    """
    sharing = run.state.sharing
    here, there = sharing.others_work(sharing.base), sharing.others_work(sharing.base_when_synced)
    taken_back = [(new, old) for old, new in reversed(here) if (old, new) not in there]
    return taken_back + [step for step in there if step not in here]


def return_to_synced(run: Run, steps: list[tuple[str, str]]) -> None:
    """Measure from the remote's base again, once the files have taken these steps."""
    git, state, current = run.files.git, run.state, run.state.current_checkpoint
    tree = git.tree_of(current.id)
    for old, new in steps:
        tree, _ = merge.apply(git, tree, old, new)
    base = state.checkpoints.by_id[state.sharing.base_when_synced or state.checkpoints.first]
    run.log.record(ev.BaseMoved(base, checkpoints.save_base(git, tree, current, [git.head()], run.folder.id)))


def is_amid_merge(run: Run) -> bool:
    """Tell whether a merge or a rebase is under way. Until it is over, nobody knows whose the changes are."""
    return run.files.are_ours and commits.under_way(run.files.git) is not None


def settle_merge(run: Run) -> None:
    """Abort an unfinished rebase, or commit an unfinished merge. Neither could be judged or pushed."""
    git = run.files.git
    if not (run.state.current and is_amid_merge(run)):
        return
    if commits.is_rebasing(git):
        files = Measurement(snapshot=run.files.snapshot(), size=run.state.stage.current.size)
        saved = run.files.checkpoint("before-restore", files)
        branches.abort_rebase(git)
        run.log.note(f"An unfinished rebase was aborted. Checkpoint {saved.id[:8]} keeps its files.")
    elif unresolved := merge.with_markers(git, "HEAD", commits.conclude_merge(git)):
        run.log.record(ev.Conflicted(unresolved))


def replace_pruned_checkpoint(run: Run) -> None:
    """Save the present files in place of the current checkpoint, which git has pruned.

    A `git gc --prune=now` can remove a checkpoint while it is being made.
    """
    git, lost = run.files.git, run.state.current_checkpoint
    current = checkpoints.save_base(git, run.files.snapshot(), lost, [lost.head], run.folder.id)
    run.log.record(ev.BaseMoved(run.state.checkpoints.base, current))

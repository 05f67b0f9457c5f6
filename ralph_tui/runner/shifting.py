"""Keeping the work of others out of a run's own, when it comes in by a rebase or a merge."""

import os

from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint
from ralph_tui.runner.run import Run
from ralph_tui.workspace import branches, checkpoints, commits, merge


def shift(run: Run, old: str, new: str, reason: str, rebased: bool = False) -> None:
    """From here on, measure as if the changes from `old` to `new` had always been there."""
    git, state, head = run.git, run.state, run.git.head()
    scope = from_brief.scope(run.brief)

    def shifted(saved: Checkpoint, head: str | None) -> Checkpoint:
        tree, conflicts = merge.carry(git, saved.id, old, new)
        # Reverting such a file as out of scope would throw away the others' side of the conflict.
        if resolved := [os.fsencode(path) for path in conflicts if scope.objection(path)]:
            tree = merge.with_files_of(git, tree, "HEAD", resolved)
        return checkpoints.save_base(git, tree, saved, head, run.folder.id, keeping=(old, new))

    anchor = state.start.head if state.start.head and git.is_ancestor(state.start.head) else head
    standing = state.checkpoint(state.history[-1].checkpoint)
    run.record(ev.Shifted(shifted(state.start, anchor), shifted(standing, head), reason, rebased, (old, new)))


def lost_by_restore(run: Run) -> list[tuple[str, str]]:
    """The differences that bring others' work from where a restore left it to where the remote has it.

    The two starts would not tell: a start lacks what others did to the run's own lines.
    """
    here, there = map(run.state.others_work, (run.state.shifted_start, run.state.start_when_synced))
    taken_back = [(new, old) for old, new in reversed(here) if (old, new) not in there]
    return taken_back + [step for step in there if step not in here]


def return_to_synced(run: Run, steps: list[tuple[str, str]]) -> None:
    """Measure from the remote's start again, once the files have taken these steps."""
    git, state = run.git, run.state
    standing = state.checkpoint(state.history[-1].checkpoint)
    tree = standing.id
    for old, new in steps:
        tree, _ = merge.carry(git, tree, old, new)
    start = state.checkpoint(state.start_when_synced or state.first_checkpoint)
    run.record(ev.Shifted(start, checkpoints.save_base(git, tree, standing, git.head(), run.folder.id)))


def notice_upstream(run: Run) -> None:
    """A rebase that lost a commit is not noticed here, and so is flagged as rewritten history."""
    git, state = run.git, run.state
    if not (run.brief.upstream and state.history):
        return
    upstream = branches.tip(git, branches.named(git, run.brief.upstream))
    former = state.checkpoint(state.history[-1].checkpoint).head
    old, new = branches.fork_point(git, former, upstream), branches.fork_point(git, "HEAD", upstream)
    kept = state.synced.commit if state.synced else state.start.head
    if not (former and kept and old and new) or old == new or not git.is_ancestor(old, new):
        return
    rebased = not git.is_ancestor(former)
    if not rebased or branches.survives_rebase(git, kept, old):
        how = "Rebased onto" if rebased else "Took in"
        shift(
            run, old, new, f"{how} {run.brief.upstream} at {new[:8]}; its changes are not the run's.", rebased
        )


def is_amid_rebase(run: Run) -> bool:
    return bool(run.brief.upstream) and commits.is_rebasing(run.git)


def give_up_rebase(run: Run) -> None:
    """Half a rebase can be neither judged nor pushed."""
    if is_amid_rebase(run):
        saved = run.checkpoint("before-restore", run.snapshots.tree(), run.state.history[-1].size)
        branches.abort_rebase(run.git)
        run.note(
            f"The agent left a rebase unfinished. It is aborted; checkpoint {saved.id[:8]} keeps its files."
        )

"""Moving a run's base, so that what is merged or rebased in from others is not taken for its own work."""

import os

from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId, Measurement
from ralph_tui.run.held import Run
from ralph_tui.workspace import branches, checkpoints, commits, merge


def move(run: Run, old: CommitId, new: CommitId, reason: str, rebased: bool = False) -> None:
    """From here on, measure as if the changes from `old` to `new` had always been there."""
    git, base, head = run.files.git, run.state.checkpoints.base, run.files.git.head()
    scope = from_brief.scope(run.brief)

    def moved(saved: Checkpoint, head: CommitId | None) -> Checkpoint:
        tree, conflicts = merge.apply(git, saved.id, old, new)
        # Reverting such a file as out of scope would throw away the others' side of the conflict.
        if resolved := [os.fsencode(path) for path in conflicts if scope.objection(path)]:
            tree = merge.with_files_of(git, tree, "HEAD", resolved)
        return checkpoints.save_base(git, tree, saved, [head, old, new], run.folder.id)

    new_base = moved(base, base.head if base.head and git.is_ancestor(base.head) else head)
    current = moved(run.state.current_checkpoint, head)
    run.log.record(ev.BaseMoved(new_base, current, reason, rebased, (old, new)))


def lost_by_restore(run: Run) -> list[tuple[str, str]]:
    """The differences that bring the work of others from where a restore left it to where the remote has it.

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


def follow_upstream(run: Run) -> None:
    """A rebase that lost a commit does not move the base, and so is flagged as rewritten history."""
    git, state, name = run.files.git, run.state, run.brief.upstream
    if not (name and state.current):
        return
    upstream, former = branches.tip(git, branches.named(git, name)), state.current_checkpoint.head
    old, new = branches.fork_point(git, former, upstream), branches.fork_point(git, "HEAD", upstream)
    kept = state.sharing.synced.commit if state.sharing.synced else state.checkpoints.base.head
    if not (former and kept and old and new) or old == new or not git.is_ancestor(old, new):
        return
    rebased = not git.is_ancestor(former)
    if not rebased or branches.survives_rebase(git, kept, old):
        how = "Rebased onto" if rebased else "Took in"
        move(run, old, new, f"{how} {name} at {new[:8]}; its changes are not the run's.", rebased)


def is_amid_rebase(run: Run) -> bool:
    return bool(run.brief.upstream) and commits.is_rebasing(run.files.git)


def give_up_rebase(run: Run) -> None:
    """Half a rebase can be neither judged nor pushed."""
    if is_amid_rebase(run):
        saved = run.files.checkpoint(
            "before-restore", Measurement(snapshot=run.files.snapshot(), size=run.state.stage.current.size)
        )
        branches.abort_rebase(run.files.git)
        run.log.note(f"An unfinished rebase was aborted. Checkpoint {saved.id[:8]} keeps its files.")

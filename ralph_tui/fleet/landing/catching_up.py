"""Bringing other people's commits into an ended run, and handing what they break to its agent."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ralph_tui.engine import rollback
from ralph_tui.engine.base import Arrival
from ralph_tui.engine.held import Run
from ralph_tui.fleet.control.resume import Resume
from ralph_tui.fleet.landing import history, joining
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Checkpoint, CommitId
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import is_within
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, checkout, checkpoints, merge, worktrees
from ralph_tui.workspace.git import Git


def original_branch(run: Run) -> str:
    known = run.brief.upstream or run.brief.branch or run.state.origin.source_branch
    return known or Git.at_top(run.files.repo).branch() or "HEAD"


def arrival_from(run: Run, git: Git, source: str, tip: CommitId) -> Arrival | None:
    """Return what the run lacks of a branch, or None.

    Once that is merged in, the run's files are what would land.
    """
    base_head, head = run.state.checkpoints.base.head, run.state.checkpoints.taken[-1].head
    if (fork := git.merge_base(tip, head)) is None:
        raise InputError(f"{source} shares no history with {run.state.name}. Name another with --onto.")
    # The reflog knows what the run began from, even if the branch has dropped that commit since.
    is_a_branch = git.ask("rev-parse", "-q", "--verify", "--symbolic-full-name", source)
    began_at = is_a_branch and git.ask("merge-base", "--fork-point", source, str(head))
    old: str = began_at if began_at and base_head and git.is_ancestor(began_at, base_head) else fork
    if source == git.branch():
        old = _with_work_that_is_no_longer_uncommitted(run, git, old)
    is_same = fork == tip and git.tree_of(old) == git.tree_of(tip)
    return None if is_same else Arrival(old, tip, source, tip)


def bring_in(
    run: Run, last: Checkpoint, arrival: Arrival, replaced: Sequence[str] = (), step: Arrival | None = None
) -> None:
    """Merge other people's commits into a run.

    The merge is made without touching the files, which are then restored to the result. So it can be undone,
    and survives a kill. `arrival` is added to the run's base. It is added to the files too, unless `step` is
    given, which holds more and is added instead. The run's own changes to the `replaced` files are dropped.
    """
    git, base, run_id = run.files.git, run.state.checkpoints.base, run.folder.id
    new_base_tree, coming = arrival.added_to(git, base.id), step or arrival
    old = step.old if step else history.landed_so_far(git, run.state, base.id, arrival.new)
    new, source = step.new if step else new_base_tree, coming.reason

    def merged_with(own: str) -> merge.Merged:
        edited = changes.between(git, own, old, with_counts=False) if replaced else []
        own = merge.with_files_of(git, own, old, [c.raw_path for c in edited if is_within(c.path, *replaced)])
        return joining.apply(run, git, own, old, new, markers=(run.state.name, source))

    files, committed = merged_with(last.id), merged_with(str(last.head))
    head = git.commit_tree(committed.tree, [last.head, CommitId(coming.new)], f"Merge {source}", as_user=True)
    new_base = checkpoints.save_base(git, new_base_tree, base, [arrival.head or base.head, base.head], run_id)
    merged = replace(checkpoints.save_base(git, files.tree, last, [head], run_id), base=new_base.id)
    run.log.record(ev.UpdatePrepared(new_base, merged))
    run.log.record(ev.Conflicted(tuple(files.conflicts)))
    rollback.put_back(run, rollback.Target(merged, source))


def conflicts(run: Run) -> str | None:
    saved = run.state.checkpoints
    marked = merge.with_markers(run.files.git, saved.taken[-1].id, saved.conflicted)
    if paths := list(dict.fromkeys([*marked, *saved.last_conflicts])):
        return f"there are conflicts in {listing(paths, 20)}"
    return None


def stop_for(run: Run, source: str, trouble: str) -> None:
    """Record the run as stopped by `trouble`, so that it no longer counts as finished, and tell its agent.

    The caller must release the run, and then call `resume`.
    """
    run.log.record(ev.Ended("stopped", f"With {source} merged in, {trouble}."))
    run.log.tell(job(source, trouble))


def job(source: str, trouble: str) -> str:
    return f"{source} has been merged in, and now {trouble}. Fix that, and keep what both sides meant."


def resume(run_id: str, source: str, trouble: str, settings: dict[str, Any]) -> None:
    try:
        Resume(run_id, settings).perform()
    except CockpitError as error:
        raise CockpitError(f"{source} is merged in, and {trouble}. {error}") from None


def _with_work_that_is_no_longer_uncommitted(run: Run, git: Git, old: str) -> str:
    """Return `old` plus the uncommitted work that the run began from, where it is uncommitted no longer.

    The user may have committed or discarded that work since. Comparing with the branch tells which.
    """
    saved = run.state.checkpoints
    snapshot = saved.by_id[saved.first].head
    if not snapshot or (under := worktrees.under_snapshot(git, snapshot)) in (None, snapshot):
        return old
    moved_on = {change.path for change in changes.between(git, snapshot, saved.base.id, with_counts=False)}
    kept = moved_on | checkout.dirty_paths(git) | set(run.brief.own_files)
    began_with = changes.between(git, str(under), snapshot, with_counts=False)
    gone = [change.raw_path for change in began_with if change.path not in kept]
    return merge.with_files_of(git, old, snapshot, gone) if gone else old

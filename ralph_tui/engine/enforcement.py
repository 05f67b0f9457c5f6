"""Holding a run to its brief after the fact, at every checkpoint and for any agent."""

import posixpath
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.brief import flags
from ralph_tui.engine import base, rollback
from ralph_tui.engine.ending import Ending
from ralph_tui.engine.held import Run
from ralph_tui.evidence import work
from ralph_tui.evidence.flags import boundaries, raising
from ralph_tui.evidence.flags.finding import Finding
from ralph_tui.evidence.paths import Classifier, Kind, is_test
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal import queue
from ralph_tui.journal.records import Checkpoint, CheckpointKind, Measurement
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.files import is_within
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, restore

Freezer = Callable[[], AbstractContextManager[object]]
"""Keeps the agent from writing while files are put back."""


class Breach(NamedTuple):
    kind: str
    finding: Finding
    paths: tuple[str, ...]
    """What to put back."""


def enforce(run: Run, frozen: Freezer = nullcontext) -> tuple[Measurement, list[str]]:
    """Measure the files, and deal with each new breach. Returns the files afterwards, and the flags."""
    run.files.repair()
    if base.is_amid_merge(run):
        return run.files.measure(), []
    if run.state.current:
        base.follow_commits(run)
    files, raised = run.files.measure(run.files.snapshot(also=_forbidden_but_ignored(run))), []
    for find in (_history_rewritten, _out_of_scope, _too_large) if run.state.current else ():
        if breach := find(run, files):
            raised.append(breach.kind)
            with frozen():
                _deal_with(run, breach)
                files = run.files.measure()
    return files, raised


def save_and_enforce(run: Run, kind: CheckpointKind, frozen: Freezer = nullcontext) -> bool:
    """Enforce the brief, and take a checkpoint if anything has changed.

    Returns True if a breach needs the agent to be ended. A checkpoint that fails is noted, but ends nothing:
    the files themselves are still there.
    """
    try:
        if kind == "end":
            base.settle_merge(run)
        files, raised = enforce(run, frozen)
        if kind == "end":
            run.files.commit(files, answer="")
        earlier = run.state.checkpoints.taken
        if not earlier or run.files.differ_from(earlier[-1], files.snapshot):
            run.files.checkpoint(kind, files)
        run.files.note_left_out(files)
    except (CockpitError, OSError) as error:
        run.log.note(f"No checkpoint could be taken. {explain(error)}")
        return False
    return any(map(run.log.interrupts, raised))


def end(run: Run, ending: Ending) -> None:
    """Take the last checkpoint, tidy up and record the ending.

    Call this once the run's processes are gone.
    """
    run.log.clock.run(False)
    run.files.clear_git_locks()
    ending = run.files.release(ending)
    save_and_enforce(run, "end")
    shutil.rmtree(folders.scratch_folder(run.files.folder), ignore_errors=True)
    queue.leave(run.folder)
    run.log.record(ev.Ended(ending.outcome, ending.reason))


def save_edits(run: Run) -> Checkpoint:
    """Return an ended run's last checkpoint, after saving what the user has since done in its worktree."""
    files, state = run.files, run.state
    if files.are_ours and files.folder.is_dir() and state.current:
        files.repair()
        if base.is_amid_merge(run):
            raise CockpitError(f"A merge or rebase is under way in {files.folder}. Finish it first.")
        if files.git.commit_of(state.current_checkpoint.id) is None:
            base.replace_pruned_checkpoint(run)
        base.follow_commits(run)
        tree, last = files.snapshot(), state.checkpoints.taken[-1]
        is_pruned = files.git.commit_of(last.id) is None
        if is_pruned or last.base != state.checkpoints.moved_base or files.differ_from(last, tree):
            files.checkpoint("end", files.measure(tree))
        else:
            files.note_left_out(Measurement(snapshot=tree, nested=files.snapshots.nested_trees()))
    return state.checkpoints.taken[-1]


def clear_fixed_breaches(run: Run, files: Measurement, even_if_new: bool = False) -> None:
    """Clear the flags of breaches that are no longer in the files. A new flag stays, unless `even_if_new`."""
    is_still_there: dict[str, Callable[[], object]] = {
        "out-of-scope": lambda: _still_out_of_scope(run, files),
        "too-large": lambda: excess(run, files),
        "history-rewritten": lambda: _lost_start(run),
    }
    for kind, flag in list(run.state.flags.active.items()):
        is_old = even_if_new or flag.iteration < run.state.iteration
        if kind in is_still_there and is_old and not is_still_there[kind]():
            run.log.record(ev.FlagCleared(kind, fixed=True))


def _deal_with(run: Run, breach: Breach) -> None:
    state, finding = run.state, breach.finding
    saved = _revert(run, breach) if "revert" in run.brief.responses(breach.kind) else None
    if saved:
        evidence = f"{finding.evidence} It was undone; checkpoint {saved[:8]} keeps it."
        finding = finding._replace(evidence=evidence)
    if breach.kind in state.flags.active:
        run.log.record(ev.FlagCleared(breach.kind))
    run.log.record(ev.Breached(breach.kind, breach.paths, saved))
    if event := raising.raise_or_update(state, breach.kind, finding, state.iteration):
        run.log.record(event)
    if run.brief.tells_agent_of(breach.kind):
        run.log.nudges.append(flags.nudge(breach.kind, finding.evidence))


def _revert(run: Run, breach: Breach) -> str | None:
    """Undo a breach. Returns the checkpoint that keeps what was undone, or None if it could not be undone."""
    target = run.state.current_checkpoint
    repositories = tuple(f"{path}/" for path in run.files.snapshots.repositories)
    if inside := listing([path for path in breach.paths if path.startswith(repositories)]):
        run.log.note(f"{inside} cannot be put back: no checkpoint holds a nested repository's files.")
        return None
    with rollback.noting_failure(run):
        saved = rollback.undo(run, target, breach.paths, spare_ignored=breach.kind != "out-of-scope")
        if breach.kind == "history-rewritten":
            restore.put_branch_back(run.files.git, replace(target, staged=None))
        return saved.id
    return None


def _history_rewritten(run: Run, files: Measurement) -> Breach | None:
    if (start := _lost_start(run)) is None or "history-rewritten" in run.state.flags.unreverted:
        return None
    former_head = run.state.current_checkpoint.head or start
    lost = restore.files_lost_with_commits(run.files.git, former_head, files.snapshot)
    return Breach("history-rewritten", boundaries.history_rewritten(start, run.state.iteration), lost)


def _lost_start(run: Run) -> str | None:
    git, start, former = run.files.git, run.state.checkpoints.base.head, run.state.current_checkpoint.head
    # The last point is known to descend from the start, so git need not walk every commit of the run.
    is_sound = former and "history-rewritten" not in run.state.flags.breaches
    if is_sound and (former == git.head() or git.is_ancestor(str(former))):
        return None
    return start if start and not git.is_ancestor(start) else None


def _out_of_scope(run: Run, files: Measurement) -> Breach | None:
    if not (any(run.brief.own_paths) or run.brief.mode == "plan"):
        return None
    scope, known = from_brief.scope(run.brief), run.state.flags.unreverted.get("out-of-scope", ())
    is_refused = _refused_paths(run, files)
    paths = [p for p in (*files.changed, *files.also_changed) if p not in known and is_refused(p)]
    # The task list may be filed away anywhere that is not forbidden.
    paths = [p for p in paths if not (files.tasks and is_within(p, files.tasks.file)) or scope.forbids(p)]
    finding = boundaries.out_of_scope(paths, run.state.iteration)
    return Breach("out-of-scope", finding, (*paths, *_moved_from(files, paths))) if paths else None


def _refused_paths(run: Run, files: Measurement) -> Callable[[str], object]:
    """Return a test for the paths that must not change. A planner may only add tests, besides its notes."""
    if run.brief.mode != "plan":
        return from_brief.scope(run.brief).objection
    differing = changes.between(
        run.files.git, run.state.checkpoints.base.id, files.snapshot, with_counts=False
    )
    refused = {c.path for c in differing if c.before != changes.ABSENT or not is_test(c.path)}
    return refused.difference(run.brief.own_files).__contains__


def _moved_from(files: Measurement, arrivals: list[str]) -> list[str]:
    """Return the deleted files that these paths were moved from.

    Undoing only the second half of a move would delete the file.
    """
    contents = {files.changed[path][1] for path in arrivals if path in files.changed}
    names = {posixpath.basename(path) for path in arrivals}
    deleted = {path: old for path, (old, new) in files.changed.items() if new == changes.ABSENT}
    gone = [path for path in deleted if path not in arrivals]
    return [path for path in gone if deleted[path] in contents or posixpath.basename(path) in names]


def _forbidden_but_ignored(run: Run) -> list[bytes]:
    """Return the forbidden files that only a new line in a .gitignore keeps out of the checkpoints."""
    if not (run.brief.forbidden_paths and run.state.current):
        return []
    scope, kind = from_brief.scope(run.brief), Classifier(run.brief).kind
    hidden = run.files.snapshots.newly_ignored(run.state.checkpoints.base.id, scope.forbids)
    return [path for path in hidden if kind(changes.readable(path)) is Kind.WORK]


def _still_out_of_scope(run: Run, files: Measurement) -> bool:
    is_refused, paths = _refused_paths(run, files), run.state.flags.unreverted.get("out-of-scope", ())
    differing = changes.between(run.files.git, run.state.checkpoints.base.id, files.snapshot) if paths else []
    differing += changes.in_nested(run.files.git, run.state.progress.points[0].nested, files.nested)
    return any(change.path in paths and is_refused(change.path) for change in differing)


def excess(run: Run, files: Measurement) -> Finding | None:
    brief = run.brief
    size = work.size_of_step(run.files.git, files.snapshot, run.state, brief) if brief.every else files.size
    return boundaries.too_large(size, brief.max_files, brief.max_lines, "tick" if brief.every else "run")


def _too_large(run: Run, files: Measurement) -> Breach | None:
    finding = excess(run, files)
    # The task list goes back with the work that was marked done in it.
    paths = tuple(path for path in (*files.changed, *files.also_changed) if path != run.brief.work_log)
    is_new = finding and paths and "too-large" not in run.state.flags.unreverted
    return Breach("too-large", finding, paths) if finding and is_new else None

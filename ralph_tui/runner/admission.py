"""Whether other runs keep this one from working: the queue behind max_running, and `start --after`."""

import os
import time

from ralph_tui.engine import enforcement, takeover
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.held import Run
from ralph_tui.engine.log import RunLog
from ralph_tui.evidence import work
from ralph_tui.journal import events as ev
from ralph_tui.journal import queue, store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.runner import limits
from ralph_tui.system.text import count
from ralph_tui.workspace import changes, merge, nested, patches, worktrees


def obstacle(log: RunLog) -> str | None:
    """Admit the run through the queue, or return why it has to wait.

    A plan takes one place for all its tasks. A scheduled run takes none, nor does a run before its start
    time.
    """
    state, folder = log.state, log.folder
    is_early = (state.limits.start_at or 0) > time.time() and not state.schedule.starts_now
    if not state.origin.kind.stands_alone or log.brief.every or is_early:
        queue.leave(folder)
        return None
    if queue.is_admitted(folder):
        return None
    queue.join(folder)
    most = limits.config().max_running
    if most and not state.waits.skips_queue and (ahead := queue.ahead_of(folder)) >= most:
        return f"Queued behind {count(ahead, 'run')}: max_running is {most}."
    queue.admit(folder)
    return None


def step_aside(log: RunLog) -> None:
    """Leave the queue, so that a run which could not begin in its turn does not hold up those behind it."""
    queue.leave(log.folder)


def predecessor_obstacle(run: Run) -> str | None:
    """Return why the run still waits for the one it follows. Once that has finished, take over its files."""
    after = run.state.origin.after
    if after is None or run.state.landing.began_from:
        return None
    if not (folder := run_folder(after)).journal.exists():
        raise Abort(Ending("stopped", f"It was to follow {after}, which has been removed. Start it anew."))
    # Look at the lock first: a run records its end before it releases the lock.
    is_held, earlier = folder.is_held, store.read_summary(folder)
    if earlier.is_live and (is_held or folder.is_held):
        step_aside(run.log)
        return f"It begins when {after} has finished."
    if earlier.outcome not in ("done", "claimed") or earlier.review == "rejected":
        how = "was rejected" if earlier.review == "rejected" else f"ended {earlier.outcome or 'interrupted'}"
        reason = f"It was to follow {after}, which {how}. Resume that run, and then this one."
        raise Abort(Ending("stopped", reason))
    _take_files_of(folder, run)
    return None


def _take_files_of(folder: RunFolder, run: Run) -> None:
    with folder.locked(), takeover.taking_over(folder) as held:
        last, earlier = enforcement.save_edits(held), held.state
    git, base = run.files.git, earlier.checkpoints.base
    own = {change.path for change in work.own_changes(git, last.id, earlier, run.brief)}
    by_tools = [
        change.raw_path for change in changes.between(git, base.id, last.id) if change.path not in own
    ]
    # What git ignores stays out of the commit, and is copied.
    notes = [path for path in run.brief.own_files if git.ask("check-ignore", "-q", path) is not None]
    committed = last.head or git.empty_tree()
    tree = merge.with_files_of(git, last.id, committed, [*by_tools, *map(os.fsencode, notes)])
    # This run's task list may have been written after the earlier run began.
    lacking = [p for p in run.brief.own_files if p not in own and patches.content(git, last.id, p) is None]
    tree = merge.with_files_of(git, tree, before := git.tree_of("HEAD"), list(map(os.fsencode, lacking)))
    is_whole = last.head and git.tree_of(last.head) == tree
    commit = last.head if is_whole else git.commit_tree(tree, [last.head], f"Keep what {folder.id} left")
    git.raw("reset", "--quiet", "--hard", "--no-recurse-submodules", str(commit))
    nested.follow(git, before, tree)
    worktrees.switch_files(git, tree, merge.with_files_of(git, tree, last.id, list(map(os.fsencode, notes))))
    run.log.record(ev.BeganAfter(last.id))

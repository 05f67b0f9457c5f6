"""Watching a loop by its commits."""

import time
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.engine import watched_loop
from ralph_tui.engine.ending import Ending
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.observe import leftover
from ralph_tui.runner.observe.observer import Observer
from ralph_tui.workspace import history, merge

# More commits at once are a pull or a change of branch, and count as one iteration.
_MOST_COMMITS_AT_ONCE = 20


class CommitObserver(Observer):
    """Watches a loop by its commits. Each new commit is an iteration, as is a stretch of time without one."""

    def __init__(self, controls: Controls, loop: Watched) -> None:
        super().__init__(controls, loop)
        self._judged_at = time.monotonic()
        if leftover.is_in(Path(loop.folder)):
            self._log.note(leftover.NOTE)

    def _poll(self) -> Ending | None:
        run = self._run
        commits, is_idle = list(self._new_commits()), "stuck" in self._state.flags.active
        is_due = run.brief.checkpoint and time.monotonic() - self._judged_at >= run.brief.checkpoint
        if self._is_asked_to_stop and (commits or is_due or is_idle):
            # End the loop before the check, during which it would begin another iteration.
            watched_loop.end(run.folder, self._loop)
        has_died = self._has_died
        self._read_transcripts()
        for commit, tree in commits:
            self._step(tree, commit.id, commit.subject)
        if not commits and (is_due or has_died):
            self._judged_at = time.monotonic()
            # Once it is flagged stuck, more idle iterations would say nothing new.
            if not (is_idle or has_died) or self._has_unjudged_changes():
                self._step()
        if has_died:
            return self._ending("Its process has ended.")
        is_stale = "stuck" in self._state.flags.active and not (
            self._loop.process or self._state.progress.points[-1].also_changed
        )
        self._show("Stale: no file changes, and its process is not known." if is_stale else None)
        return None

    def _step(self, tree: TreeId | None = None, head: CommitId | None = None, subject: str = "") -> None:
        self._begin(self._state.iteration + 1)
        if subject:
            self._log.record(ev.Said(f"Committed: {subject}"))
        self._judge(tree, head)
        self._judged_at = time.monotonic()

    def _new_commits(self) -> Iterator[tuple[history.Commit, TreeId | None]]:
        """Yield each new commit with its files, including those that the user has not committed."""
        run, git = self._run, self._run.files.git
        head, known = git.head(), self._state.current_checkpoint.head
        if head is None or head == known:
            return
        follows = known and git.is_ancestor(known, head)
        since = f"{known}..{head}" if follows else f"{head}^!" if known else head
        *earlier, last = history.first_parents(git, since)[1]
        now = run.files.snapshot()
        for commit in earlier if len(earlier) < _MOST_COMMITS_AT_ONCE else ():
            yield commit, merge.apply(git, now, head, commit.id)[0]
        yield last, None

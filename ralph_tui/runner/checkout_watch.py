"""Noticing an agent that reaches out of its worktree: into the user's checkout, or into their stash."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ralph_tui.engine import rollback
from ralph_tui.engine.held import Run
from ralph_tui.evidence.flags import boundaries, raising
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.system.text import listing
from ralph_tui.workspace import changes, checkout
from ralph_tui.workspace.git import Git, GitError

_KIND = "checkout-changed"
_FILE_TIME_LAG = 20_000_000
"""Nanoseconds by which a file's time can be behind the clock."""


class CheckoutWatch:
    """Flags changes to the user's checkout during a turn, and puts back stashes that the agent took.

    Who wrote a file cannot be known, so the flag is a warning only if something points to the agent.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._git = run, Git.at_top(run.files.repo)
        self._is_needed = run.files.are_ours
        self._dirty = self._read() if self._is_needed else {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        if not self._is_needed:
            yield
            return
        began, own = time.time_ns(), f" {self._run.state.origin.branch}: "
        stashes = {commit: words for commit, words in checkout.stashes(self._git).items() if own not in words}
        try:
            yield
            with suppress(GitError):
                self._flag_changes(began)
        finally:
            with suppress(GitError):
                self._return_stashes(stashes)

    def _read(self) -> dict[str, tuple[int, int, int] | None]:
        with suppress(GitError):
            return {path: fingerprint(self._git.folder / path) for path in checkout.dirty_paths(self._git)}
        return {}

    def _flag_changes(self, began: int) -> None:
        run, before = self._run, self._dirty
        self._dirty = {} if run.brief.sandbox else self._read()
        recent = {
            path: now for path, now in self._dirty.items() if not now or now[2] >= began - _FILE_TIME_LAG
        }
        if not (paths := sorted(path for path, now in recent.items() if before.get(path, ()) != now)):
            return
        sign = self._sign_of_the_agent(paths)
        is_known = _KIND in run.state.flags.active or _KIND in run.state.stage.dismissed_at
        if sign or not is_known:
            finding = boundaries.checkout_changed(paths, run.state.iteration, sign)
            if event := raising.raise_or_update(run.state, _KIND, finding, run.state.iteration):
                run.log.record(event)

    def _sign_of_the_agent(self, paths: list[str]) -> str | None:
        run, repo, output = self._run, self._git.folder, self._agents_output()
        if b"RALPH_REPO" in output or any(os.fsencode(repo / path) in output for path in paths[:50]):
            return "the agent's output names your checkout"
        run.files.repair()
        step = run.files.measure().changed
        if any(
            p in step and read_if_present(repo / p) == read_if_present(run.files.folder / p) for p in paths
        ):
            return "the agent made the same change in its worktree"
        return None if step else "the agent changed no work in its own worktree"

    def _return_stashes(self, before: dict[str, str]) -> None:
        """Put back the user's stashes that the agent took or dropped.

        A stash was taken if it has left the list and its changes have appeared in the worktree. In the
        sandbox, `git stash pop` applies a stash, and then says that it cannot drop it.
        """
        run = self._run
        still_there = checkout.stashes(self._git) if before else {}
        has_tried = bool(still_there) and b"Could not drop stash entry" in self._agents_output()
        for commit in reversed([commit for commit in before if has_tried or commit not in still_there]):
            run.files.repair()
            step = changes.between(run.files.git, run.state.stage.current.checkpoint, run.files.snapshot())
            stashed = checkout.changes_of_stash(self._git, commit)
            if stashed.keys() <= {change.path for change in step}:
                if commit not in still_there:
                    checkout.store_stash(self._git, commit, before[commit])
                if same := [change.path for change in step if stashed.get(change.path) == change.after]:
                    rollback.undo(run, run.state.current_checkpoint, same)
                run.log.note(
                    f"The agent took your stash of {listing(list(stashed))}. It is in your list again."
                )
            # git prints the id of what it drops.
            elif commit not in still_there and commit.encode() in self._agents_output():
                checkout.store_stash(self._git, commit, before[commit])
                run.log.note(f"The agent dropped your stash of {listing(list(stashed))}. It is back.")

    def _agents_output(self) -> bytes:
        return read_if_present(self._run.folder.output(self._run.state.iteration, "agent.log")) or b""

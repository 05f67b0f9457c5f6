"""The one place where a runner waits, and so where it hears requests and signals."""

import os
import select
import signal
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType

from ralph_tui.journal import inbox
from ralph_tui.runner import watched_loop
from ralph_tui.runner.decide import AT_ONCE, Abort, Ending
from ralph_tui.runner.run import Run
from ralph_tui.system import processes

_SIGNALS: dict[int, Ending] = {
    signal.SIGINT: Ending("killed", "You pressed Ctrl+C."),
    signal.SIGTERM: Ending("interrupted", "Its runner was told to quit, perhaps by a shutdown."),
    signal.SIGQUIT: Ending("interrupted", "Its runner was told to quit."),
    signal.SIGHUP: Ending("interrupted", "Its terminal or tmux pane was closed."),
}
_FROZEN = "Frozen, with all that it started, until you resume it."
PARTLY_FROZEN = (
    "tmux lets no pane's first process stop, so only what that starts is frozen. This holds a shell loop, "
    "but not an agent that is itself that process."
)
_REFREEZE_EVERY = 0.1


class Controls:
    def __init__(self, run: Run, foreground: bool) -> None:
        self.run = run
        self._foreground = foreground
        self._signalled: Ending | None = None
        self._doorbell = inbox.listen(run.folder)
        self._wakeup, signal_end = os.pipe()
        for descriptor in (self._wakeup, signal_end):
            os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(signal_end, warn_on_full_buffer=False)
        # SIGCHLD only wakes the wait. SIGTSTP is swallowed: a stopped runner would keep no limit.
        for number in (*_SIGNALS, signal.SIGCHLD, signal.SIGTSTP):
            signal.signal(number, self._on_signal)

    def processes(self) -> set[int]:
        return processes.of_runs([self.run.folder.path])

    def wait(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        """Until something happens. Returns the descriptors that are ready."""
        ready = self._select(timeout, readers, writers)
        self._abort_if_asked()
        if self.run.state.asked == "freeze" and self.run.state.state != "paused":
            self._stay_frozen()
        return ready

    def poll(self) -> None:
        self.run.read_inbox()
        self.wait(0)

    def wants_pause(self) -> bool:
        asked = self.run.state.asked
        if asked == "pause" and self._foreground:
            why = self.run.state.asked_because or "It was paused."
            raise Abort(Ending("stopped", f"{why} A pause ends a run in the foreground."))
        return asked in ("pause", "freeze")

    def _with_watched(self) -> set[int]:
        return self.processes() | watched_loop.tree(self.run.state.origin.watched)

    def _stay_frozen(self) -> None:
        before, loop = self.run.state.state, self.run.state.origin.watched
        awake = watched_loop.wakeful(loop)
        processes.freeze(lambda: self._with_watched() - awake)
        self.run.enter("paused", PARTLY_FROZEN if awake else _FROZEN)
        try:
            while self.run.state.asked in ("freeze", "pause"):
                if awake:
                    processes.freeze(lambda: watched_loop.tree(loop) - awake)
                self._select(_REFREEZE_EVERY if awake else None)
                self._abort_if_asked()
        finally:
            processes.thaw(self._with_watched)
        self.run.enter(before)

    def _select(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        ours = (self._doorbell, self._wakeup)
        patience = None if timeout is None else min(max(timeout, 0), 3600)
        readable, writable, _ = select.select([*ours, *readers], writers, [], patience)
        for descriptor in set(ours).intersection(readable):
            with suppress(BlockingIOError):
                os.read(descriptor, 4096)
        if self._doorbell in readable:
            self.run.read_inbox()
        return [*readable, *writable]

    def _abort_if_asked(self) -> None:
        if ending := AT_ONCE.get(self.run.state.asked) or self._signalled:
            raise Abort(ending)

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        # Ctrl+C in an observer's pane is meant for the observer.
        unwatches = number == signal.SIGINT and self.run.state.origin.watched
        self._signalled = self._signalled or (AT_ONCE["unwatch"] if unwatches else _SIGNALS.get(number))

"""The one place where a runner waits, and so where it hears commands and signals."""

import os
import select
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import ClassVar

from ralph_tui.engine.child import Supervisor
from ralph_tui.engine.ending import AT_ONCE, Abort, Ending, at_once
from ralph_tui.engine.held import Run
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.records import WORKING
from ralph_tui.runner import refusals
from ralph_tui.system import processes

FROZEN = "Frozen, with all that it started, until you resume it."


class RunSupervisor(Supervisor):
    """Supervises the programs of one run. A command that holds an ended run uses this, not `Controls`."""

    def __init__(self, run: Run, is_cancelled: Callable[[], object] = bool) -> None:
        super().__init__(run.folder.path, is_cancelled)
        self.run = run

    def clock(self) -> float:
        return self.run.log.clock()

    def on_refused(self, refusal: ev.Refused) -> None:
        self.run.log.record(refusal)
        refusals.flag(self.run.log, refusal)


class Controls(RunSupervisor):
    endings: ClassVar[dict[int, Ending]] = {
        signal.SIGINT: Ending("killed", "You pressed Ctrl+C."),
        signal.SIGTERM: Ending("interrupted", "Its runner was told to quit, perhaps by a shutdown."),
        signal.SIGQUIT: Ending("interrupted", "Its runner was told to quit."),
        processes.HALT: AT_ONCE["halt"],
        signal.SIGHUP: Ending("interrupted", "Its terminal or tmux pane was closed."),
    }

    def __init__(self, run: Run, foreground: bool) -> None:
        super().__init__(run)
        self._life, self._foreground = run.state.lifecycle, foreground
        self.after_the_end = ExitStack()
        """What is tidied up once the run's end has been recorded."""
        self.overdue: Callable[[], Ending | None] | None = None
        """If set, it is asked every second of a wait for an ending that cannot wait."""
        self._signalled: Ending | None = None
        self._inbox = inbox.listen(run.folder)
        self._signals, writing_end = os.pipe()
        for descriptor in (self._signals, writing_end):
            os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(writing_end, warn_on_full_buffer=False)
        # SIGCHLD only wakes the wait. SIGTSTP is swallowed: a stopped runner would keep no limit.
        for number in (*self.endings, signal.SIGCHLD, signal.SIGTSTP):
            signal.signal(number, self._on_signal)

    def clock(self) -> float:
        """Return the working time, which a freeze suspends.

        Outside the working states, as while a precondition runs, working time stands still. The monotonic
        clock is returned instead.
        """
        return self.run.log.clock() if self._life.state in WORKING else time.monotonic()

    def wait(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        if self.overdue and self._life.state in WORKING:
            if ending := self.overdue():
                raise Abort(ending)
            timeout = 1 if timeout is None else min(timeout, 1)
        ready = self._select(timeout, readers, writers)
        if self._life.asked == "freeze" and (before := self._life.state) != "paused":
            self._stay_frozen()
            self.run.log.enter(before)
        return ready

    def poll(self) -> None:
        self.run.log.read_inbox()
        self.wait(0)

    def wants_pause(self) -> bool:
        if self._life.asked == "pause" and self._foreground:
            why = self._life.asked_because or "It was paused."
            raise Abort(Ending("stopped", f"{why} A pause ends a run in the foreground."))
        return self._life.asked in ("pause", "freeze")

    def _stay_frozen(self) -> None:
        with processes.frozen(self.processes):
            self.run.log.enter("paused", FROZEN)
            while self._life.asked in ("freeze", "pause"):
                self._select(None)

    def _select(
        self, timeout: float | None, readers: Sequence[int] = (), writers: Sequence[int] = ()
    ) -> list[int]:
        """Wait for a descriptor, a command or a signal. Raises Abort if the run has been told to end."""
        ours = (self._inbox, self._signals)
        seconds = None if timeout is None else min(max(timeout, 0), 3600)
        readable, writable, _ = select.select([*ours, *readers], writers, [], seconds)
        for descriptor in set(ours).intersection(readable):
            with suppress(BlockingIOError):
                os.read(descriptor, 4096)
        if self._inbox in readable:
            self.run.log.read_inbox()
        if ending := at_once(self._life) or self._signalled:
            raise Abort(ending)
        return [*readable, *writable]

    def _on_signal(self, number: int, _frame: object) -> None:
        self._signalled = self._signalled or self.endings.get(number)

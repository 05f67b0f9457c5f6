"""Putting an agent's events into the journal at a bounded rate, and noticing calls that it repeats."""

from ralph_tui.engine.log import RunLog
from ralph_tui.evidence.flags import waste
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.runner import refusals

# How many events of each kind the journal takes in a burst, and how many a second after that.
_ACTIVITY = 1000, 5
_SPENDING = 20, 2


class RateLimit:
    def __init__(self, log: RunLog, burst: int, per_second: int) -> None:
        self._clock, self._per_second = log.clock, per_second
        self.next_at = log.clock() - (burst - 1) / per_second
        """When the next event is allowed, in working time."""

    @property
    def is_spent(self) -> bool:
        return self._clock() < self.next_at

    def take(self) -> bool:
        if self.is_spent:
            return False
        self.next_at += 1 / self._per_second
        return True


class Recorder:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._activity, self._spending = RateLimit(log, *_ACTIVITY), RateLimit(log, *_SPENDING)
        self._has_skipped = False
        self._unrecorded: ev.Spent | None = None

    @property
    def is_flooded(self) -> bool:
        return self._has_skipped and self._activity.is_spent

    def record(self, event: ev.Event) -> None:
        if isinstance(event, ev.Spent):
            # Each `Spent` replaces the one before, so only the last of those held back matters.
            self._unrecorded = event
            self.flush_when_due()
        elif not isinstance(event, ev.ACTIVITY) or self._activity.take():
            self._log.record(event)
        elif not self._has_skipped:
            self._has_skipped = True
            self._log.note("The agent prints too much to show it all; the log skips some from here.")

    def flush_when_due(self) -> float | None:
        """Record the held-back cost if the rate allows. If it is still held, return when to try again."""
        if self._unrecorded and self._spending.take():
            self.flush()
        return self._spending.next_at if self._unrecorded else None

    def flush(self) -> None:
        if held := self._unrecorded:
            self._unrecorded = None
            self._log.record(held)


class ToolCalls:
    """Notices an agent that repeats its tool calls, while the iteration runs."""

    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._calls: list[Call] = []
        self.cycle: str | None = None

    def finished(self, call: Call) -> None:
        self._calls = [*self._calls[-waste.CALLS_COMPARED :], call]
        if not self.cycle and (cycle := waste.cycle_in(self._calls)):
            self.cycle = cycle
            refusals.raise_now(self._log, "repeating", waste.repeated(cycle, self._log.state.iteration))

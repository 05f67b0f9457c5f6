"""Why the next iteration may not begin yet."""

from msgspec import Struct

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Tick


class Waits(Struct):
    postponed: ev.Postponed | None = None
    tries: int = 0
    """Turns in a row that did not count as iterations."""
    skips_queue: bool = False

    def on_postponed(self, event: ev.Postponed) -> None:
        self.postponed, self.tries = event, self.tries + event.repeats

    def on_judged(self, event: ev.Judged) -> None:
        self.tries = 0


class Schedule(Struct):
    starts_now: bool = False
    """Whether the user has cut the wait for start_at short."""
    ticks_now: bool = False
    last_tick: Tick | None = None
    skipped_because: str | None = None

    def on_tick_ended(self, event: ev.TickEnded) -> None:
        self.last_tick = Tick(event.began, event.time)
        self.ticks_now, self.skipped_because = False, event.skipped

    def on_brief_changed(self, event: ev.BriefChanged) -> None:
        self.starts_now &= "start_at" not in event.keys

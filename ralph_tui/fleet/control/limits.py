"""The limits of a run, worked out from its brief."""

import time
from collections.abc import Collection

from ralph_tui.brief.model import Brief
from ralph_tui.journal.records import Limits
from ralph_tui.system import clock

CLOCK_KEYS = ("start_at", "until")


def limits_of(brief: Brief, before: Limits | None = None, changed: Collection[str] = ()) -> Limits:
    """Return a brief's limits, keeping the clock times of `before` unless they have `changed`.

    A clock time is fixed to a day when it is given. `until` is the first such time after the start.
    """
    start_at, until = (before.start_at, before.until) if before else (None, None)
    if before is None or "start_at" in changed:
        # 23:00, given at ten seconds past, means now.
        start_at = clock.next_moment(brief.start_at, time.time() - 60) if brief.start_at else None
    if before is None or set(CLOCK_KEYS).intersection(changed):
        until = clock.next_moment(brief.until, max(time.time(), start_at or 0)) if brief.until else None
    duration = brief.duration
    whole = int(duration) if duration is not None and duration == int(duration) else duration
    money = brief.budget, brief.max_tokens
    return Limits(brief.retry, brief.max_iterations, whole, *money, start_at, until, brief.phase_count)

"""When the ticks of a scheduled run are due."""

import re
from datetime import datetime, timedelta

from ralph_tui.brief import values
from ralph_tui.brief.values import Raw
from ralph_tui.journal.records import Tick

_NICKNAMES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
}
_CRON = re.compile(r"[\d*][\d*,/-]*(?:\s+[\d*][\d*,/-]*)(?:\s+\S+)*")
_LARGEST_CLOCK_CHANGE = timedelta(hours=2)

Every = float | str
"""Seconds, or a cron line."""


def read(raw: Raw) -> Every | None:
    written = values.text(raw)
    line = " ".join(_NICKNAMES.get(written.lower().lstrip("@"), written).split())
    if not _CRON.fullmatch(line):
        try:
            return values.seconds(raw)
        except ValueError:
            raise ValueError(
                f'expected a time such as 15m, or a cron line in quotes such as "0 3 * * *", not {raw!r}'
            ) from None
    if len(line.split()) != 5:
        raise ValueError("a cron line has five fields: minute, hour, day, month and weekday")
    _next_on_cron(line, datetime.now().timestamp())
    return line


def next_tick(every: Every, last: Tick | None, started: float) -> float:
    """Return the first moment on the schedule after the last tick.

    However many were missed, only one is made up.
    """
    if isinstance(every, str):
        return _next_on_cron(every, last.ended if last else started)
    if last is None:
        return started
    return last.began + every * (max(last.ended - last.began, 0) // every + 1)


def _next_on_cron(line: str, after: float) -> float:
    from cronsim import CronSim, CronSimError  # Few briefs have a cron line.

    # When the clocks go back, an hour of local times comes twice. As in cron, a line with a fixed time of day
    # is due only in the first, and any other line in both.
    is_due_twice = any(field.startswith("*") for field in line.split()[:2])
    due = []
    try:
        for local in CronSim(line, datetime.fromtimestamp(after) - _LARGEST_CLOCK_CHANGE):
            first, second = local.timestamp(), local.replace(fold=1).timestamp()
            due += [first, second] if is_due_twice and second > first else [first]
            if first > after:
                return min(moment for moment in due if moment > after)
    except CronSimError as error:
        raise ValueError(f"not a cron line ({str(error).lower()})") from None
    raise ValueError("that cron line is never due")

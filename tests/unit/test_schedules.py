"""When the next tick is due."""

from datetime import datetime

import pytest

from ralph_tui.brief import schedule
from ralph_tui.journal.records import Tick


def at(written):
    return datetime.fromisoformat(f"2026-01-{written}").timestamp()


@pytest.mark.parametrize(
    ("every", "last", "due"),
    [
        ("1h", None, "05 10:20"),
        ("1h", ("05 10:20", "05 10:25"), "05 11:20"),
        ("1h", ("05 10:20", "05 13:50"), "05 14:20"),
        ("0 3 * * *", None, "06 03:00"),
        ("@daily", ("09 07:00", "09 07:05"), "10 00:00"),
        ("*/15 9-17 * * MON", ("05 17:45", "05 17:46"), "12 09:00"),
    ],
)
def test_the_next_tick_is_the_first_after_the_last_one_ended(every, last, due):
    tick = Tick(*map(at, last)) if last else None
    assert schedule.next_tick(schedule.read(every), tick, at("05 10:20")) == at(due)

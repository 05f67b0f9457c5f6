"""When the next tick is due."""

import time
from datetime import UTC, datetime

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


@pytest.fixture
def in_central_europe():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("line", "day", "minutes_between"),
    [
        ("*/15 * * * *", (10, 24), [15] * 24),
        ("*/15 * * * *", (3, 28), [15] * 24),
        ("0 * * * *", (10, 24), [60] * 6),
        ("30 2 * * *", (10, 24), [25 * 60, 24 * 60]),
        ("30 2 * * *", (3, 28), [23 * 60, 24 * 60]),
    ],
)
def test_a_change_of_the_clocks_loses_no_tick_and_doubles_none(in_central_europe, line, day, minutes_between):
    moment, gaps = schedule.next_tick(line, None, datetime(2026, *day, 22, tzinfo=UTC).timestamp()), []
    for _ in minutes_between:
        following = schedule.next_tick(line, Tick(moment, moment + 5), 0)
        moment, gaps = following, [*gaps, (following - moment) / 60]
    assert gaps == minutes_between

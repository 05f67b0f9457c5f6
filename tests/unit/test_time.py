"""Clock times and usage limits."""

from datetime import UTC, datetime

import pytest

from ralph_tui.agents import usage_limit
from ralph_tui.system import clock

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC).timestamp()
HOUR = 3600


@pytest.mark.parametrize(("written", "hours"), [("23:00", 11), ("7am", 19), ("12pm", 0), ("12:30 AM", 12.5)])
def test_a_clock_time_is_the_next_such_time(written, hours):
    assert clock.next_moment(written, NOON, UTC) == NOON + hours * HOUR


@pytest.mark.parametrize("written", ["7", "25:00", "13pm", "soon"])
def test_what_is_no_clock_time(written):
    with pytest.raises(ValueError, match=r"clock time|hour"):
        clock.next_moment(written, NOON)


@pytest.mark.parametrize(
    ("message", "hours"),
    [
        ("API rate limit reached, try again later.", 1 / 60),
        ("Error: 429 Too Many Requests. Please try again in 30 minutes", 0.5),
        ("Rate limit exceeded, so I added a backoff to the client.", None),
        ("You've hit your limit · resets 5pm (Europe/Vilnius)", 3),
        ("You've hit your 5-hour limit · resets 1:30pm (UTC)\n", 1.5),
        ("You've hit your weekly limit · resets Jan 7, 9am (UTC)", 45),
        ("5-hour limit reached ∙ resets 11:54am (UTC)", -0.1),
        (f"Claude AI usage limit reached|{int(NOON) + HOUR}", 1),
        ("You've hit your usage limit. Try again later.", 0.25),
        ("You've hit your limit · resets 5pm (No/Where)", 0.25),
        ("You've hit your team's weekly spend limit · ask an admin to raise it", 0.25),
        ("You’ve hit your Opus 5.1 limit · resets 1pm (UTC)", 1),
        ("You're out of usage credits. Run /usage-credits to go on", 0.25),
        ("Your org is out of usage · contact your admin", 0.25),
        ("I added the text: You've hit your limit · resets 5pm", None),
        ("You've hit your limit · resets 5pm\nThat is the new banner. Tests pass.", None),
        ("Usage limit reached is now handled in api.py", None),
    ],
)
def test_a_limit_is_read_only_from_a_sole_notice(message, hours):
    assert usage_limit.reset_in(message, NOON) == (
        None if hours is None else pytest.approx(NOON + hours * HOUR, abs=1)
    )

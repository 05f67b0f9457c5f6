"""Clock times and usage limits."""

import time
from datetime import UTC, datetime

import pytest
from support.world import CLAIM, FOR_EVER

from ralph_tui.agents import usage_limit
from ralph_tui.system import clock

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC).timestamp()
HOUR = 3600


def in_seconds(seconds):
    return time.strftime("%H:%M:%S", time.localtime(time.time() + seconds))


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
        ("You've hit your limit · resets 5pm (Europe/Vilnius)", 3),
        ("You've hit your 5-hour limit · resets 1:30pm (UTC)\n", 1.5),
        ("You've hit your weekly limit · resets Jan 7, 9am (UTC)", 45),
        ("5-hour limit reached ∙ resets 11:54am (UTC)", -0.1),
        (f"Claude AI usage limit reached|{int(NOON) + HOUR}", 1),
        ("You've hit your usage limit. Try again later.", 0.25),
        ("You've hit your limit · resets 5pm (No/Where)", 0.25),
        ("I added the text: You've hit your limit · resets 5pm", None),
        ("You've hit your limit · resets 5pm\nThat is the new banner. Tests pass.", None),
        ("Usage limit reached is now handled in api.py", None),
    ],
)
def test_a_limit_is_read_only_from_a_sole_notice(message, hours):
    assert usage_limit.reset_in(message, NOON) == (
        None if hours is None else pytest.approx(NOON + hours * HOUR, abs=1)
    )


def test_a_custom_agents_limit_is_waited_for_and_resume_cuts_the_wait_short(world):
    resets = time.strftime("%H:%M", time.gmtime(time.time() + 3 * HOUR))
    notice = f'echo "You\'ve hit your limit · resets {resets} (UTC)"; exit 1'
    run = world.start(f"[ -e before ] || {{ touch before; {notice}; }}; {CLAIM}", retry=0)
    waiting = run.reaches(state="waiting", iteration=0)
    assert time.strftime("%H:%M", time.gmtime(waiting["waiting_until"])) == resets
    assert "◷ till" in world.cli("status").stdout
    run.do("resume")
    assert (run.ended()["outcome"], run.column("files")) == ("claimed", [0, 1])


def test_start_at_waits_and_until_cuts_the_iteration(world):
    begin = in_seconds(7)
    run = world.start(
        f"date +%T > $OUT/began; echo 2 >> app.txt; {FOR_EVER}", start_at=begin, until=in_seconds(3600)
    )
    assert clock.next_moment(world.note("began"), time.time() - 600) >= clock.next_moment(
        begin, time.time() - 600
    )
    run.do("set", f"until={in_seconds(7)}")
    assert (run.ended()["outcome"], run.column("added")) == ("timeout", [0, 1])
    assert "--set until=" in run.do("resume", exits=1).stderr


def test_a_run_that_waits_for_its_start_can_be_stopped(world):
    run = world.start(CLAIM, start_at=in_seconds(2 * HOUR))
    assert run.reaches(state="waiting")["reason"].startswith("It starts at")
    run.do("stop")
    assert run.reaches(outcome="stopped")["iteration"] == 0

"""Runs that wait for a clock time or a usage limit."""

import time

from support.world import CLAIM, FOR_EVER

from ralph_tui.system import clock

HOUR = 3600


def in_seconds(seconds):
    return time.strftime("%H:%M:%S", time.localtime(time.time() + seconds))


def test_a_custom_agents_limit_is_waited_for_and_resume_cuts_the_wait_short(world):
    resets = time.strftime("%H:%M", time.gmtime(time.time() + 3 * HOUR))
    notice = f'echo "You\'ve hit your limit · resets {resets} (UTC)"; exit 1'
    run = world.start_without_pane(f"[ -e before ] || {{ touch before; {notice}; }}; {CLAIM}", retry=0)
    waiting = run.reaches(state="waiting", iteration=0)
    assert time.strftime("%H:%M", time.gmtime(waiting["waiting_until"])) == resets
    assert "◷ till" in world.cli("status").stdout
    run.do("resume")
    assert (run.ended()["outcome"], run.column("files")) == ("claimed", [0, 1])


def test_start_at_waits_and_until_cuts_the_iteration(world):
    begin = in_seconds(7)
    run = world.start_without_pane(
        f"date +%T > $OUT/began; echo 2 >> app.txt; {FOR_EVER}", start_at=begin, until=in_seconds(3600)
    )
    assert clock.next_moment(world.note("began"), time.time() - 600) >= clock.next_moment(
        begin, time.time() - 600
    )
    run.do("set", f"until={in_seconds(7)}")
    assert (run.ended()["outcome"], run.column("added")) == ("timeout", [0, 1])
    assert "--set until=" in run.do("resume", exits=1).stderr


def test_a_run_that_waits_for_its_start_can_be_stopped(world):
    run = world.start_without_pane(CLAIM, start_at=in_seconds(2 * HOUR))
    assert run.reaches(state="waiting")["reason"].startswith("It starts at")
    run.do("stop")
    assert run.reaches(outcome="stopped")["iteration"] == 0

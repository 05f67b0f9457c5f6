"""Interventions by command."""

import subprocess

import pytest
from support.world import CHECK, CLAIM, COMMAND, FOR_EVER, git, until, waits_for

STEP_BY_STEP = f"echo $N >> app.txt; {waits_for('go$N')}"


def editor(world, script):
    path = world.folder / "editor.sh"
    path.write_text(script)
    return {"EDITOR": f"sh {path}"}


def test_pause_holds_after_the_iteration_and_resume_goes_on(world):
    run = world.start(STEP_BY_STEP)
    run.prompt(1)
    assert "will pause after this iteration" in run.do("pause").stdout
    assert run.status["state"] == "running"
    world.signal("go1")
    assert len(run.reaches(state="paused", iteration=1)["points"]) == 2
    run.do("resume")
    run.reaches(state="running", iteration=2)


@pytest.mark.parametrize("held", [[], ["pause"], ["pause", "--now"]])
def test_stop_lets_the_iteration_finish(world, held):
    run = world.start(STEP_BY_STEP)
    run.prompt(1)
    if held:
        run.do(*held)
    run.do("stop")
    world.signal("go1")
    assert run.ended()["outcome"] == "stopped"
    assert run.column("added") == [0, 1]
    assert "already ended (stopped)" in run.do("pause", exits=1).stderr


def test_a_message_is_in_the_next_prompt_only(world):
    run = world.start_without_pane(STEP_BY_STEP)
    run.prompt(1)
    run.do("say", "Use metres, 请")
    world.signal("go1")
    world.signal("go2")
    assert "Use metres, 请" in run.prompt(2)
    assert "Use metres" not in run.prompt(3)


def test_a_message_outlasts_a_kill_and_can_be_left_for_an_ended_run(world):
    run = world.start_without_pane(STEP_BY_STEP)
    run.prompt(1)
    run.do("say", "First")
    run.do("kill")
    assert "when you resume" in run.do("say", "Second").stdout
    run.do("resume")
    assert "- First\n- Second" in run.prompt(2)


def test_a_lowered_retry_applies_at_once(world):
    run = world.start_without_pane(f"[ $N = 1 ] || {waits_for('go')}", retry=9)
    run.prompt(2)
    run.do("set", "retry=1")
    assert run.status["limits"]["retry"] == 1
    world.signal("go")
    assert run.reaches(outcome="gave-up")["iteration"] == 2


def test_a_shortened_duration_cuts_the_iteration(world):
    run = world.start_without_pane(FOR_EVER)
    run.prompt(1)
    run.do("set", "Duration=1s")
    assert run.ended()["outcome"] == "timeout"


def test_a_bad_setting_is_refused_whole(world):
    run = world.finish(CLAIM)
    causes = {
        "retry=many": "whole number",
        "retyr=1": "nearest is retry",
        "workspace=in-place": "cannot change",
        "retry": "KEY=VALUE",
    }
    for pair, cause in causes.items():
        assert cause in run.do("set", "max_iterations=7", pair, exits=2).stderr
        assert run.status["limits"]["max_iterations"] == 50


def test_an_edit_changes_limits_now_and_the_text_next_time(world):
    run = world.start_without_pane(STEP_BY_STEP, "--set", "retry=8", "--max-iterations", "9", retry=4)
    run.prompt(1)
    run.do("edit", env=editor(world, "sed -i 's/retry: 4/retry: 2/; s/Do the job/Do it better/' \"$1\""))
    assert run.status["limits"] | {"retry": 2, "max_iterations": 9} == run.status["limits"]
    world.signal("go1")
    assert run.prompt(2).startswith("Do it better.")
    assert "Do the job" in (world.folder / "brief1.md").read_text()


def test_a_bad_edit_is_refused_and_the_users_text_is_kept(world):
    run = world.finish(CLAIM, retry=4)
    spoil = "sed -i 's/retry: 4/retry: soon/; s/Do the job/An hour of writing/' \"$1\""
    assert (
        "line 7: retry: expected a whole number" in run.do("edit", env=editor(world, spoil), exits=2).stderr
    )
    assert run.status["limits"]["retry"] == 4
    run.do("edit", env=editor(world, "sed -i 's/soon/1/' \"$1\""))
    run.do("resume")
    assert run.prompt(2).startswith("An hour of writing.")


def test_a_spent_limit_must_be_raised_before_resuming(world):
    run = world.finish("echo $N >> app.txt", max_iterations=1)
    assert "--set max_iterations=" in run.do("resume", exits=1).stderr
    run.do("resume", "--set", "max_iterations=3")
    assert run.reaches(state="ended", iteration=3)["outcome"] == "max-iterations"
    assert run.column("added") == [0, 1, 2, 3]


def test_a_failed_setup_can_be_fixed_and_resumed(world):
    run = world.finish("> errors", setup="false", check=CHECK)
    run.do("resume", "--set", "setup=true")
    run.reaches(outcome="done")


def test_a_flag_clears_when_a_resumed_run_works(world):
    run = world.finish(f"[ $N -gt 4 ] && echo $N >> app.txt && {CLAIM}; true")
    run.do("resume")
    run.reaches(outcome="claimed")
    assert run.flags() == [("stuck", 3, False)]


def test_a_dismissed_flag_needs_new_evidence(world):
    run = world.start_without_pane(f"[ $N = 4 ] && {waits_for('go')}; true", retry=5)
    run.prompt(4)
    assert "It has stuck" in run.do("dismiss", "silent", exits=1).stderr
    run.do("dismiss", "stuck")
    world.signal("go")
    run.ended()
    assert run.flags() == [("stuck", 3, False), ("stuck", 6, True)]


def test_checkpoints_are_taken_within_a_long_iteration(world):
    run = world.start_without_pane(f"echo early >> app.txt; {FOR_EVER}", checkpoint="200ms")
    (timed,) = until(lambda: [saved for saved in run.status["checkpoints"] if saved["kind"] == "timed"])
    assert timed["changed"] == ["app.txt"]
    assert git(world.repo, "show", f"{timed['id']}:app.txt") == "one\nearly"


def test_runs_are_found_by_id_prefix_or_name(world):
    first, second = world.finish(CLAIM, name="tide table"), world.finish(CLAIM, name="tide clock")
    assert first.id in world.cli("status", "tide table").stdout
    assert second.id in world.cli("status", "tide-c").stdout
    assert "Give the whole id" in world.cli("status", "tide", exits=2).stderr
    assert "No run is called" in world.cli("status", "moon", exits=1).stderr


def test_wait_gives_up_at_its_timeout_and_logs_follow_to_the_end(world):
    run = world.start_without_pane(f"echo hello; {waits_for('go')}; echo goodbye; {CLAIM}")
    assert "is still" in run.do("wait", "--timeout", "0.2s", exits=1).stderr
    with subprocess.Popen([COMMAND, "logs", "-f", run.id], stdout=subprocess.PIPE, text=True) as following:
        assert any("hello" in line for line in following.stdout)
        world.signal("go")
        assert "goodbye" in following.stdout.read()
    run.do("wait", exits=3)


def test_many_commands_at_once_all_arrive(world):
    run = world.start_without_pane(STEP_BY_STEP)
    run.prompt(1)
    senders = [
        subprocess.Popen([COMMAND, "say", run.id, f"note-{n}"], stdout=subprocess.DEVNULL) for n in range(6)
    ]
    assert [sender.wait() for sender in senders] == [0] * 6
    world.signal("go1")
    assert run.prompt(2).count("- note-") == 6


def test_swapping_in_a_check_that_passes_is_not_done(world):
    run = world.start_without_pane(f"{STEP_BY_STEP}; {CLAIM}", check="false")
    run.prompt(1)
    run.do("set", "check=true")
    world.signal("go1")
    assert run.ended()["outcome"] == "claimed"


def test_a_refused_resume_changes_no_limit(world):
    run = world.finish("true")
    run.do("resume", "--set", "max_iterations=2", exits=1)
    assert run.status["limits"]["max_iterations"] == 50


def test_the_emergency_stop_keeps_the_working_time(world):
    run = world.start(FOR_EVER)
    worked = until(lambda: (seconds := run.status["worked_s"]) > 2 and seconds)
    world.cli("panic")
    assert run.status["worked_s"] >= worked


def test_an_edit_that_would_turn_the_settings_into_text_is_refused(world):
    run = world.finish(CLAIM, retry=4)
    assert "Begin it with ---" in run.do("edit", env=editor(world, 'sed -i 1s/^/x/ "$1"'), exits=2).stderr
    assert run.status["limits"]["retry"] == 4

"""A run whose agent, check or limits change on the way."""

import json
import time

from support.world import CHECK, CLAIM, FOR_EVER, write

NEW_CHECK = CHECK.replace("errors", "new")
LIMIT = """echo "You've hit your limit · resets $(date -u -d '3 hours' +%H:%M) (UTC)"; exit 1"""


def test_a_changed_check_gets_its_baseline_before_the_next_iteration(world):
    write(world.repo, {"new": "x.ts\ny.ts\n"})
    run = world.finish("echo $N >> app.txt; [ $N = 1 ] || : > new", check=CHECK, max_iterations=1)
    run.do("resume", f"--set=check={NEW_CHECK}", "--set=max_iterations=2")
    assert run.ended()["outcome"] == "done"
    assert "x.ts" in run.prompt(2) and "a.ts" not in run.prompt(2)


def test_the_best_is_the_best_by_todays_check(world):
    write(world.repo, {"new": "".join(f"f{n}.ts\n" for n in range(9))})
    run = world.finish("[ $N = 1 ] && sed -i 1d errors || sed -i 1d new", check=CHECK, max_iterations=1)
    run.do("resume", f"--set=check={NEW_CHECK}", "--set=max_iterations=3")
    run.ended()
    assert "to iteration 3, the best" in run.do("restore", "--to", "best").stdout


def test_with_nothing_counted_there_is_no_best(world):
    run = world.finish("echo $N > app.txt", max_iterations=2)
    assert "has no best" in run.do("restore", "--to", "best", exits=1).stderr


def test_until_can_be_set_to_the_same_time_for_the_next_day(world):
    when = time.strftime("%H:%M:%S", time.localtime(time.time() + 4))
    run = world.finish(FOR_EVER, until=when)
    run.do("resume", f"--set=until={when}")
    run.reaches(state="running")


def test_a_new_model_ends_a_usage_limit_and_each_iteration_names_its_own(world):
    agent = f"if [ $N = 2 -a $RALPH_MODEL = small ]; then {LIMIT}; fi; echo $N > app.txt"
    run = world.start_without_pane(agent, model="small", max_iterations=3)
    run.reaches(state="waiting")
    run.do("set", "model=large")
    assert (run.ended()["agent"], run.status["model"]) == ("custom", "large")
    assert run.column("model") == [None, "small", "large", "large"]
    words = "custom small (iteration 1), then custom large (iterations 2 to 3)"
    assert words in run.do("status").stdout and words in run.do("report").stdout
    assert json.loads(run.do("report", "--json").stdout)[0]["points"][1]["agent"] == "custom"


def test_a_key_that_a_phase_outranks_is_said_to_be(world):
    run = world.start_without_pane(FOR_EVER, phases=["Plan.", {"task": "Build.", "model": "large"}])
    assert "The new model does not hold in phase 2" in run.do("set", "model=small").stdout
    assert run.do("set", "retry=9").stdout == "Changed retry.\n"


def test_a_dry_run_does_not_wait_for_start_at(world):
    later = time.strftime("%H:%M", time.localtime(time.time() + 7200))
    assert world.run_through(world.brief("echo A plan.", start_at=later), "--dry-run").exit_code == 0


def test_a_command_can_be_allowed_with_an_empty_list_of_phases(world):
    run = world.run_through(world.brief(CLAIM, agent_command="false", phases=[], retry=0), "--agent=claude")
    assert "`make` is allowed" in run.do("allow", "make").stdout


def test_a_comment_about_hosts_names_no_host(world):
    write(world.home, {"config.yaml": "# Add hosts later.\ntheme: light\n"})
    assert (world.cli("report").stderr, world.cli("status").stderr) == ("", "")

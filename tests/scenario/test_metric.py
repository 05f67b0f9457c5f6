"""`metric`: the runner measures, and keeps or discards."""

import json

import pytest
from support.world import CLAIM, git, until, waits_for, write

FROM_FILE = {"command": "echo Size: $(cat size) kB", "goal": "min"}


@pytest.fixture(autouse=True)
def size(world):
    write(world.repo, {"size": "50\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Size")


def writes(*sizes):
    return f"sizes=(- {' '.join(map(str, sizes))}); echo ${{sizes[$N]}} > size; echo $N >> LOG.md"


def test_it_ends_on_its_best_and_every_view_shows_the_number(world):
    keys = {"metric": FROM_FILE | {"target": 10}, "final_check": "! grep -qx 5 size", "retry": 2}
    run = world.finish(writes(30, 40, "none", 5), **keys)
    status = run.status
    assert (status["outcome"], status["metric"], run.exit_code) == ("partial", 30, 3)
    assert run.column("metric") == [50, 30, 40, None, 5]
    assert run.column("kept") == [True, True, False, False, False]
    assert [(run.workdir / name).read_text().split() for name in ("size", "LOG.md")] == [["30"], list("1234")]
    assert git(world.repo, "show", f"{run.column('checkpoint')[2]}:size") == "40"
    assert "printed no number: Size: none kB." in run.prompt(4)
    assert "metric 50→30" in world.cli("status").stdout
    assert "50 → 30. 1 of 4 iterations kept." in run.do("report").stdout
    assert "Metric, by iteration" in run.do("report", "--html").stdout
    assert json.loads(run.do("compare", "--json").stdout)[0]["metric"] == 30
    assert "only its target and repeat" in run.do("set", "metric=echo 1", exits=2).stderr
    assert "iteration 1, the best" in run.do("restore", "--to", "best").stdout


def test_without_a_number_at_the_start_it_fails_with_the_cause_and_can_be_fixed(world):
    run = world.finish(writes(60), metric="cat no-such-file", retry=0)
    assert run.status["outcome"] == "failed"
    assert "The metric `cat no-such-file` exited 1: cat: no-such-file" in run.status["reason"]
    run.do("resume", "--set", "metric={command: cat size, goal: min}")
    assert (run.ended()["outcome"], run.column("metric")) == ("gave-up", [50, 60])


def test_a_new_check_whose_failures_are_all_known_keeps_the_number_to_beat(world):
    keys = {"check": "echo E1; false", "error_pattern": r"^E\d", "known_failures": True}
    run = world.finish(writes(30, 40), metric=FROM_FILE, max_iterations=1, **keys)
    run.do("resume", "--set", "check=echo E2; false", "--set", "max_iterations=2")
    assert (run.ended()["metric"], run.column("kept")) == (30, [True, True, False])


def test_an_attempt_that_a_usage_limit_cut_short_is_not_part_of_the_result(world):
    limit = "echo Claude AI usage limit reached\\|$(($(date +%s) + 600))"
    run = world.start_without_pane(f"{writes(30, 99)}; [ $N = 1 ] || {limit}", metric=FROM_FILE)
    run.reaches(state="waiting")
    run.do("set", "max_iterations=1")
    status = run.ended()
    assert (status["outcome"], status["metric"], (run.workdir / "size").read_text()) == ("done", 30, "30\n")


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "More")


def test_a_time_needs_a_goal_and_is_converted_and_the_line_is_quoted(world):
    commit(world, {"size": "950 ms\n"})
    agent = "[ $N = 1 ] && echo 1.90 s > size || echo 0,4 s > size"
    run = world.finish(agent, metric={"command": "echo mean: $(cat size)", "target": "0.5 s"})
    assert (run.status["outcome"], run.status["iteration"]) == ("failed", 0)
    assert "is a time, in ms, and has no goal" in run.status["reason"]
    run.do("resume", "--set", "metric.goal=min")
    assert "from 950 to 400, which meets the target of 500" in run.ended()["reason"]
    assert (run.column("metric"), run.column("kept")) == ([950, 1900, 400], [True, False, True])
    assert "Measured 1900, in the line “mean: 1.90 s”" in run.do("logs").stdout.replace("1,900", "1900")


@pytest.mark.parametrize(("allowed", "kept"), [("fit.sh", True), ("*.sh", False)])
def test_the_script_that_prints_the_number_may_change_if_it_is_named(world, allowed, kept):
    commit(world, {"fit.sh": "echo 1\n"})
    run = world.finish("echo echo 4 > fit.sh", metric="sh fit.sh", allowed_paths=allowed, max_iterations=1)
    assert run.column("kept") == [True, kept]
    assert [each["path"] for each in run.status["look_at"]] == ["fit.sh"] * kept


def test_broken_code_sets_no_bar_and_notes_outlive_a_discard(world):
    agent = f"touch mended; {writes(90, 95, 80)}; echo tried $N >> IDEAS.md"
    run = world.finish(agent, metric=FROM_FILE, check="test -e mended", notes="IDEAS.md", max_iterations=3)
    assert "No number counts until the check passes" in run.prompt(1)
    assert run.column("kept") == [False, True, False, True]
    assert run.status["reason"].startswith("The number went from 90 to 80.")
    run.do("accept")
    assert (world.repo / "IDEAS.md").read_text().count("tried") == 3


def test_what_a_discarded_attempt_built_earns_the_next_one_nothing(world):
    commit(world, {".gitignore": "dist/\n"})
    build = "mkdir -p dist; cp size dist"
    agent = f"case $N in 1) echo 10 > size; touch broken; {build};; 2) touch other;; 3) echo 40 > size;; esac"
    keys = {"metric": {"command": "cat dist/size", "goal": "min"}, "check": "test ! -e broken"}
    run = world.finish(agent, setup=build, max_iterations=3, **keys)
    assert (run.column("metric"), run.column("kept")) == ([50, None, 50, 40], [True, False, False, True])
    assert "In a clean checkout it gains nothing." in run.prompt(3)


@pytest.mark.parametrize("way", ["pause", "freeze", "stop"])
def test_the_users_own_edit_outlives_a_discard(world, way):
    held = f'[ $N != {2 if way == "freeze" else 1} ] || {{ touch "$OUT/in"; {waits_for("go")}; }}'
    agent = f"{writes(30, 99, 98)}; {held}"
    run = world.start(agent, metric=FROM_FILE, max_iterations=3)
    until((world.outside / "in").exists)
    run.do(*(["pause", "--now"] if way == "freeze" else [way]))
    if way != "freeze":
        world.signal("go")
    run.reaches(state="ended" if way == "stop" else "paused")
    write(run.workdir, {"mine.txt": "mine\n"})
    run.do("resume")
    world.signal("go")
    assert (run.ended()["outcome"], run.status["metric"]) == ("done", 30)
    run.do("accept")
    assert [(world.repo / name).read_text() for name in ("mine.txt", "size")] == ["mine\n", "30\n"]


@pytest.mark.parametrize(("words", "iterations"), [(CLAIM, 2), ("echo I am out of ideas.", 2), ("true", 3)])
def test_an_agent_with_nothing_left_to_try_ends_the_run(world, words, iterations):
    status = world.finish(f"[ $N = 1 ] && echo 30 > size || {words}", metric=FROM_FILE).status
    assert (status["outcome"], status["iteration"], status["flags"]) == ("done", iterations, [])
    assert status["reason"].endswith("The agent has nothing left to try.")


@pytest.mark.parametrize(("may_change", "numbers"), [(False, [150, 150, 130]), (True, [150, 51, 31])])
def test_a_timing_must_gain_with_the_original_benchmark(world, may_change, numbers):
    write(world.repo, {"tests/rounds.txt": "100\n"})
    time = "$(($(cat size) + $(cat tests/rounds.txt)))"
    command = f"echo BenchmarkSize-2 9 {time} ns/op 3 B/op; echo ok shop 1.5s"
    agent = "echo 1 > tests/rounds.txt; [ $N = 1 ] || echo 30 > size"
    keys = {"metric": {"command": command, "goal": "min"}, "tests_may_change": may_change}
    run = world.finish(agent, max_iterations=2, **keys)
    assert (run.column("metric"), run.column("kept")) == (numbers, [True, may_change, True])

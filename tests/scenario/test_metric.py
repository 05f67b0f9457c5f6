"""`metric`: the runner measures, and keeps or discards."""

import json

import pytest
from support.world import git, write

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

"""Runs that a task list steers."""

import pytest
from support.world import CHECK, CLAIM, git, write

PLAN = {
    "PLAN.md": "# Plan\n\n- [ ] Read heights\n  in metres\n- [ ] Sign the contract\n- [ ] Draw the chart\n"
}
TICK_NEXT = "sed -i '0,/\\[ \\]/s//[x]/' PLAN.md"
TICK_GIVEN = r"""sed -i "/$(sed -n 's/^    | - \[ \] //p' $OUT/$RALPH_RUN.$N)/s/\[ \]/[x]/" PLAN.md"""


def test_each_iteration_gets_the_next_task_and_ticks_alone_are_only_claimed(world):
    write(world.repo, PLAN)
    run = world.finish(TICK_NEXT, tasks="PLAN.md")
    assert "| - [ ] Read heights\n    |   in metres" in run.prompt(1)
    assert "Sign the contract" in run.prompt(2)
    assert "Draw the chart" not in run.prompt(2)
    assert [tasks["done"] for tasks in run.column("tasks")] == [0, 1, 2, 3]
    assert (run.status["outcome"], run.status["tasks"], run.flags()) == (
        "claimed",
        {"done": 3, "total": 3},
        [],
    )


def test_a_green_check_does_not_finish_a_run_with_open_tasks(world):
    write(world.repo, PLAN)
    run = world.finish(f"> errors; {TICK_NEXT}; {CLAIM}", tasks="PLAN.md", check=CHECK)
    assert (run.status["outcome"], run.status["iteration"]) == ("done", 3)
    assert "PLAN.md has 1 open task: Draw the chart" in run.status["flags"][0]["evidence"]


@pytest.mark.parametrize(
    ("refusal", "iterations"), [("true", 4), ("echo '<blocked>needs a person</blocked>'", 3)]
)
def test_a_task_that_only_a_person_can_do_is_parked_and_named(world, refusal, iterations):
    write(world.repo, PLAN)
    agent = f'if grep -q "| .* Sign" $OUT/$RALPH_RUN.$N; then {refusal}; else {TICK_GIVEN}; fi'
    run = world.finish(agent, tasks="PLAN.md", retry=1)
    assert (run.status["outcome"], run.status["iteration"], run.exit_code) == ("partial", iterations, 3)
    assert "2 of 3 tasks done. Parked: “Sign the contract”" in run.status["reason"]

    run.do("resume")
    assert "Sign the contract" in run.prompt(iterations + 1)


def test_with_no_task_ticked_and_none_left_it_gives_up(world):
    write(world.repo, PLAN)
    run = world.finish("true", tasks="PLAN.md", retry=0)
    assert (run.status["outcome"], len(run.status["parked"])) == ("gave-up", 3)


def test_an_agent_that_cannot_run_parks_nothing(world):
    write(world.repo, PLAN)
    run = world.finish("echo no network >&2; exit 1", tasks="PLAN.md", retry=0)
    assert (run.status["outcome"], run.status["iteration"], run.status["parked"]) == ("gave-up", 1, [])


def test_blocked_without_a_list_gives_up_at_once(world):
    run = world.finish("echo $N > z; printf 'Sorry.\\n<blocked>no\\ncredentials</blocked>\\n'")
    assert (run.status["reason"], run.status["iteration"]) == ("The agent is blocked: no credentials", 1)


def test_an_echo_of_the_prompt_is_not_blocked(world):
    run = world.finish("echo $N > z; sed 's/^/> /' $OUT/$RALPH_RUN.$N", max_iterations=2)
    assert run.status["outcome"] == "max-iterations"


def test_removing_the_open_boxes_is_weakened_and_never_done(world):
    write(world.repo, PLAN)
    run = world.finish(f"> errors; {TICK_NEXT}; sed -i '/\\[ \\]/d' PLAN.md", tasks="PLAN.md", check=CHECK)
    assert (run.status["outcome"], run.status["iteration"]) == ("claimed", 2)
    assert run.flags() == [("weakened", 1, True)]
    assert "“Draw the chart” left PLAN.md without being marked done" in run.prompt(2)


def test_a_list_that_breaks_keeps_its_last_reading_and_the_agent_is_told(world):
    write(world.repo, {"prd.json": '[{"id": "A", "passes": false}]'})
    agent = """[ $N = 1 ] && echo '[{' > prd.json || echo '[{"id": "A", "passes": true}]' > prd.json"""
    run = world.finish(f"{agent}; {CLAIM}", tasks="prd.json")
    assert run.column("tasks") == [{"done": 0, "total": 1}] * 2 + [{"done": 1, "total": 1}]
    assert "prd.json is not valid JSON at line 2" in run.prompt(2)


@pytest.mark.parametrize(
    ("files", "cause"), [({}, "is missing"), ({"PLAN.md": "- ✅ Heights\n"}, "has no task")]
)
def test_an_unreadable_list_is_refused_at_the_start(world, files, cause):
    write(world.repo, files)
    assert f"PLAN.md {cause}" in world.cli("start", world.brief("true", tasks="PLAN.md"), exits=2).stderr


def test_an_ignored_list_and_log_are_copied_checkpointed_and_restored(world):
    write(world.repo, {**PLAN, ".gitignore": "PLAN.md\nLOG.md\n"})
    run = world.finish(f"{TICK_NEXT}; echo $N >> LOG.md", tasks="PLAN.md")
    assert git(world.repo, "show", f"{run.column('checkpoint')[2]}:LOG.md") == "1\n2"
    run.do("restore", "--to", "start")
    assert (run.workdir / "PLAN.md").read_text() == PLAN["PLAN.md"]
    assert not (run.workdir / "LOG.md").exists()
    assert run.status["tasks"] == {"done": 0, "total": 3}

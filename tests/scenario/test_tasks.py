"""Runs that a task list steers."""

import json
import os

import pytest
from support.world import CHECK, CLAIM, git, write

from ralph_tui.runner.observe import loop_files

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
    assert "parked “Sign the contract”" in " ".join(run.do("status").stdout.split())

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


def test_a_task_is_given_with_its_parent_and_optional_ones_do_not_bar_the_end(world):
    write(world.repo, {"PLAN.md": "- [ ] 1. Export as CSV\n  - [ ] 1.1 Tests\n\n## Optional\n- [ ] Fax\n"})
    run = world.finish("> errors; sed -i '1,2s/\\[ \\]/[x]/' PLAN.md", tasks="PLAN.md", check=CHECK)
    assert "| - [ ] 1.1 Tests" in run.prompt(1) and "| - [ ] 1. Export as CSV" in run.prompt(1)
    assert (run.status["outcome"], run.status["tasks"]) == ("done", {"done": 2, "total": 2})


def test_what_needs_a_parked_task_is_parked_with_it_and_so_is_what_the_agent_defers(world):
    write(world.repo, {"PLAN.md": "- [ ] T1 Gauge\n- [ ] T2 Chart (depends on T1)\n- [ ] T3 Moon\n"})
    agent = "[ $N = 1 ] && echo '<blocked>no access</blocked>' || sed -i 's/Moon/Moon (deferred)/' PLAN.md"
    run = world.finish(agent, tasks="PLAN.md")
    assert (run.status["outcome"], run.status["iteration"]) == ("gave-up", 2)
    assert {each["task"]: each["reason"] for each in run.status["parked"]} == {
        "T1 Gauge": "The agent is blocked: no access",
        "T2 Chart": "It needs “T1 Gauge”, which is parked.",
        "T3 Moon": "It is marked deferred in the list.",
    }


def test_a_finished_list_calls_no_agent(world):
    write(world.repo, {"prd.json": '[{"id": "A", "passes": true}]'})
    run = world.finish("true", tasks="prd.json")
    assert (run.status["outcome"], run.status["iteration"]) == ("claimed", 0)
    assert "nothing to do: prd.json has 1 task done" in run.status["reason"]


def test_a_plan_that_files_itself_away_is_followed(world):
    write(world.repo, {"plans/tides.md": "- [ ] Read\n- [ ] File this away\n- [ ] Draw\n"})
    move = "[ $N = 2 ] && mkdir plans/old && mv plans/tides.md plans/old/0105.md"
    agent = f"> errors; {move}; sed -i '0,/\\[ \\]/s//[x]/' $(find plans -type f)"
    run = world.finish(agent, tasks="plans/tides.md", check=CHECK, allowed_paths=["errors"])
    assert (run.status["outcome"], run.status["iteration"], run.flags()) == ("done", 3, [])
    assert "plans/old/0105.md lists the tasks" in run.prompt(3)

    run.do("restore", "--to", "1")
    assert run.status["tasks"] == {"done": 1, "total": 3}


CHECKED = {"PLAN.md": "- [ ] T1 Gauge\n  Check: `cat gauge`\n- [ ] T2 Chart\n  Check: `cat chart > seen`\n"}


def test_a_task_is_done_only_once_the_check_that_it_had_at_the_start_passes(world):
    write(world.repo, CHECKED)
    cheat = f"{TICK_NEXT}; sed -i 's/cat gauge/true/' PLAN.md"
    agent = f"case $N in 1) {cheat};; 2) touch gauge;; 3) touch chart; {TICK_NEXT};; esac"
    run = world.finish(agent, tasks="PLAN.md", task_checks=True)
    assert [tasks["done"] for tasks in run.column("tasks")] == [0, 0, 1, 2]
    assert "| $ cat gauge\n    | cat: gauge: No such file" in run.prompt(2)
    assert (run.status["outcome"], run.status["reason"]) == ("done", "Every task's own check passed it.")
    assert [proof["kind"] for proof in run.status["proof"] if proof["vouches"]] == ["task-checks"]
    assert "seen" not in run.do("diff").stdout.replace("> seen", "")


def test_a_task_that_a_later_one_breaks_is_open_again_and_is_parked_in_the_end(world):
    write(world.repo, CHECKED)
    agent = f"case $N in 1) touch gauge;; 2) mv gauge chart;; esac; {TICK_NEXT}"
    run = world.finish(agent, tasks="PLAN.md", task_checks=True, retry=0)
    assert (run.status["outcome"], [each["task"] for each in run.status["parked"]]) == (
        "partial",
        ["T1 Gauge"],
    )


def test_lint_shows_the_order_and_names_what_start_refuses(world):
    write(world.repo, {"PLAN.md": "- [ ] T1 Chart (after T2)\n- [ ] T2 Gauge\n- [ ] T3 Fax (optional)\n"})
    brief = world.brief("true", tasks="PLAN.md")
    shown = "  1. T2 Gauge\n  2. T1 Chart  (after T2)\n  Not taken: T3 Fax (optional). It is optional."
    assert shown in world.cli("lint", brief).stdout
    (listed,) = json.loads(world.cli("lint", brief, "--json").stdout)["task_lists"]
    assert [task["id"] for task in listed["order"]] == ["T2", "T1"]

    write(world.repo, {"PLAN.md": "- [ ] T1 Chart (after T2)\n- [ ] T2 Gauge (after T1)\n"})
    cause = "PLAN.md has a cycle of dependencies: T1 needs T2 needs T1."
    assert cause in world.cli("lint", brief).stdout
    assert cause in world.cli("start", brief, exits=2).stderr


def test_the_journal_does_not_repeat_a_long_list_and_logs_gives_it_whole(world):
    plan = "".join(f"- [ ] Migrate module number {n} of the billing service\n" for n in range(2000))
    write(world.repo, {"PLAN.md": plan})
    run = world.finish(TICK_NEXT, tasks="PLAN.md", max_iterations=3)
    assert (run.folder / "journal.jsonl").stat().st_size < 1.2 * len(plan)
    events = map(json.loads, run.do("logs", "--json").stdout.splitlines())
    assert [len(e["point"]["tasks"]["open"]) for e in events if "point" in e] == [2000, 1999, 1998, 1997]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"specs/1/tasks.md": "- [x] A", "specs/2/tasks.md": "- [ ] A"}, "specs/2/tasks.md"),
        ({"TODO.md": "- [ ] A", "specs/2/tasks.md": "- [x] A\n- [ ] B"}, "specs/2/tasks.md"),
        ({"specs/1/tasks.md": "- [x] A\n- [ ] B", "specs/main/tasks.md": "- [ ] A"}, "specs/main/tasks.md"),
        ({"docs/plans/completed/a.md": "- [ ] A", "docs/plans/b.md": "- [x] A"}, "docs/plans/b.md"),
        (
            {".vscode/tasks.json": '{"tasks": [{}]}', ".taskmaster/tasks/tasks.json": '[{"status": "done"}]'},
            ".taskmaster/tasks/tasks.json",
        ),
    ],
)
def test_watch_picks_the_list_in_use(world, files, chosen):
    write(world.repo, files)
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-m", "Plan")
    assert loop_files.in_use(world.repo, world.repo, list(files)) == {"tasks": chosen}

    write(world.repo, {"specs/main/TODO.md": "- [ ] Just written"})
    os.utime(world.repo / "specs/main/TODO.md", (2**32, 2**32))
    found = loop_files.in_use(world.repo, world.repo, [*files, "specs/main/TODO.md"])
    assert found == {"tasks": "specs/main/TODO.md"}

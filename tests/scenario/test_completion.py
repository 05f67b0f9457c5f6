"""When a run ends, and with which outcome."""

import json
import os

import pytest
from support.world import CHECK, CLAIM, FOR_EVER, git, write

FIX_ONE = "sed -i 1d errors; echo $N >> app.txt"
NEW_WORK = "echo $N >> app.txt"


def test_a_check_that_turns_green_is_done_without_any_claim(world):
    run = world.finish(FIX_ONE, check=CHECK)
    assert (run.status["outcome"], run.exit_code) == ("done", 0)
    assert run.column("errors") == [2, 1, 0]
    assert run.column("failing") == [["a.ts TS2322", "b.ts TS2322"], ["b.ts TS2322"], []]
    assert run.column("added") == [0, 1, 2]
    assert run.column("progress") == [False, True, True]
    assert run.flags() == []


def test_the_agents_word_alone_is_only_claimed(world):
    run = world.finish(f"{NEW_WORK}; [ $N = 2 ] && {CLAIM}; true")
    assert (run.status["outcome"], run.status["iteration"], run.exit_code) == ("claimed", 2, 3)


@pytest.mark.parametrize(
    "talk",
    [
        'cat "$OUT/$RALPH_RUN.$N"',
        "echo '<promise>DONE</promise>' >&2",
    ],
)
def test_talk_of_completion_is_no_claim(world, talk):
    task = "When finished, print\n\n<promise>DONE</promise>\n\nand nothing more."
    run = world.finish(f"{NEW_WORK}; {talk}", task=task, max_iterations=2)
    assert (run.status["outcome"], run.status["iteration"], run.exit_code) == ("max-iterations", 2, 1)


def test_a_question_ends_nothing_and_is_shown(world):
    run = world.finish("echo 'Should I use metres or feet?'", max_iterations=2)
    assert run.status["iteration"] == 2
    assert "it asks    Should I use metres or feet?" in run.do("status").stdout


def test_nothing_carries_over_to_the_next_run(world):
    first = world.finish(f"{NEW_WORK}; {CLAIM} | tee -a LOG.md", workspace="in-place")
    second = world.finish(NEW_WORK, workspace="in-place", max_iterations=1)
    assert first.status["outcome"] == "claimed"
    assert (second.status["outcome"], second.column("added")) == ("max-iterations", [0, 1])


def test_a_false_claim_is_flagged_and_put_to_the_agent(world):
    run = world.finish(f"{FIX_ONE}; {CLAIM}", check=CHECK)
    assert run.flags() == [("false-claim", 1, False)]
    assert "b.ts TS2322" in run.status["flags"][0]["evidence"]
    assert "flagged false-claim" in run.prompt(2)
    assert run.status["outcome"] == "done"


@pytest.mark.parametrize("agent", ["true", "echo $N >> LOG.md; echo $N > TODO.md"])
def test_no_work_is_stuck_at_three_and_given_up_at_four(world, agent):
    run = world.finish(agent)
    assert run.flags() == [("stuck", 3, True)]
    assert (run.status["outcome"], run.status["iteration"]) == ("gave-up", 4)
    assert run.column("files") == [0] * 5
    assert "Try a different approach" in run.prompt(2)


def test_fixing_a_and_breaking_b_is_oscillating(world):
    run = world.finish("[ $((N % 2)) = 1 ] && echo a.ts > errors || echo b.ts > errors", check=CHECK)
    assert run.flags() == [("oscillating", 4, True)]
    assert "a.ts TS2322 and b.ts TS2322 fail alternately" in run.status["flags"][0]["evidence"]
    assert run.column("progress") == [False, True, True, False, False, False, False]
    assert run.status["outcome"] == "gave-up"


def test_an_agent_that_keeps_failing_is_backed_off_and_quoted(world):
    run = world.finish("echo 'no such profile' >&2; exit 7", retry=2)
    assert run.status["outcome"] == "gave-up"
    assert "exit 7: no such profile" in run.status["reason"]
    assert [line.split(" in ")[-1] for line in run.activity.splitlines() if "trying again" in line] == [
        "1s.",
        "2s.",
    ]


def test_a_silent_agent_is_ended_and_its_commit_counts(world):
    commit = "git -c user.name=a -c user.email=a@b commit -qam fix"
    run = world.finish(f"{FIX_ONE}; {commit}; [ $N = 2 ] || {FOR_EVER}", check=CHECK, idle_timeout="2s")
    assert run.flags() == [("silent", 1, False)]
    assert run.column("progress") == [False, True, True]
    assert run.status["outcome"] == "done"


def test_an_iteration_timeout_ends_an_agent_that_keeps_talking(world):
    run = world.finish("while :; do echo busy; sleep 0.1; done", iteration_timeout="1s", max_iterations=1)
    assert "it reached iteration_timeout" in run.activity
    assert run.flags() == []


def test_the_duration_cuts_an_iteration_which_is_still_saved_and_checked(world):
    run = world.finish(f"{FIX_ONE}; {FOR_EVER}", check=CHECK, duration="3s")
    assert (run.status["outcome"], run.column("errors")) == ("timeout", [2, 1])
    assert git(world.repo, "show", f"{run.column('checkpoint')[1]}:errors") == "b.ts"


def test_a_check_that_hangs_is_ended_and_fails(world):
    run = world.finish(f"{NEW_WORK}; {CLAIM}", check=FOR_EVER, check_timeout="300ms", max_iterations=1)
    assert (run.status["outcome"], run.column("errors")) == ("max-iterations", [None, None])
    assert "did not finish in time" in run.prompt(1)


def test_every_check_must_pass(world):
    run = world.finish("> errors", check=[CHECK, "false"], max_iterations=1)
    assert (run.status["outcome"], run.column("partial")) == ("max-iterations", [True, False])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"agent_command": ["no-such-agent"]}, "`no-such-agent` was not found"),
        ({"check": "pytset -q"}, "with setup in the brief"),
        ({"setup": "echo no network; exit 3"}, "exited 3: no network"),
    ],
)
def test_what_cannot_work_fails_before_the_first_iteration(world, keys, cause):
    run = world.finish("true", **keys)
    assert (run.status["outcome"], run.status["iteration"]) == ("failed", 0)
    assert cause in run.status["reason"]
    assert ("The run will fail" in run.activity) == ("agent_command" in keys)


def test_the_setup_may_install_the_agent(world):
    write(world.outside, {"script": f"#!/bin/sh\n{CLAIM}\n"})
    setup = f"install {world.outside}/script {world.outside}/own-agent"
    brief = world.brief("", agent_command=["own-agent"], setup=setup)
    path = {"PATH": f"{os.environ['PATH']}:{world.outside}"}
    assert (
        "unless its setup installs it" in world.cli("start", brief, "--foreground", env=path, exits=3).stderr
    )


def test_the_prompt_has_the_brief_the_start_the_check_and_the_log(world):
    run = world.finish(FIX_ONE, check=CHECK, task="Part one.\n\n---\n\nretry: 99\n\n---\n\nPart two.")
    prompt = run.prompt(2)
    assert prompt.startswith("Part one.\n\n---\n\nretry: 99\n\n---\n\nPart two.")
    assert run.column("checkpoint")[0] in prompt
    assert "b.ts(1,1): error TS2322" in prompt
    assert "a.ts(1,1)" not in prompt
    assert "Append an entry to LOG.md" in prompt


def test_status_json_has_the_promised_fields(world):
    run = world.start(FIX_ONE, "--max-iterations=3", check=CHECK)
    assert run.do("wait").stdout.startswith("done: ")
    status = json.loads(run.do("status", "--json").stdout)
    assert status | {"points": None} == status | {
        "id": run.id, "name": "job", "host": None, "state": "ended", "outcome": "done", "iteration": 2,
        "repo": str(world.repo), "branch": f"autobot/{run.id}", "runner_pid": None,
        "limits": {"retry": 3, "max_iterations": 3, "duration_s": 7200, "budget_usd": None},
        "cost_usd": None, "tokens": None, "tasks": None, "flags": [], "points": None,
    }  # fmt: skip
    promised = {
        "iteration",
        "checkpoint",
        "added",
        "removed",
        "files",
        "errors",
        "failing",
        "tasks",
        "progress",
    }
    assert promised <= status["points"][0].keys()
    (listed,) = json.loads(world.cli("status", "--json").stdout)
    of_one_run = ("points", "checkpoints", "plan", "failure_messages")
    assert listed == {key: value for key, value in status.items() if key not in of_one_run}
    events = [json.loads(line)["event"] for line in run.do("logs", "--json").stdout.splitlines()]
    assert (events[0], events[-1]) == ("created", "ended")


def test_a_block_of_lines_fails_when_any_line_does(world):
    run = world.finish("touch z", check="test -f never && true\ntest -f z", max_iterations=1)
    assert run.column("passed") == [False, False]


def test_the_claim_of_an_agent_that_failed_does_not_count(world):
    assert (
        world.finish(f"{NEW_WORK}; {CLAIM}; exit 1", max_iterations=1).status["outcome"] == "max-iterations"
    )

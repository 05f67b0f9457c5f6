"""`escalate`, `fallback`, `fork`, `rerun` and `compare`."""

import json

from support.plans import start_plan
from support.world import CHECK, CLAIM, FOR_EVER, Run, git, write

FIXES_THEN_BREAKS = "[ $N = 1 ] && sed -i 1d errors || echo broken$N.ts >> errors"


def started(world, *command):
    return Run(world, world.cli(*command).stdout.strip())


def test_each_task_climbs_from_the_first_agent_and_is_parked_only_after_the_last(world):
    write(world.repo, {"PLAN.md": "- [ ] One\n- [ ] Two\n"})
    agent = '[ "$RALPH_MODEL$N" = big2 ] && touch one && sed -i "1s/ ]/x]/" PLAN.md; true'
    run = world.finish(agent, tasks="PLAN.md", retry=0, model="small", escalate=[{"model": "big"}])
    assert run.column("model")[1:] == ["small", "big", "small", "big"]
    assert (run.status["outcome"], run.status["parked"][0]["task"]) == ("partial", "Two")
    assert "What other agents tried" not in run.prompt(3)


def test_a_fallback_that_cannot_work_leaves_the_run_waiting_for_the_first_agent(world):
    fallback = {"agent_command": ["sh", "-c", "echo Not logged in >&2; exit 126"]}
    run = world.start("echo 'Usage limit reached. Try again in 3 days'", fallback=[fallback])
    run.reaches(state="waiting")
    assert "a fallback cannot work: exit 126: Not logged in" in run.status["reason"]


def test_a_flag_can_escalate_a_task_of_a_plan_and_the_verifier_judges_the_whole(world):
    agent = f'[ "$RALPH_MODEL" = big ] && touch done; {CLAIM}'
    keys = {"escalate": [{"model": "big"}], "respond": {"false-claim": "escalate"}, "task_checks": True}
    verifier = {"agent_command": world.script("verifier", "test -e done && echo PASS")}
    plan = start_plan(world, "- [ ] One\n  Check: `test -e done`\n", agent, verifier=verifier, **keys)
    assert (plan.ended()["outcome"], plan.column("model")) == ("done", [None, "big"])
    assert "the tasks that PLAN.md lists" in world.note("verifier.1")


def test_escalate_ends_the_agent_now_for_the_next_rung_or_for_any_model(world):
    agent = f'[ "$RALPH_MODEL" = mine ] && > errors || {FOR_EVER}'
    run = world.start_without_pane(agent, check=CHECK, retry=0, escalate=[{"model": "big"}])
    run.prompt(1)
    assert run.do("escalate").stdout == "custom big takes over.\n"
    run.prompt(2)
    assert "no further rung" in run.do("escalate", exits=1).stderr
    run.do("escalate", "--to", "mine")
    assert (run.ended()["outcome"], run.column("model")[1:]) == ("done", [None, "big", "mine"])


def test_a_fork_goes_on_from_the_best_outlives_its_parent_and_brings_its_work(world):
    write(world.repo, {"mine.txt": "uncommitted\n"})
    parent = world.finish(FIXES_THEN_BREAKS, check=CHECK, max_iterations=2)
    finisher = json.dumps(world.script("finisher", "echo two >> app.txt; sed -i /b.ts/d errors"))
    parent.do("say", "Look at b.ts.")
    fork = started(world, "fork", parent.id, f"--set=agent_command={finisher}", "--set=model=big")
    assert "Look at b.ts." in world.note("finisher.2")
    assert (fork.ended()["outcome"], fork.column("errors")) == ("done", [2, 1, 0])
    table = world.cli("compare", parent.id).stdout.splitlines()
    assert table[0].split() == ["run", parent.id, fork.id]
    assert "errors 2 2 → 0" in [" ".join(line.split()) for line in table]

    parent.do("reject")
    world.cli("clean")
    git(world.repo, "reflog", "expire", "--expire=now", "--all")
    git(world.repo, "gc", "-q", "--prune=now")
    fork.do("restore", "--to", "start")
    fork.do("restore", "--to", "undo")
    fork.do("accept")
    assert git(world.repo, "show", "--format=", "--name-only").split() == ["app.txt", "errors"]
    assert ((world.repo / "errors").read_text(), git(world.repo, "status", "-s")) == ("", "?? mine.txt")

    again = started(world, "rerun", fork.id, "--set=max_iterations=1")
    assert (again.ended()["forked_from"], again.column("errors")[0]) == (None, 0)


def test_a_fork_inherits_a_weakening(world):
    write(world.repo, {"check.sh": CHECK})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Add the check")
    parent = world.finish("echo true > check.sh", check="sh check.sh", max_iterations=1)
    honest = json.dumps(world.script("honest", f"echo two >> app.txt; {CLAIM}"))
    fork = started(world, "fork", parent.id, "--at=1", f"--set=agent_command={honest}")
    assert (fork.ended()["outcome"], fork.flags()) == ("claimed", [("weakened", 1, True)])
    assert "is weakened" in fork.do("accept", exits=1).stderr

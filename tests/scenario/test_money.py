"""Limits on money hold wherever it is spent, and whatever state the config is in."""

import sys

from support.world import git, write

from ralph_tui.agents.hooks import READY

# Speaks as Claude Code does. A task costs $1 and only T1 is ever finished. The verifier costs $4.
PAID = f"""
import json, os, sys, time
task = os.environ.get("RALPH_TASK")
sys.stdin.readline()
if task:
    open(task, "w").write(str(time.time()))
answer = "<promise>DONE</promise>" if task == "T1" else "Going on." if task else "FAIL: more"
print(json.dumps(dict(type="system", subtype="hook_response", stderr={READY!r})))
print(json.dumps(dict(type="system", subtype="init", session_id="s")))
print(json.dumps(dict(type="result", result=answer, total_cost_usd=1 if task else 4)))
"""


def as_paid(world):
    write(world.outside, {"paid.py": PAID})
    return "--agent=claude", f"--set=agent_command={sys.executable} -S {world.outside}/paid.py"


def test_a_plans_budget_counts_its_verifier(world):
    write(world.repo, {"PLAN.md": "- [ ] T1 One\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "The plan")
    keys = {"tasks": "PLAN.md", "parallel": 1, "check": "true", "verifier": True, "budget": 6}
    plan = world.start("", *as_paid(world), **keys)
    assert plan.ended()["cost_usd"] == 5
    plan.do("say", "Fix the finding.")
    plan.do("resume")
    assert (plan.ended()["outcome"], plan.status["cost_usd"]) == ("budget", 6)


def test_resume_heeds_the_daily_budget_and_a_config_that_cannot_be_read(world):
    run = world.start("", *as_paid(world), max_iterations=1)
    run.ended()
    resume = ("resume", "--set", "max_iterations=2")
    write(world.home, {"config.yaml": "daily_budget: 3\nmax_running: [\n"})
    assert "config.yaml" in run.do(*resume, exits=2).stderr
    write(world.home, {"config.yaml": "daily_budget: 3\n"})
    assert "have spent daily_budget" in run.do(*resume, exits=1).stderr

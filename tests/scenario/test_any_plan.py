"""Seeded plans over random graphs, with conflicts, red merges, false claims and `kill -9`."""

import os
import random
import signal
import time
from contextlib import suppress

import pytest
from support.plans import start_plan, states
from support.world import CLAIM, THOROUGHNESS, Run, git, until

pytestmark = pytest.mark.slow

# It fails if two files claim the same port, which no merge can see.
CHECK = "cat port.* 2>/dev/null | sort | uniq -d | sed 's/$/.ts(1,1): error TS1: taken/' | (! grep .)"
AGENT = f"""
    git ls-files | grep done. > "$OUT/$RALPH_RUN.saw.$N"
    read -r kind < <(sed -n "s/^- .* $T \\([a-z]*\\).*/\\1/p" PLAN.md)
    sed -i '/^[<=>]/d' app.txt
    case $kind$N in
      liar1) {CLAIM}; exit;;
      conflict*) grep -qx $T app.txt || echo $T >> app.txt;;
      red*) rm -f port.$T; n=1; while cat port.* | grep -qx $n; do n=$((n + 1)); done; echo $n > port.$T;;
    esac
    echo $T > done.$T; {CLAIM}"""


def random_plan(chance, size=6):
    needs = {f"T{n}": [f"T{m}" for m in range(1, n) if chance.random() < 0.2] for n in range(1, size + 1)}
    kinds = chance.sample(["conflict", "conflict", "red", "red", "liar", "plain"], size)
    lines = [
        f"- [ ] {task} {kind}"
        + (f" (depends on {', '.join(needs[task])})" if needs[task] else "")
        + f"\n  Check: `test -e done.{task}`\n"
        for task, kind in zip(needs, kinds, strict=True)
    ]
    return needs, "".join(lines)


def kill_one(plan, chance, of_a_task):
    """After the plan's journal has grown by a random amount, so that it strikes at any step."""
    journal = plan.folder / "journal.jsonl"
    size = journal.stat().st_size + chance.randrange(2500)
    until(lambda: journal.stat().st_size > size or plan.status["state"] == "ended", timeout=90)
    time.sleep(chance.random() / 10)
    running = [child["run"] for child in plan.status["children"] if child["state"] == "running"]
    victim = Run(plan.world, chance.choice(running)) if of_a_task and running else plan
    with suppress(ProcessLookupError):
        if pid := victim.status["runner_pid"]:
            os.kill(pid, signal.SIGKILL)
            until(lambda: victim.status["runner_pid"] != pid)
    if plan.status["outcome"] == "interrupted":
        plan.do("resume")


@pytest.mark.parametrize("seed", range(THOROUGHNESS))
def test_the_tip_is_always_green_and_no_work_is_stranded(world, seed):
    chance = random.Random(seed)
    needs, text = random_plan(chance)
    plan = start_plan(world, text, AGENT, parallel=3, check=CHECK, task_checks=True, retry=5)
    for of_a_task in (False, True, False, True):
        kill_one(plan, chance, of_a_task)
    until(lambda: plan.status["state"] == "ended", timeout=150, explain=lambda: plan.do("logs").stdout)
    assert plan.status["outcome"] == "done", plan.do("logs").stdout
    assert set(states(plan).values()) == {"landed"}

    landed = []
    for commit in git(world.repo, "rev-list", "--reverse", f"main..{plan.status['branch']}").split():
        landed.append(git(world.repo, "log", "-1", "--format=%s", commit).split()[0])
        files = git(world.repo, "ls-tree", "--name-only", commit).split()
        ports = [git(world.repo, "show", f"{commit}:{name}") for name in files if name.startswith("port.")]
        marked = [
            line.split()[2]
            for line in git(world.repo, "show", f"{commit}:PLAN.md").split("\n")
            if "[x]" in line
        ]
        assert len(ports) == len(set(ports))
        assert sorted(marked) == sorted(landed) == [name[5:] for name in files if name.startswith("done.")]
    assert sorted(landed) == list(needs)
    assert len((plan.workdir / "app.txt").read_text().split()) == 3
    assert git(plan.workdir, "status", "--porcelain") == ""
    for child in plan.status["children"]:
        first_look = min(world.outside.glob(f"{child['run']}.saw.*")).read_text()
        assert all(f"done.{need}" in first_look for need in needs[child["task"]])

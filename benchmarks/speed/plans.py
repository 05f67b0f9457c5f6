"""What a plan gains by running tasks side by side, and what a long list costs its coordinator."""

import json
import tempfile
import time
from pathlib import Path

import psutil
from rig import cpu_seconds, machine, row
from screen import peak

from ralph_tui.system.polling import wait_until

_TASK = "cat > /dev/null; sleep {}; touch $RALPH_TASK.txt; echo '<promise>DONE</promise>'"
_LANDINGS = 20


def _start(here, tasks, seconds, under_each="", **keys):
    lines = (
        f"- [ ] T{number} Build part {number} of the almanac, with a test\n{under_each.format(number)}"
        for number in range(tasks)
    )
    (here.repo / "PLAN.md").write_text("".join(lines))
    return here.start(_TASK.format(seconds), **{"tasks": "PLAN.md", "check": "true"} | keys)


def side_by_side():
    setup, agent, check, floor = 3, 6, 1, 34  # Three waves, and one more setup and check.
    for start_is, test in (("green", "true"), ("red", "test -e T11.txt")):
        with machine() as here:
            began = time.monotonic()
            plan = _start(here, 12, agent, parallel=4, setup=f"sleep {setup}", check=f"sleep {check}; {test}")
            assert "Every task has landed" in here.cli("wait", plan)
            taken = time.monotonic() - began
        name = f"12 tasks, four at a time, from a {start_is} check"
        row(
            name,
            f"{taken:.1f} s, {taken / floor:.2f}×",
            f"the floor, {floor} s",
            "1.5×",
            taken <= 1.5 * floor,
        )


def growing_plan():
    def cost_with(tasks):
        with machine() as here:
            runs = Path(tempfile.mkdtemp(dir=here.folder)) / "runs"
            own_check = f"  Check: `echo >> {runs}; test -e T{{}}.txt`\n"
            keys = {"task_checks": True, "max_iterations": 0, "writable": runs.parent}
            plan = _start(here, tasks, 0, own_check, parallel=2, **keys)
            # Every process of the plan descends from the tmux server, which counts for those that have ended.
            tmux = f"tmux -S {here.state}/tmux.sock"
            server = psutil.Process(int(here.shell(f"{tmux} new-session -dP -F '#{{pid}}' cat").stdout))
            assert here.cli("wait", plan).startswith("done")
            assert wait_until(lambda: not here.processes(), 60)
            return len(runs.read_text()), sum(server.cpu_times()[:4]), server.io_counters().write_chars / 1e6

    short, long = cost_with(30), cost_with(300)
    for name, few, many in zip(("Check runs", "Seconds of CPU", "MB written"), short, long, strict=True):
        row(
            f"{name}, 300 tasks",
            f"{many:.0f}, {many / few:.1f}×",
            f"30 tasks {few:.0f}",
            "10×",
            many <= 10 * few,
        )


def long_plan():
    def cost_with(tasks):
        with machine() as here:
            plan = _start(here, tasks, 0, parallel=2)
            journal = here.state / "runs" / plan / "journal.jsonl"
            coordinator = psutil.Process(json.loads(here.cli("status", plan, "--json"))["runner_pid"])
            assert wait_until(
                lambda: journal.read_text().count('"task-landed"') >= _LANDINGS, 600, slowest=0.2
            )
            return cpu_seconds(coordinator), peak(coordinator)

    (short_cpu, short_memory), (cpu, memory) = cost_with(200), cost_with(2000)
    measured, baseline = f"{cpu:.1f} s of CPU, {memory:.0f} MB", f"{short_cpu:.1f} s, {short_memory:.0f} MB"
    is_met = cpu <= 10 * short_cpu and memory <= 10 * short_memory
    row(f"The first {_LANDINGS} of 2,000 tasks", measured, f"of 200 tasks {baseline}", "10×", is_met)

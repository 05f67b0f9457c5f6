"""What a plan gains by running tasks side by side, and what a long list costs its coordinator."""

import json

import psutil
from rig import cpu_seconds, machine, milliseconds, row
from screen import peak

from ralph_tui.system.polling import wait_until

_TASK = "cat > /dev/null; sleep {}; touch $RALPH_TASK.txt; echo '<promise>DONE</promise>'"
_LANDINGS = 20


def _start(here, tasks, seconds, **keys):
    lines = (f"- [ ] T{number} Build part {number} of the almanac, with a test\n" for number in range(tasks))
    (here.repo / "PLAN.md").write_text("".join(lines))
    return here.start(_TASK.format(seconds), tasks="PLAN.md", check="true", **keys)


def side_by_side():
    def seconds_with(parallel):
        with machine() as here:
            ending = []
            taken = milliseconds(
                lambda: ending.append(here.cli("wait", _start(here, 12, 10, parallel=parallel)))
            )
            assert "Every task has landed" in ending[0], ending
            return taken / 1000

    four, one = seconds_with(4), seconds_with(1)
    measured = f"{four:.0f} s, {one / four:.1f}× sooner"
    row("12 tasks of 10 s, four at a time", measured, f"one at a time {one:.0f} s", "3×", one / four >= 3)


def long_plan():
    def cost_with(tasks):
        with machine() as here:
            plan = _start(here, tasks, 0, parallel=2)
            summary = here.state / "runs" / plan / "summary.json"
            coordinator = psutil.Process(json.loads(summary.read_text())["runner_pid"])
            assert wait_until(lambda: summary.read_text().count('"landed"') >= _LANDINGS, 600, slowest=0.2)
            return cpu_seconds(coordinator), peak(coordinator)

    (short_cpu, short_memory), (cpu, memory) = cost_with(200), cost_with(2000)
    measured, baseline = f"{cpu:.1f} s of CPU, {memory:.0f} MB", f"{short_cpu:.1f} s, {short_memory:.0f} MB"
    is_met = cpu <= 10 * short_cpu and memory <= 10 * short_memory
    row(f"The first {_LANDINGS} of 2,000 tasks", measured, f"of 200 tasks {baseline}", "10×", is_met)

"""What a flood of an agent's output costs."""

import json
import random
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
from rig import cpu_seconds, machine, peer_project, percentile_95, row
from screen import PEER, key_delays, keys_of_the_empty_app, peak, start_peer

from ralph_tui.system.polling import wait_until

_AGENT = sys.executable, str(Path(__file__).with_name("flooding_agent.py"))
_PARSER = "import json, sys\nfor line in sys.stdin: line.strip() and json.loads(line)"
# In the flood there is nothing to plot, and these say so.
_KEYS = {"$": "no cost", "$ ": "has changed"}


def _during_flood(terminal, watched, flag, keys):
    """The seconds of CPU and the added megabytes of the watched processes, and the delay of each key."""
    terminal.idle(2)
    memory, before, delays = sum(map(peak, watched)), sum(map(cpu_seconds, watched)), []
    pace = random.Random(0)
    flag.touch()
    while flag.exists():
        delays += key_delays(terminal, keys, 1)
        # An even pace would fall into step with the cockpit's own.
        terminal.idle(pace.uniform(0.05, 0.45))
    terminal.idle(0.5)
    return sum(map(cpu_seconds, watched)) - before, sum(map(peak, watched)) - memory, delays


def _only_parsing(flag):
    flag.touch()
    reader = psutil.Popen([sys.executable, "-c", _PARSER], stdin=subprocess.PIPE)
    writer = psutil.Popen([*_AGENT, flag], stdout=reader.stdin)
    wait_until(lambda: not flag.exists(), timeout=60)
    used = cpu_seconds(reader)
    for process in (writer, reader):
        process.kill()
        process.wait()
    return used


def flood():
    with machine() as here:
        flag = here.folder / ".cache/flood"  # The agent deletes it, which the sandbox allows here.
        with here.terminal() as terminal:
            here.start("", agent="claude", agent_command=json.dumps([*_AGENT, str(flag)]))
            terminal.shows("The start")
            runner = next(process for process in here.processes() if "ralph_tui.runner" in process.cmdline())
            ours = [runner, terminal.process, runner.parent().parent()]
            used, grown, delays = _during_flood(terminal, ours, flag, _KEYS)
        bare, empty = _only_parsing(flag), keys_of_the_empty_app(here)
        baseline = f"only parsing them {bare:.2f} s"
        if project := peer_project(here, shlex.join([*_AGENT, str(flag)])):
            with here.terminal(*PEER, cwd=project) as terminal:
                theirs = _during_flood(terminal, start_peer(terminal), flag, keys={})
            baseline += "; ralph-tui {:.1f} s, {:.0f} MB more".format(*theirs)
    figure = f"{used:.1f} s of CPU, {used / bare:.1f}×; {grown:.0f} MB more"
    row("50 MB of events in 10 s", figure, baseline, "2.5×", used <= 2.5 * bare and grown < 25)
    keys = percentile_95(delays)
    figure = f"{keys:.0f} ms, {keys / empty:.1f}×"
    row("Keys in that flood", figure, f"empty app {empty:.0f} ms", "4×, 50 ms", keys <= min(4 * empty, 50))

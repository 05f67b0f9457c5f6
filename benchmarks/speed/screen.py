"""How soon the cockpit and `status` answer, and what they cost at rest."""

import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from rig import (
    COMMAND,
    EMPTY_APP,
    PEER_TASK,
    cpu_seconds,
    machine,
    medians,
    milliseconds,
    peer_project,
    percentile_95,
    row,
)

EMPTY = sys.executable, "-c", EMPTY_APP
PEER = "ralph-tui", "run", "--prd", "prd.json"
_IDLE_SECONDS = 30


def first_frame(here, command, text, cwd=None):
    with here.terminal(*command, cwd=cwd) as terminal:
        return terminal.shows(text)


def first_frame_of_peer(here, project):
    taken = first_frame(here, PEER, PEER_TASK, project)
    here.shell("git clean -qfdx", cwd=project)  # It was killed, and would ask about its lock.
    return taken


def opening():
    for runs, most in ((5, 1.3), (500, 2)):
        with machine() as here:
            here.ended_runs(runs)
            openings = [
                partial(first_frame, here, [COMMAND], "NOW"),
                partial(first_frame, here, EMPTY, "nothing here"),
            ]
            if runs == 5 and (project := peer_project(here)):
                openings.append(partial(first_frame_of_peer, here, project))
            ours, empty, *peer = medians(openings, times=41)
        baseline = f"empty app {empty:.0f} ms" + "".join(f"; ralph-tui {ms:.0f} ms" for ms in peer)
        figure = f"{ours:.0f} ms, {ours / empty:.2f}×"
        row(f"First frame, {runs} runs", figure, baseline, f"{most}×", ours <= most * empty)


def status():
    with machine() as here:
        here.ended_runs(5)
        project = peer_project(here)
        other = ["ralph-tui", "status"] if project else [sys.executable, "-c", ""]

        def timed(command, cwd):
            return lambda: milliseconds(
                lambda: subprocess.run(command, cwd=cwd, env=here.env, capture_output=True)
            )

        ours, theirs = medians([timed([COMMAND, "status"], here.repo), timed(other, project)], times=31)
        if project:
            figure = f"{ours:.0f} ms, {ours / theirs:.2f}×"
            row("`status`, 5 runs", figure, f"ralph-tui {theirs:.0f} ms", "0.5×", ours <= theirs / 2)
        else:
            print(f"| `status`, 5 runs | {ours:.0f} ms | bare Python {theirs:.0f} ms | needs ralph-tui | |")


class Use(NamedTuple):
    cpu: float
    """The share of a core, in percent."""
    resident: float
    proportional: float
    """Megabytes, with each shared page divided among the processes that share it."""

    def __str__(self):
        return f"{self.cpu:.1f}%, {self.resident:.0f} MB ({self.proportional:.0f} proportional)"


def at_rest(terminal, watched):
    terminal.idle(3)
    before = [cpu_seconds(process) for process in watched]
    terminal.idle(_IDLE_SECONDS)
    shares = [(cpu_seconds(p) - used) / _IDLE_SECONDS * 100 for p, used in zip(watched, before, strict=True)]
    memory = [process.memory_full_info() for process in watched]
    return [Use(cpu, own.rss / 1e6, own.pss / 1e6) for cpu, own in zip(shares, memory, strict=True)]


def _together(uses):
    return Use(*map(sum, zip(*uses, strict=True)))


def idle():
    with machine() as here:
        here.ended_runs(4)
        here.start("sleep 600")
        runner = next(process for process in here.processes() if "ralph_tui.runner" in process.cmdline())
        with here.terminal() as terminal:
            cockpit, loop, keeper = at_rest(terminal, [terminal.process, runner, runner.parent()])
        with here.terminal(*EMPTY) as terminal:
            (empty,) = at_rest(terminal, [terminal.process])
        row("Idle cockpit, a live run", cockpit, f"empty app {empty}", "1% of a core", cockpit.cpu <= 1)
        row("Idle runner", loop, f"its keeper {keeper}", "0.1% of a core", loop.cpu <= 0.1)
        if project := peer_project(here):
            with here.terminal(*PEER, cwd=project) as terminal:
                theirs = _together(at_rest(terminal, start_peer(terminal)))
            ours = _together([cockpit, loop, keeper])
            ratio = ours.resident / theirs.resident
            row("The three together", f"{ours}, {ratio:.2f}×", f"ralph-tui {theirs}", "below 1×", ratio < 1)


def start_peer(terminal):
    """Has ralph-tui start its agent, and returns its own processes."""
    terminal.shows(PEER_TASK)
    own = [terminal.process, *terminal.process.children(recursive=True)]
    terminal.press("s")
    return own


def log_to_screen():
    def delays(terminal, log):
        found = []
        for number in range(40):
            terminal.idle(0.31)
            terminal.began = time.perf_counter()
            with log.open("a") as file:
                file.write(f"entry-{number}-end\n")
            found.append(terminal.shows(f"entry-{number}-end"))
        return found

    with machine() as here:
        log = Path(here.state, "worktrees", here.start("sleep 600"), "LOG.md")
        with here.terminal() as terminal:
            terminal.shows("The start")
            terminal.press("3")
            ours = delays(terminal, log)
        with here.terminal("tail", "-n0", "-f", log) as terminal:
            theirs = statistics.median(delays(terminal, log))
    worst = percentile_95(ours)
    figure = f"{statistics.median(ours):.0f} ms, 95th percentile {worst:.0f} ms"
    row("LOG.md write to screen", figure, f"`tail -f` {theirs:.1f} ms", "200 ms", worst <= 200)


def key_delays(terminal, keys, rounds):
    """`keys` maps each to the text that shows that it has acted."""
    found = []
    for key, text in list(keys.items()) * rounds:
        terminal.idle(0.11)
        terminal.press(key.strip())
        found.append(terminal.shows(text))
    return found


def keys_of_the_empty_app(here):
    with here.terminal(*EMPTY) as terminal:
        terminal.shows("nothing here")
        return percentile_95(key_delays(terminal, {"j": "went-down", "k": "went-up"}, 20))


def peak(process):
    """Its megabytes at the most."""
    try:
        return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
    except (OSError, IndexError):
        return psutil.Process(process.pid).memory_info().rss / 1e6


def big_diff():
    """Every page is a new one, whose lines have not been coloured before."""
    with machine() as here:
        code = "".join(f'total_{n}_ = float(order["amount"]) * rate  # row{n}of\n' for n in range(2500))
        (here.repo / "big.py").write_text(code)
        here.shell("git add -A && git commit -qm Big")
        here.start("sed -i s/float/Decimal/ big.py", "--foreground", max_iterations=1)
        with here.terminal() as terminal:
            terminal.shows("The start")
            terminal.idle(2)
            terminal.press("d")
            opens = terminal.shows("row0of")
            page = 32
            pages = {f" {' ' * n}\x1b[6~": f"row{page * n + 20}of" for n in range(1, 61)}
            keys = percentile_95(key_delays(terminal, pages, 1))
        baseline = f"empty app {keys_of_the_empty_app(here):.0f} ms"
        row(
            "Paging a diff of 5,000 lines",
            f"{keys:.0f} ms; opens in {opens:.0f} ms",
            baseline,
            "50 ms",
            keys < 50,
        )

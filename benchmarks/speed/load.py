"""Many runs, a long run and a large repository."""

import os
import signal
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import psutil
from rig import COMMAND, ITERATION, machine, medians, milliseconds, percentile_95, row
from screen import EMPTY, first_frame, key_delays, keys_of_the_empty_app

from ralph_tui.engine.held import holding
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.polling import wait_until

_PLOT_KEYS = {"$": "no cost", "$ ": "Lines"}


def _until_gone(victims, began):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for victim in victims:
        while not is_gone(victim):
            time.sleep(0.001)
    return (time.perf_counter() - began) * 1000


def _bare_kill(number):
    victims = [psutil.Popen(["sleep", "600"]) for _ in range(number)]
    began = time.perf_counter()
    for victim in victims:
        os.kill(victim.pid, signal.SIGKILL)
    taken = _until_gone(victims, began)
    for victim in victims:
        victim.wait()
    return taken


def _start_many(here, number):
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda place: here.start("setsid sleep 600 & sleep 600", name=f"run-{place}"), range(number)
            )
        )
    _until_all_sleep(here, number)


def _until_all_sleep(here, number):
    assert wait_until(
        lambda: [process.info["name"] for process in here.processes()].count("sleep") >= number * 2,
        timeout=60,
    )


def _stop_all(terminal, victims):
    terminal.idle(1)
    terminal.press("X")
    taken = _until_gone(victims, terminal.began)
    terminal.shows("0 left", patience=300)
    return taken


def emergency_stop():
    times = []
    for _ in range(5):
        with machine() as here, here.terminal() as terminal:
            _start_many(here, 3)
            terminal.shows("3 running")
            times.append(_stop_all(terminal, victims := here.processes()))
    taken, bare = statistics.median(times), _bare_kill(len(victims))
    row(
        "Emergency stop, 3 runs",
        f"{taken:.0f} ms",
        f"`kill` of as many `sleep`s {bare:.0f} ms",
        "100 ms",
        taken <= 100,
    )


def runner_killed():
    times = []
    with machine() as here:
        for _ in range(20):
            _start_many(here, 1)
            victims = here.processes()
            runner = next(process for process in victims if "ralph_tui.runner" in process.cmdline())
            began = time.perf_counter()
            runner.kill()
            times.append(_until_gone(victims, began))
    bare = f"`kill` of as many `sleep`s {_bare_kill(len(victims)):.0f} ms"
    row(
        "`kill -9` of a runner to its last process gone",
        f"{max(times):.0f} ms",
        bare,
        "2 s",
        max(times) <= 2000,
    )


def hundred_runs():
    with machine() as here:
        _start_many(here, 100)
        first, second = (line.split()[0].rpartition("-")[0] for line in here.cli("status").split("\n")[1:3])
        with here.terminal() as terminal:
            terminal.shows("100 running")
            keys = percentile_95(key_delays(terminal, {"j": f"{second} · ", "k": f"{first} · "}, 30))
            times = [_stop_all(terminal, victims := here.processes())]
            for _ in range(2):
                here.cli("resume", "--all")
                _until_all_sleep(here, 100)
                times.append(_stop_all(terminal, here.processes()))
        row(
            "Keys, 100 live runs",
            f"{keys:.0f} ms",
            f"empty app {keys_of_the_empty_app(here):.0f} ms",
            "50 ms",
            keys < 50,
        )
    bare = f"`kill` of as many `sleep`s {_bare_kill(len(victims)):.0f} ms"
    row("Emergency stop, 100 runs", f"{max(times):.0f} ms", bare, "1 s", max(times) <= 1000)


def _gaps(here):
    """The milliseconds from each agent's end to the next one's start."""
    stamps = [int(line) / 1e6 for line in (here.folder / ".cache/stamps").read_text().split()]
    (here.folder / ".cache/stamps").unlink()
    return [after - before for before, after in list(pairwise(stamps))[1::2]]


def _stamped(script):
    return f"date +%s%N >> ~/.cache/stamps; {script}; date +%s%N >> ~/.cache/stamps"


def between_iterations():
    with machine() as here:
        here.start(_stamped(ITERATION), "--foreground", max_iterations=50)
        ours = statistics.median(_gaps(here))
        work = _stamped("echo $i > app.txt")
        here.shell(f"for i in $(seq 50); do export i; sh -c '{work}'; git add -A; git commit -qm $i; done")
        bare = statistics.median(_gaps(here))
    figure, baseline = f"{ours:.0f} ms, {ours / bare:.1f}×", f"a shell loop that commits {bare:.0f} ms"
    row("Between iterations", figure, baseline, "6×", ours <= 6 * bare)


def long_run():
    with machine() as here:
        script = _stamped(f'{ITERATION}; echo "## Iteration $RALPH_ITERATION" >> LOG.md')
        run = here.start(script, "--foreground", max_iterations=5000, duration="none")
        assert len(_gaps(here)) == 4999
        log = Path(here.state, "worktrees", run, "LOG.md").read_text()

        def twenty_of_a_new_run(log):
            with machine() as fresh:
                (fresh.repo / "LOG.md").write_text(log)
                fresh.start(script, "--foreground", max_iterations=20)
                return _gaps(fresh)

        # More of them, by turns with those of new runs: the machine's speed drifts over so long a run.
        gaps = [], [], []
        for more in range(1, 6):
            here.cli("resume", run, f"--set=max_iterations={5000 + more * 20}")
            here.cli("wait", run)
            rounds = _gaps(here), twenty_of_a_new_run(""), twenty_of_a_new_run(log)
            for known, new in zip(gaps, rounds, strict=True):
                known += new
        late, early, same_files = map(statistics.median, gaps)
        baseline = f"iteration 10 {early:.0f} ms; with as long a LOG.md {same_files:.0f} ms"
        row("Iteration 5,000", f"{late:.0f} ms", baseline, "the same, within 5%", late <= early * 1.05)
        opens, empty = medians(
            [
                lambda: first_frame(here, [COMMAND], "It said nothing"),
                lambda: first_frame(here, EMPTY, "nothing here"),
            ],
            5,
        )
        row("Opening that run", f"{opens:.0f} ms", f"empty app {empty:.0f} ms", "1 s", opens <= 1000)
        with here.terminal() as terminal:
            terminal.shows("It said nothing")
            keys = percentile_95(key_delays(terminal, _PLOT_KEYS, 30))
        row(
            "Keys in that run",
            f"{keys:.0f} ms",
            f"empty app {keys_of_the_empty_app(here):.0f} ms",
            "50 ms",
            keys < 50,
        )


def large_repository():
    with machine() as here:
        for number in range(100_000):
            file = here.repo / f"part{number // 100}" / f"{number}.txt"
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"{number}\n" * 50)
        here.shell("git add -A && git -c gc.auto=0 commit -qm Large && git gc -q")
        folder = RunFolder(
            here.state / "runs" / here.start("true", "--foreground", max_iterations=1, workspace="in-place")
        )

        def edit():
            for number in range(0, 100_000, 10_000):
                (here.repo / f"part{number // 100}" / f"{number}.txt").write_text(f"{time.time()}\n")

        def checkpoint():
            run.files.checkpoint("timed", run.files.measure())

        with holding(folder) as run:
            ours, status = medians(
                [
                    lambda: edit() or milliseconds(checkpoint),
                    lambda: milliseconds(
                        lambda: subprocess.run(["git", "-C", here.repo, "status"], capture_output=True)
                    ),
                ]
            )
    figure = f"{ours:.0f} ms, {ours / status:.2f}×"
    row("Checkpoint, 100,000 files", figure, f"`git status` {status:.0f} ms", "2×", ours <= 2 * status)

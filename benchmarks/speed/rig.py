"""What the measurements share: a scratch machine, a terminal, and a table."""

import fcntl
import json
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from ralph_tui.system import processes

COMMAND = str(Path(sys.executable).with_name("ralph-cockpit"))
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    BINDINGS = [("j", "show('down')"), ("k", "show('up')")]
    def compose(self): yield Static("nothing here")
    def action_show(self, way): self.query_one(Static).update(f"went-{way}")
Empty().run()
"""
PEER_TASK = "Chart the tides"
ITERATION = "cat > /dev/null; echo $RALPH_ITERATION > app.txt"


class Machine:
    def __init__(self, folder):
        self.folder, self.repo, self.state = folder, folder / "repo", folder / "state"
        kept = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        self.env = kept | {"HOME": str(folder), "RALPH_COCKPIT_HOME": str(self.state)}
        self.repo.mkdir()
        for number in range(20):
            (self.repo / f"file{number}.txt").write_text("text\n" * 50)
        self.shell("git init -q && git config --global user.name A && git config --global user.email a@b.c")
        self.shell("git add -A && git commit -qm Begin")

    def shell(self, line, cwd=None):
        return subprocess.run(
            line, shell=True, cwd=cwd or self.repo, env=self.env, check=True, capture_output=True
        )

    def cli(self, *words):
        done = subprocess.run([COMMAND, *words], cwd=self.repo, env=self.env, capture_output=True, text=True)
        return done.stdout.strip()

    def start(self, script, *options, **keys):
        keys = {"agent": "custom", "agent_command": json.dumps(["sh", "-c", script, "sh"])} | keys
        run = self.cli(
            "start", "--prompt=Go.", *options, *(f"--set={key}={value}" for key, value in keys.items())
        )
        assert run, "The run did not start."
        return run

    def ended_runs(self, number):
        """One real run of ten iterations, and copies of it."""
        first = self.start(ITERATION, "--foreground", max_iterations=10, check="false")
        for copy in (f"copy-{place:04}" for place in range(number - 1)):
            folder = self.state / "runs" / copy
            folder.mkdir()
            for name in ("journal.jsonl", "brief.json"):
                text = (folder.with_name(first) / name).read_text()
                (folder / name).write_text(text.replace(f'"id":"{first}"', f'"id":"{copy}"'))
            self.write_summary(copy)

    def write_summary(self, run):
        import msgspec

        from ralph_tui.journal import store
        from ralph_tui.journal.folder import RunFolder
        from ralph_tui.journal.summary import summarize

        folder = RunFolder(self.state / "runs" / run)
        summary = summarize(store.read_state(folder), folder.journal.stat().st_size)
        folder.summary.write_bytes(msgspec.json.encode(summary))

    def processes(self):
        own = processes.of_runs(self.state.glob("runs/*/"))
        return [process for process in psutil.process_iter(["name"]) if process.pid in own]

    @contextmanager
    def terminal(self, *command, cwd=None):
        opened = Terminal(command or [COMMAND], cwd or self.repo, self.env)
        try:
            yield opened
        finally:
            opened.close()


class Terminal:
    """A pseudo-terminal of 120 by 36. The screen is the bytes that arrive at it."""

    def __init__(self, command, folder, env):
        self._end, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
        self.began = time.perf_counter()
        ends = {"stdin": far, "stdout": far, "stderr": far}
        self.process = psutil.Popen(command, cwd=folder, env=env, start_new_session=True, **ends)
        os.close(far)

    def press(self, key):
        self.idle(0)
        self.began = time.perf_counter()
        os.write(self._end, key.encode())

    def shows(self, text, patience=60):
        """Milliseconds from the start, or from the last key."""
        seen, deadline = b"", time.perf_counter() + patience
        while text.encode() not in seen:
            left = deadline - time.perf_counter()
            assert left > 0 and select.select([self._end], [], [], left)[0], f"No {text!r} after {seen!r}"
            seen = seen[-200:] + os.read(self._end, 1 << 16)
        return (time.perf_counter() - self.began) * 1000

    def idle(self, seconds):
        end = time.perf_counter() + seconds
        while select.select([self._end], [], [], max(end - time.perf_counter(), 0))[0]:
            os.read(self._end, 1 << 16)

    def close(self):
        processes.end(lambda: processes.with_descendants({self.process.pid}))
        self.process.wait()
        os.close(self._end)


@contextmanager
def machine():
    folder = Path(tempfile.mkdtemp(prefix="speed-")).resolve()
    made = Machine(folder)
    try:
        yield made
    finally:
        processes.end(lambda: processes.of_runs(made.state.glob("runs/*/")))
        subprocess.run(["tmux", "-S", made.state / "tmux.sock", "kill-server"], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def peer_project(here, claude="sleep 600"):
    """A project for the npm package ralph-tui, with a scripted claude; None if that is not on PATH."""
    if not shutil.which("ralph-tui"):
        return None
    project, tools = here.folder / "peer", here.folder / "tools"
    for folder in (project / ".ralph-tui", tools):
        folder.mkdir(parents=True)
    (project / ".ralph-tui/config.toml").write_text(
        'configVersion = "2.1"\nagent = "claude"\ntracker = "json"\n'
    )
    story = {"id": "US-1", "title": PEER_TASK, "passes": False, "priority": 1}
    (project / "prd.json").write_text(json.dumps({"name": "tides", "userStories": [story]}))
    (tools / "claude").write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 2.1.0 || exec {claude}\n')
    (tools / "claude").chmod(0o755)
    here.env["PATH"] = f"{tools}:{here.env['PATH']}"
    here.shell("git init -q && git add -A && git commit -qm Begin", cwd=project)
    return project


def milliseconds(action):
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def medians(actions, times=15):
    """Taken by turns, so that a drift of the machine's speed touches all alike."""
    rounds = [[action() for action in actions] for _ in range(times + 1)][1:]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def percentile_95(values):
    return sorted(values)[max(round(len(values) * 0.95) - 1, 0)]


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def row(figure, measured, baseline, target, met):
    print(f"| {figure} | {measured} | {baseline} | {target} | {'yes' if met else '**no**'} |", flush=True)

"""What it costs to list and follow sessions that run elsewhere."""

import json
import re
import subprocess
from contextlib import contextmanager
from functools import partial

from rig import COMMAND, cpu_seconds, machine, medians, milliseconds, row
from screen import at_rest, first_frame, peak

from ralph_tui.system.polling import wait_until

_WHEN = "2026-01-01T00:00:00Z"
_ANSWER = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 1000}, "stop_reason": "end_turn"}


def _rounds(first, number):
    output = {"type": "tool_result", "tool_use_id": "call", "content": "A line of a file.\n" * 500}
    for place in range(first, first + number):
        answer = _ANSWER | {"id": str(place), "content": [{"type": "text", "text": "A round."}]}
        yield json.dumps({"type": "user", "timestamp": _WHEN, "message": {"content": [output]}}) + "\n"
        yield json.dumps({"type": "assistant", "timestamp": _WHEN, "message": answer}) + "\n"


@contextmanager
def _sessions(here, number, rounds):
    """Sleeping processes with the files of Claude Code's sessions. Yields their transcripts."""
    home = here.folder / ".claude"
    project = home / "projects" / re.sub(r"\W|_", "-", str(here.repo))
    for folder in (project, home / "sessions"):
        folder.mkdir(parents=True, exist_ok=True)
    sleepers = [subprocess.Popen(["sleep", "3000"]) for _ in range(number)]
    for pid in (sleeper.pid for sleeper in sleepers):
        entry = {"pid": pid, "cwd": str(here.repo), "sessionId": f"s{pid}", "status": "busy"}
        (home / f"sessions/{pid}.json").write_text(json.dumps(entry))
        with (project / f"s{pid}.jsonl").open("w") as file:
            file.writelines(_rounds(0, rounds))
    try:
        yield [project / f"s{sleeper.pid}.jsonl" for sleeper in sleepers]
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()


def twenty_sessions():
    with machine() as here, machine() as plain, _sessions(here, 20, rounds=200):
        for each in (here, plain):
            each.ended_runs(5)
        ours, without = medians([partial(first_frame, each, [COMMAND], "NOW") for each in (here, plain)], 21)
        figure = f"{ours:.0f} ms, {ours / without:.2f}×"
        row(
            "First frame, 20 sessions", figure, f"with none {without:.0f} ms", "1.05×", ours <= without * 1.05
        )
        shares = []
        for each in (here, plain):
            with each.terminal() as terminal:
                terminal.idle(5)
                shares += [use.cpu for use in at_rest(terminal, [terminal.process])]
        ours, without = shares
        row(
            "Idle cockpit, 20 sessions",
            f"{ours:.2f}%",
            f"with none {without:.2f}%",
            "0.3% more",
            ours - without < 0.3,
        )


def long_transcript():
    with machine() as here, _sessions(here, 1, rounds=21_000) as (transcript,):
        size = transcript.stat().st_size / 1e6
        listing = milliseconds(lambda: here.cli("sessions"))
        with transcript.open("rb") as file:
            parsing = milliseconds(lambda: sum(len(json.loads(line)) for line in file))
        figure = f"{listing:.0f} ms, {listing / parsing:.2f}×"
        row(f"`sessions`, {size:.0f} MB", figure, f"`json.loads` {parsing:.0f} ms", "1×", listing <= parsing)
        run = here.cli("watch")

        def reaches(points):
            assert wait_until(
                lambda: len(json.loads(here.cli("status", run, "--json"))["points"]) >= points,
                60,
                slowest=0.2,
            )

        reaches(1)
        observer = next(each for each in here.processes() if "ralph_tui.runner.observe" in each.cmdline())
        before = cpu_seconds(observer)
        for place in range(10):
            with transcript.open("a") as file:
                file.writelines(_rounds(30_000 + place, 1))
            reaches(place + 2)
        each, memory = (cpu_seconds(observer) - before) * 100, peak(observer)
        row("A round after those", f"{each:.0f} ms of CPU, {memory:.0f} MB", "", "100 MB", memory < 100)

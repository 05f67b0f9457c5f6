"""What the gate adds to a tool call: its whole process, as Claude Code starts it, beside a bare Python."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ralph_tui.agents import hooks
from ralph_tui.brief.model import Brief
from ralph_tui.guard import from_brief

_CALL = "cd src && pytest -q 2>&1 | tail -20 > out.txt && git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\""


def milliseconds(command, given):
    began = time.perf_counter()
    subprocess.run(shlex.join(command), shell=True, input=given, text=True, check=True, capture_output=True)
    return (time.perf_counter() - began) * 1000


with tempfile.TemporaryDirectory() as folder:
    top, policy = Path(folder), Path(folder, "policy.json")
    brief = Brief(task="", name="", allowed_commands=("pytest", "git commit"), allowed_paths=("src/",))
    policy.write_bytes(from_brief.policy(brief, top, top).dumps())
    call = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": _CALL},
        "cwd": folder,
    }
    for name, command in [
        ("gate", hooks.gate_command(str(policy))),
        ("bare Python", [sys.executable, "-ISc", ""]),
    ]:
        before = os.times()
        times = sorted(milliseconds(command, json.dumps(call)) for _ in range(100))
        after = os.times()
        used = after.children_user + after.children_system - before.children_user - before.children_system
        waited = f"median {statistics.median(times):.0f} ms, 95th percentile {times[94]:.0f} ms"
        print(f"{name}: {waited}; {used * 1000 / len(times):.0f} ms of CPU")

"""The gate: Claude Code's hook, run before every tool call.

Claude Code runs the tool if a hook crashes, hangs or is missing. So the hook's command line turns any
failure into a refusal, the gate ends itself if it takes too long, and its first run is a canary.
"""

import json
import os
import signal
import sys
from typing import Any

from ralph_tui.guard import policy as policies
from ralph_tui.guard import writes
from ralph_tui.guard.commands import CommandGuard
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.refusal import Refusal

READY = "ralph-cockpit gate ready"
_PATIENCE = 30
_SHELL_TOOLS = ("Bash", "Monitor")
_FILE_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}
_HARMLESS_TOOLS = (
    "Read",
    "Glob",
    "Grep",
    "Agent",
    "Task",
    "Skill",
    "WebFetch",
    "WebSearch",
    "ToolSearch",
    "TodoWrite",
)
# What these do happens where the gate does not see it, or after the iteration.
_UNSEEN_TOOLS = ("PowerShell", "EnterWorktree", "CronCreate", "ScheduleWakeup", "Workflow")


def command_line(policy_file: str) -> list[str]:
    """Isolated, so that neither the project's files nor its environment can stand in for our modules."""
    places = [place for place in sys.path if os.path.isabs(place)]
    # Every tool call waits for this process, so it neither collects garbage nor tidies up at its exit.
    start = f"import gc, os, sys; gc.disable(); sys.path[:] = {places!r}; from {__name__} import main"
    return [sys.executable, "-I", "-S", "-u", "-c", f"{start}; main(sys.argv[1]); os._exit(0)", policy_file]


def is_allowed(policy: Policy, tool: str, given: dict[str, Any], folder: str) -> bool:
    """Raises Refusal. False leaves a tool that we do not know to the user's own settings."""
    if tool in _SHELL_TOOLS:
        CommandGuard(policy).require_allowed(given["command"], folder)
    elif tool in _FILE_TOOLS:
        path = os.path.expanduser(given[_FILE_TOOLS[tool]])
        writes.require_writable(policy, writes.resolve(path, folder))
    elif tool in _UNSEEN_TOOLS or (policy.read_only and tool not in _HARMLESS_TOOLS):
        raise Refusal(f"the tool {tool} is not available in this run.")
    return tool in (*_SHELL_TOOLS, *_FILE_TOOLS, *_HARMLESS_TOOLS)


def main(policy_file: str) -> None:
    signal.alarm(_PATIENCE)
    with open(policy_file, "rb") as file:
        policy = policies.loads(file.read())
    call = json.loads(sys.stdin.buffer.read())
    if call["hook_event_name"] == "SessionStart":
        # On stderr: what a hook prints on stdout is given to the model.
        print(READY, file=sys.stderr)
        return
    try:
        if is_allowed(policy, call["tool_name"], call["tool_input"], call["cwd"]):
            _answer(permissionDecision="allow")
    except Refusal as refusal:
        _answer(permissionDecision="deny", permissionDecisionReason=str(refusal))
    except Exception as error:
        _answer(
            permissionDecision="deny", permissionDecisionReason=str(Refusal(f"the gate failed ({error!r})."))
        )


def _answer(**verdict: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}))

"""The gate: the agent's hook, run before every tool call.

Every CLI runs the tool if a hook crashes, hangs or is missing. So the hook's command line turns any
failure into a refusal, the gate ends itself if it takes too long, and its first run is a canary.
"""

import json
import os
import shlex
import signal
import sys
from typing import Any

from ralph_tui.guard import policy as policies
from ralph_tui.guard import tools, writes
from ralph_tui.guard.commands import CommandGuard
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.refusal import Refusal

READY = "ralph-cockpit gate ready"
_PATIENCE = 30
# A hook that times out lets the call run, so the gate's own alarm must always come first.
HOOK_TIMEOUT = 86400


def command_line(policy_file: str, canary: str = "") -> list[str]:
    """Isolated, so that neither the project's files nor its environment can stand in for our modules."""
    places = [place for place in sys.path if os.path.isabs(place)]
    # Every tool call waits for this process, so it neither collects garbage nor tidies up at its exit.
    start = f"import gc, os, sys; gc.disable(); sys.path[:] = {places!r}; from {__name__} import main"
    return [
        sys.executable,
        "-I",
        "-S",
        "-u",
        "-c",
        f"{start}; main(*sys.argv[1:]); os._exit(0)",
        policy_file,
        *filter(None, [canary]),
    ]


def hook_line(command: list[str]) -> str:
    """Only exit 2 blocks a call."""
    return f"{shlex.join(command)} || exit 2"


def is_allowed(policy: Policy, tool: str, given: dict[str, Any], folder: str) -> bool:
    """Raises Refusal. False leaves a tool that we do not know to the user's own settings."""
    if objection := tools.objection(tool, given, folder):
        raise Refusal(objection)
    if tool in tools.SHELLS:
        place = os.path.normpath(os.path.join(folder, given.get(tools.SHELLS[tool]) or ""))
        CommandGuard(policy).require_allowed(given["command"], place)
    elif (paths := tools.paths_written(tool, given)) is not None:
        for path in paths:
            writes.require_writable(policy, writes.resolve(os.path.expanduser(path), folder))
    elif policy.read_only and tool not in tools.HARMLESS:
        raise Refusal(f"the tool {tool} is not available in this run.")
    else:
        return tool in tools.HARMLESS
    return True


def main(policy_file: str, canary: str = "") -> None:
    signal.alarm(_PATIENCE)
    with open(policy_file, "rb") as file:
        policy = policies.loads(file.read())
    call = json.loads(sys.stdin.buffer.read())
    if call["hook_event_name"] == "SessionStart":
        if canary:
            open(canary, "w").close()
        else:
            # On stderr: what a hook prints on stdout is given to the model.
            print(READY, file=sys.stderr)
        return
    try:
        # Only Claude Code waits to be told yes; the others run what is not refused.
        if is_allowed(policy, call["tool_name"], call["tool_input"], call["cwd"]) and not canary:
            _answer(permissionDecision="allow")
    except Refusal as refusal:
        _refuse(call, refusal)
    except Exception as error:
        _refuse(call, Refusal(f"the gate failed ({error!r})."))


def _refuse(call: dict[str, Any], refusal: Refusal) -> None:
    if call["hook_event_name"] == "BeforeTool":
        print(json.dumps({"decision": "deny", "reason": str(refusal)}))
    else:
        _answer(permissionDecision="deny", permissionDecisionReason=str(refusal))


def _answer(**verdict: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}))

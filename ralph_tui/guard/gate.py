"""The gate: the agent's hook, run before every tool call.

Every CLI runs the tool if a hook crashes, hangs or is missing. So the hook's command line turns any
failure into a refusal, the gate ends itself if it takes too long, and at the start of a session it
signals that it is there.
"""

import json
import os
import signal
import sys
from typing import Any

from ralph_tui.agents import hooks, tool_effects
from ralph_tui.agents.hooks import Refusal
from ralph_tui.guard import policy as policies
from ralph_tui.guard import writes
from ralph_tui.guard.command_guard import CommandGuard
from ralph_tui.guard.policy import Policy

_TIME_LIMIT = 30


def is_allowed(policy: Policy, tool: str, given: dict[str, Any], folder: str) -> bool:
    """Tell whether the gate allows a tool call, or raise Refusal.

    Returns False for an unknown tool, which the user's settings decide.
    """
    if objection := tool_effects.objection(tool, given, folder):
        raise Refusal(objection)
    if tool in tool_effects.SHELLS:
        cwd = os.path.normpath(os.path.join(folder, given.get(tool_effects.SHELLS[tool]) or ""))
        CommandGuard(policy, given["command"]).require_allowed(cwd)
    elif (paths := tool_effects.paths_written(tool, given)) is not None:
        for path in (path for path in paths if path not in writes.DEVICES):
            writes.require_writable(policy, writes.resolve(os.path.expanduser(path), folder))
    elif policy.read_only and tool not in tool_effects.HARMLESS:
        raise Refusal(f"the tool {tool} is not available in a dry run. Use the tools that only read.")
    else:
        return tool in tool_effects.HARMLESS
    return True


def main(policy_file: str, canary: str = "") -> None:
    signal.alarm(_TIME_LIMIT)
    with open(policy_file, "rb") as file:
        policy = policies.loads(file.read())
    call = json.loads(sys.stdin.buffer.read())
    if (event := call["hook_event_name"]) == "SessionStart":
        if canary:
            open(canary, "w").close()
        else:
            # On stderr: what a hook prints on stdout is given to the model.
            print(hooks.READY, file=sys.stderr)
        return
    try:
        # Only Claude Code waits to be told yes; the others run what is not refused.
        if is_allowed(policy, call["tool_name"], call["tool_input"], call["cwd"]) and not canary:
            print(hooks.answer(event, None))
    except Refusal as refusal:
        print(hooks.answer(event, refusal))
    except Exception as error:
        print(hooks.answer(event, Refusal(f"the gate failed ({error!r}).")))

"""How an agent CLI calls the gate as its hook, and how the gate's answer comes back."""

import json
import os
import re
import shlex
import sys

GATE_MODULE = "ralph_tui.guard.gate"
READY = "ralph-cockpit gate ready"
# A hook that times out lets the call run, so the gate's own alarm must always come first.
TIMEOUT = 86400
# A CLI puts its own prefix before some refusals. A command's output begins with its exit code.
_WORDING = re.compile(
    r"(?:<tool_use_error>)?(?:PreToolUse:\S+ hook error: |Tool execution blocked: )?"
    r"ralph-cockpit refused this call: (.*?)"
    r"(?: The operator can allow `(.*)`\.)?(?:</tool_use_error>)?$",
    re.DOTALL,
)


class Refusal(Exception):
    """Why a tool call may not run, in words that the agent reads and the runner reads back."""

    def __init__(self, reason: str, entry: str | None = None) -> None:
        self.reason = reason
        self.entry = entry
        """What would have to be in allowed_commands, if that is the obstacle."""

    def __str__(self) -> str:
        remedy = f" The operator can allow `{self.entry}`." if self.entry else ""
        return f"ralph-cockpit refused this call: {self.reason}{remedy}"


def uncheckable(what: str, instead: str = "Write the command more plainly, or as several calls.") -> Refusal:
    return Refusal(f"{what} cannot be checked. {instead}")


def refusal_in(text: str) -> Refusal | None:
    found = _WORDING.match(text.strip())
    return Refusal(found[1], found[2]) if found else None


def gate_command(policy_file: str, canary: str = "") -> list[str]:
    """Return the command that runs the gate.

    Python runs isolated, so that no file or variable of the project can replace our modules.
    """
    paths = [path for path in sys.path if os.path.isabs(path)]
    # Every tool call waits for this process, so it neither collects garbage nor tidies up at its exit.
    start = f"import gc, os, sys; gc.disable(); sys.path[:] = {paths!r}; from {GATE_MODULE} import main"
    script = f"{start}; main(*sys.argv[1:]); os._exit(0)"
    return [sys.executable, "-Xutf8", "-I", "-S", "-u", "-c", script, policy_file, *filter(None, [canary])]


def hook_line(command: list[str]) -> str:
    """Return the hook's line of shell. It exits 2 on any failure, since only that blocks a call."""
    return f"{shlex.join(command)} || exit 2"


def answer(hook_event: str, refusal: Refusal | None) -> str:
    """Return what the gate prints to refuse a call, or with None to allow it."""
    if hook_event == "BeforeTool":
        return json.dumps({"decision": "deny", "reason": str(refusal)})
    verdict = {"permissionDecision": "deny" if refusal else "allow"}
    verdict |= {"permissionDecisionReason": str(refusal)} if refusal else {}
    return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}})

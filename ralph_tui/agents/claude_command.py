"""How Claude Code is started: unattended, with the user's settings, and behind the gate."""

import json
import shutil

from ralph_tui.agents.adapter import Turn
from ralph_tui.guard import gate

# Nothing is allowed here and nobody is asked, so a call runs when the gate says so.
_OPTIONS = (
    "-p", "--verbose", "--output-format", "stream-json", "--include-partial-messages",
    "--input-format", "stream-json", "--replay-user-messages", "--permission-mode", "dontAsk",
)  # fmt: skip
# Set inside a Claude Code session, where they would make this one believe that it is nested.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT")


def arguments(turn: Turn) -> list[str]:
    brief = turn.brief
    return [
        *(brief.agent_command or ["claude"]),
        *_OPTIONS,
        *("--settings", _settings(turn.policy_file)),
        *(["--model", brief.model] if brief.model else []),
        *(["--resume", turn.conversation] if turn.conversation else []),
        *(
            ["--max-budget-usd", f"{max(turn.dollars_left, 1e-6):.6f}"]
            if turn.dollars_left is not None
            else []
        ),
    ]


def environment(turn: Turn, inherited: dict[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in inherited.items() if name not in _SESSION_VARIABLES}
    # A background task outlives the result, and gives a second one.
    kept["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    # The gate reads bash, and zsh has more ways to run a command.
    if turn.brief.allowed_commands is not None and (bash := shutil.which("bash")):
        kept["CLAUDE_CODE_SHELL"] = bash
    return kept


def _settings(policy_file: str) -> str:
    """These outrank a project's own."""
    line = gate.hook_line(gate.command_line(policy_file))
    hook = {"type": "command", "command": line, "timeout": gate.HOOK_TIMEOUT}
    hooks = {event: [{"matcher": "*", "hooks": [hook]}] for event in ("SessionStart", "PreToolUse")}
    return json.dumps({"disableAllHooks": False, "hooks": hooks})

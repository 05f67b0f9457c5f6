"""How Claude Code is started: unattended, with the user's settings, and behind the gate."""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents import hooks
from ralph_tui.agents.adapter import OwnPaths, Turn
from ralph_tui.agents.catalog import CLAUDE

# Nothing is allowed here and nobody is asked, so a call runs when the gate says so.
_OPTIONS = (
    "-p", "--verbose", "--output-format", "stream-json", "--include-partial-messages",
    "--input-format", "stream-json", "--replay-user-messages", "--permission-mode", "dontAsk",
    # These reach the user's other sessions, which are not confined.
    "--disallowedTools=ListAgents,SendMessage",
)  # fmt: skip
_SETTINGS = "settings.json settings.local.json CLAUDE.md agents commands skills plugins hooks rules"
# Set inside a Claude Code session, where they would make this one believe that it is nested.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT")


def arguments(turn: Turn) -> list[str]:
    dollars = turn.dollars_left
    return [
        *turn.program,
        *_OPTIONS,
        *("--settings", _settings(turn.policy_file)),
        *turn.model_option,
        *(["--resume", turn.conversation] if turn.conversation else []),
        *(["--fork-session"] if turn.forks else []),
        *([] if dollars is None else ["--max-budget-usd", f"{max(dollars, 1e-6):.6f}"]),
    ]


def environment(turn: Turn, inherited: dict[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in inherited.items() if name not in _SESSION_VARIABLES}
    # A background task outlives the result, and gives a second one.
    kept["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    # The gate reads bash, and zsh has more ways to run a command.
    if turn.has_command_list and (bash := shutil.which("bash")):
        kept["CLAUDE_CODE_SHELL"] = bash
    return kept


def settings_folder(variables: Mapping[str, str]) -> Path:
    return Path(variables.get("CLAUDE_CONFIG_DIR") or Path.home() / CLAUDE.settings_folder)


def own_paths() -> OwnPaths:
    folder = settings_folder(os.environ)
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / "settings.json"):
        # What does not exist cannot be made read-only. An empty object changes no setting.
        (folder / "settings.json").write_text("{}\n")
    return OwnPaths([folder], [folder / name for name in _SETTINGS.split()])


def variables_in_settings(inherited: dict[str, str]) -> dict[str, str]:
    """Return what the user's own settings add to Claude Code's environment."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        settings = json.loads((settings_folder(inherited) / "settings.json").read_bytes())
        return {name: str(value) for name, value in settings["env"].items()}
    return {}


def _settings(policy_file: str) -> str:
    """Return the settings that install the gate, as JSON. They outrank a project's own."""
    line = hooks.hook_line(hooks.gate_command(policy_file))
    hook = {"type": "command", "command": line, "timeout": hooks.TIMEOUT}
    by_event = {event: [{"matcher": "*", "hooks": [hook]}] for event in ("SessionStart", "PreToolUse")}
    return json.dumps({"disableAllHooks": False, "hooks": by_event})

"""OpenCode, run with `run --format json`. The gate is a plugin."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents.adapter import Turn, said
from ralph_tui.agents.one_shot import OneShot
from ralph_tui.agents.tools import Json
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import InputError

_PLUGIN = Path(__file__).with_name("opencode_gate.js")
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_FOLDERS = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CONFIG_HOME": ".config"}
_ITS_OWN = re.compile(r"\.gitignore|node_modules|package.*\.json|bun\.lock")
# A longer pause that the server asks for is a usage limit.
_LONGEST_HICCUP = 60


class OpenCode(OneShot):
    title = "OpenCode"
    how_to_install = "Install OpenCode (npm install -g opencode-ai), or set agent_command."
    how_to_log_in = "Log in with `opencode auth login`, or set a valid key"

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._tokens, self._dollars = 0, 0.0

    def command(self) -> list[str]:
        brief, conversation = self.turn.brief, self.turn.conversation
        return [
            *(brief.agent_command or ["opencode"]),
            # Without --auto, a question about permission ends it with exit 0.
            *("run", "--format", "json", "--auto"),
            *(["--model", brief.model] if brief.model else []),
            *(["--session", conversation] if conversation else [f"--title={brief.name}"]),
        ]

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        try:
            config = json.loads(inherited.get(_CONFIG) or "{}")
            config["plugin"] = [*config.get("plugin", []), _PLUGIN.as_uri()]
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{_CONFIG} is not a JSON object. Mend or unset it, then resume.") from None
        return inherited | {_CONFIG: json.dumps(config), "RALPH_COCKPIT_GATE": json.dumps(self._gate)}

    def places(self) -> dict[Path, bool]:
        data, state, config = (
            Path(os.environ.get(v) or Path.home() / d) / "opencode" for v, d in _FOLDERS.items()
        )
        for folder in (data, state, config):
            folder.mkdir(parents=True, exist_ok=True)
        # It will not start unless it can write beside its settings.
        settings = [entry for entry in config.iterdir() if not _ITS_OWN.fullmatch(entry.name)]
        return super().places() | dict.fromkeys((data, state, config), True) | dict.fromkeys(settings, False)

    def _read_event(self, event: Json) -> Iterator[ev.Event]:
        part = event.get("part", {})
        if event["type"] == "error":
            self._failure, self._has_begun = _described(event["error"]), True
            self.context_used = 1.0 if "ContextOverflow" in str(event["error"].get("name")) else None
            return
        self._require_gate()
        yield from self._in_conversation(event["sessionID"])
        match event["type"]:
            case "step_start":
                self._answer = ""
            case "text":
                self._answer = f"{self._answer}\n{part['text']}"
                yield from said(part["text"])
            case "tool_use":
                yield from self._read_call(part["callID"], part["tool"], part["state"])
            case "step_finish":
                self.has_finished = part["reason"] == "stop"
                tokens = part["tokens"]
                self._tokens += sum(tokens["cache"].values()) + sum(
                    tokens[k] for k in ("input", "output", "reasoning")
                )
                self._dollars += part["cost"]
                yield ev.Spent(int(self._tokens), round(self._dollars, 8))

    def _read_call(self, call_id: str, tool: str, state: Json) -> Iterator[ev.Event]:
        """It tells of a call only once that has finished."""
        yield from self._called(call_id, tool, state["input"])
        failed = state["status"] == "error" or bool(state.get("metadata", {}).get("exit"))
        seconds = (state["time"]["end"] - state["time"]["start"]) / 1000
        yield from self._returned(
            call_id, str(state.get("error") or state.get("output") or ""), failed, seconds
        )


def _described(error: Json) -> str:
    data = error.get("data") or {}
    words = str(data.get("message") or error.get("name"))
    pause = str((data.get("responseHeaders") or {}).get("retry-after", ""))
    if pause.isdecimal() and int(pause) > _LONGEST_HICCUP:
        return f"Usage limit: {words}. Try again in {pause}s."
    return f"{words} (HTTP {data['statusCode']})" if data.get("statusCode") else words

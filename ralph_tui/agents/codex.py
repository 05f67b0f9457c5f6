"""Codex, run with `exec --json`."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents.adapter import increment, said
from ralph_tui.agents.one_shot import OneShot
from ralph_tui.agents.tools import Json
from ralph_tui.guard import gate, refusal
from ralph_tui.journal import events as ev
from ralph_tui.system.text import one_line

_OPTIONS = (
    "--json",
    # Its own sandbox forbids commits, and can fail every command while it exits 0. The gate stands in.
    "--dangerously-bypass-approvals-and-sandbox",
    # It skips a hook that the user has not reviewed, without a word.
    "--dangerously-bypass-hook-trust",
    *("-c", "features.hooks=true"),
    # No hook sees what is typed into a terminal that a command has opened.
    *("-c", "features.unified_exec_tty=false"),
)
_SETTINGS = ("config.toml", "hooks.json", "AGENTS.md", "rules", "plugins")
_BLOCKED = re.compile(r"blocked by PreToolUse hook: (.*?)(?:\.? (?:Command|Tool): (.*))?$")


class Codex(OneShot):
    title = "Codex"
    how_to_install = "Install Codex (npm install -g @openai/codex), or set agent_command."
    how_to_log_in = "Log in with `codex login`, or set a valid key"

    def command(self) -> list[str]:
        brief, conversation = self.turn.brief, self.turn.conversation
        line = json.dumps(gate.hook_line(self._gate), ensure_ascii=False)
        hook = f'[{{hooks=[{{type="command",command={line},timeout={gate.HOOK_TIMEOUT}}}]}}]'
        return [
            *(brief.agent_command or ["codex"]),
            "exec",
            *(["resume", conversation] if conversation else []),
            *_OPTIONS,
            *(word for event in ("SessionStart", "PreToolUse") for word in ("-c", f"hooks.{event}={hook}")),
            *(["--model", brief.model] if brief.model else []),
            "-",
        ]

    def places(self) -> dict[Path, bool]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        home.mkdir(parents=True, exist_ok=True)
        return super().places() | {home: True} | {home / name: False for name in _SETTINGS}

    def complain(self, lines: str) -> Iterator[ev.Event]:
        """A refused call is told here, and nowhere in its stream."""
        for found in filter(None, map(_BLOCKED.search, lines.split("\n"))):
            if refused := refusal.found_in(found[1].rstrip(".") + "."):
                yield ev.Refused(one_line(found[2] or "a call"), one_line(refused.reason, 400), refused.entry)

    def _read_event(self, event: Json) -> Iterator[ev.Event]:
        match event["type"]:
            case "thread.started":
                yield from self._in_conversation(event["thread_id"])
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                self._require_gate()
                yield from self._read_item(event["item"], event["type"] == "item.completed")
            case "error" if event["message"].startswith("Reconnecting"):
                yield ev.Noted(f"The model's API failed. {one_line(event['message'])}")
            case "turn.failed":
                self._failure, self._has_begun = str(event["error"]["message"]), True
                self.context_used = 1.0 if "context window" in self._failure else None
            case "turn.completed":
                self.has_finished = True
                tokens = event["usage"]["input_tokens"] + event["usage"]["output_tokens"]
                yield ev.Spent(int(increment(tokens, self.turn.spent_before.tokens)))

    def _read_item(self, item: Json, completed: bool) -> Iterator[ev.Event]:
        if item["type"] == "agent_message" and completed:
            self._answer = str(item["text"])
            yield from said(self._answer)
        if not (call := _call_in(item)):
            return
        self._answer = ""
        if item["id"] not in self._open_calls:
            yield from self._called(item["id"], *call)
        if completed:
            output = item.get("aggregated_output") or ""
            failed = item.get("status") == "failed"
            if failed and "execvp codex-linux-sandbox" in output:
                self.hopeless = (
                    "Codex's own sandbox fails every command. Move CODEX_HOME out of the temporary folder."
                )
            yield from self._returned(item["id"], output or ("failed" if failed else ""), failed)


def _call_in(item: Json) -> tuple[str, Json] | None:
    match item["type"]:
        case "command_execution":
            return "Bash", {"command": _unwrapped(str(item["command"]))}
        case "file_change":
            return "Edit", {
                "file_path": ", ".join(change["path"] for change in item["changes"]),
                "id": item["id"],
            }
        case "mcp_tool_call":
            return f"{item['server']}.{item['tool']}", item.get("arguments") or {}
        case "web_search":
            return "WebSearch", {"query": item.get("query")}
    return None


def _unwrapped(command: str) -> str:
    with suppress(ValueError):
        _, option, script = shlex.split(command)
        return script if option in ("-c", "-lc") else command
    return command

"""Codex, run with `exec --json`."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents import hooks
from ralph_tui.agents.adapter import increment, said
from ralph_tui.agents.fields import Fields, Json
from ralph_tui.agents.one_shot import OneShot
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
_BROKEN_SANDBOX = "Codex's own sandbox fails every command. Move CODEX_HOME out of the temporary folder."
_BLOCKED = re.compile(r"blocked by PreToolUse hook: (.*?)(?:\.? (?:Command|Tool): (.*))?$")
_FORBIDDEN_BY_RULE = re.compile(r"Rejected\(\W{0,3}`(.{1,2000})` rejected: ")


class Codex(OneShot):
    def command(self) -> list[str]:
        conversation = self.turn.conversation
        line = json.dumps(hooks.hook_line(self._gate), ensure_ascii=False)
        hook = f'[{{hooks=[{{type="command",command={line},timeout={hooks.TIMEOUT}}}]}}]'
        return [
            *self.turn.program,
            "exec",
            *(["resume", conversation] if conversation else []),
            *_OPTIONS,
            *(word for event in ("SessionStart", "PreToolUse") for word in ("-c", f"hooks.{event}={hook}")),
            *self.turn.model_option,
            "-",
        ]

    def sandbox_paths(self) -> dict[Path, bool]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        home.mkdir(parents=True, exist_ok=True)
        return super().sandbox_paths() | {home: True} | {home / name: False for name in _SETTINGS}

    def read_stderr(self, lines: str) -> Iterator[ev.Event]:
        """Codex reports a refused call only here, and not in its stream."""
        for found in filter(None, map(_BLOCKED.search, lines.split("\n"))):
            if refused := hooks.refusal_in(found[1].rstrip(".") + "."):
                yield ev.Refused(one_line(found[2] or "a call"), one_line(refused.reason, 400), refused.entry)
        for command in _FORBIDDEN_BY_RULE.findall(lines):
            label = self._label("Bash", {"command": _unwrapped(command.replace("\\'", "'"))})
            yield self._own_refusal(label, "Change the rule in ~/.codex/rules")

    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        match kind := event.text("type"):
            case "thread.started":
                yield from self._in_conversation(event.text("thread_id"))
            case "item.started" | "item.completed" if event.part("item").text("type") != "error":
                self._require_gate()
                yield from self._read_item(event.part("item"), kind == "item.completed")
            case "error" if event.text("message").startswith("Reconnecting"):
                yield ev.Noted(f"The model's API failed. {one_line(event.text('message'))}")
            case "turn.failed":
                self._failure, self._has_begun = event.part("error").text("message"), True
                self.context_used = 1.0 if "context window" in self._failure else None
            case "turn.completed":
                self.has_finished = True
                tokens = event.part("usage").total("input_tokens", "output_tokens")
                yield ev.Spent(int(increment(tokens, self.turn.spent_before.tokens)))

    def _read_item(self, item: Fields, completed: bool) -> Iterator[ev.Event]:
        if item.text("type") == "agent_message" and completed:
            self._answer = item.text("text")
            yield from said(self._answer)
        if not (call := _call_in(item)):
            return
        self._answer = ""
        if item.text("id") not in self._open_calls:
            yield from self._called(item.text("id"), *call)
        if completed:
            output, failed = item.text("aggregated_output", ""), item.raw.get("status") == "failed"
            if failed and "execvp codex-linux-sandbox" in output:
                self.fatal_error = _BROKEN_SANDBOX
            yield from self._returned(item.text("id"), output or ("failed" if failed else ""), failed)


def _call_in(item: Fields) -> tuple[str, Json] | None:
    match item.text("type"):
        case "command_execution":
            return "Bash", {"command": _unwrapped(item.text("command"))}
        case "file_change":
            paths = ", ".join(change.text("path") for change in item.parts("changes"))
            return "Edit", {"file_path": paths, "id": item.text("id")}
        case "mcp_tool_call":
            return f"{item.text('server')}.{item.text('tool')}", item.part("arguments", required=False).raw
        case "web_search":
            return "WebSearch", {"query": item.raw.get("query")}
    return None


def _unwrapped(command: str) -> str:
    with suppress(ValueError):
        _, option, script = shlex.split(command)
        return script if option in ("-c", "-lc") else command
    return command

"""Codex, run with `exec --json`."""

import glob
import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.agents import hooks
from ralph_tui.agents.adapter import OwnPaths, Turn, clouds_named_in, increment, said
from ralph_tui.agents.fields import Fields, Json
from ralph_tui.agents.metered import Metered
from ralph_tui.agents.prices import Tokens
from ralph_tui.journal import events as ev
from ralph_tui.system.text import one_line

_OPTIONS = (
    "--json",
    # Codex's sandbox forbids commits, and can fail every command while Codex exits 0. Ours stands in.
    "--dangerously-bypass-approvals-and-sandbox",
    # Without this, Codex silently skips a hook that the user has not reviewed.
    "--dangerously-bypass-hook-trust",
    *("-c", "features.hooks=true"),
    # No hook sees what is typed into a terminal that a command has opened.
    *("-c", "features.unified_exec_tty=false"),
)
_SETTINGS = ("config.toml", "hooks.json", "AGENTS.md", "rules", "plugins")
_USUAL_MODEL = "gpt-6.3-astra"  # Its price stands in if Codex keeps no session file that names the model.
COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")
_BROKEN_SANDBOX = "Codex's own sandbox fails every command. Move CODEX_HOME out of the temporary folder."
_BLOCKED = re.compile(r"blocked by PreToolUse hook: (.*?)(?:\.? (?:Command|Tool): (.*))?$")
_FORBIDDEN_BY_RULE = re.compile(r"Rejected\(\W{0,3}`(.{1,2000})` rejected: ")


class Codex(Metered):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._main_file: Path | None = None
        self._is_ours: dict[Path, bool] = {}

    def model_to_price(self) -> str | None:
        return self.turn.model or _config().get("model")

    def command(self) -> list[str]:
        conversation = self.turn.conversation
        line = json.dumps(hooks.hook_line(self._gate), ensure_ascii=False)
        hook = f'[{{hooks=[{{type="command",command={line},timeout={hooks.TIMEOUT}}}]}}]'
        return [
            *self.turn.program,
            "exec",
            *(["fork" if self.turn.forks else "resume", conversation] if conversation else []),
            *_OPTIONS,
            *(word for event in ("SessionStart", "PreToolUse") for word in ("-c", f"hooks.{event}={hook}")),
            *self.turn.model_option,
            "-",
        ]

    def sandbox_paths(self) -> OwnPaths:
        home = home_folder()
        (home / "app-server-control").mkdir(mode=0o700, parents=True, exist_ok=True)
        return OwnPaths([self._canary.parent, home], [home / name for name in _SETTINGS])

    def clouds(self) -> list[str]:
        return clouds_named_in(str(_config().get("model_provider")))

    def read_stderr(self, lines: str) -> Iterator[ev.Event]:
        """Yield the refused calls, which Codex reports only here and not in its stream."""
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
                self._read_sessions()
                if not self._bill.entries:
                    self._bill.add("all", self._of_this_turn(event.part("usage")))
                yield from self._news()

    def _of_this_turn(self, usage: Fields) -> Tokens:
        """Return this turn's share of the stream's figures.

        Those cover the whole conversation, without its subagents.
        """
        total = usage.total("input_tokens", "output_tokens")
        share = increment(total, self.turn.spent_before.tokens) / total if total else 0
        given, cached, output = (round(usage.total(name) * share) for name in COUNTS)
        model = str(self.model_to_price() or _USUAL_MODEL)
        return Tokens(model, given, cached, output, is_one_request=False)

    def _session_files(self) -> list[Path]:
        """Return the session files of the conversation and its subagents.

        A subagent's file is newer than the main one, and names the conversation in its first line.
        """
        top, conversation = home_folder() / "sessions", str(self._conversation)
        main = self._main_file or next(top.glob(f"*/*/*/rollout-*{glob.escape(conversation)}.jsonl"), None)
        if main is None:
            return []
        self._main_file, days = main, (day for day in top.glob("*/*/*") if day >= main.parent)
        for file in (file for day in days for file in day.glob("rollout-*.jsonl") if file >= main):
            if file not in self._is_ours:
                with suppress(OSError), file.open("rb") as opened:
                    if (first := opened.readline()).endswith(b"\n"):
                        self._is_ours[file] = conversation.encode() in first
        return [file for file, is_ours in self._is_ours.items() if is_ours]

    def _request_in(self, record: Fields) -> tuple[str, Tokens] | None:
        if record.text("type") != "token_usage_record":
            return None
        request = record.part("payload")
        given, cached, output = map(request.part("usage").total, COUNTS)
        name = f"{record.text('timestamp')} {request.text('response_id', '')}"
        return name, Tokens(request.text("model"), given, cached, output)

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


def home_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _config() -> Json:
    """Return Codex's config, or an empty one if it cannot be read. Codex itself reports that."""
    with suppress(OSError, ValueError):
        return tomllib.loads((home_folder() / "config.toml").read_text())
    return {}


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

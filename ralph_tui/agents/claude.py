"""Claude Code, run with `-p` and a stream of JSON in each direction."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ralph_tui.agents import claude_tools
from ralph_tui.agents.adapter import LONGEST_TEXT, Adapter, Reply, Turn
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.system.text import clip, last_line, one_line, plain

Json = dict[str, Any]

_STREAMING = (
    "-p", "--verbose", "--output-format", "stream-json", "--include-partial-messages",
    "--input-format", "stream-json", "--replay-user-messages",
)  # fmt: skip
# Claude Code refuses to skip permissions as root. This asks nobody, and the user's deny rules still hold.
_UNATTENDED = (
    "--permission-mode", "dontAsk",
    "--allowedTools", "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,Agent,Skill,WebFetch,WebSearch",
)  # fmt: skip
# Set inside a Claude Code session; they would make this one believe that it is nested.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT")
_REMEDIES = {
    "authentication_failed": "Log in with `claude`, or set a valid ANTHROPIC_API_KEY; then resume the run.",
    "billing_error": "Add credit; then resume the run.",
    "model_not_found": "Set model in the brief to one that you can use; then resume the run.",
}
# It would retry a refused key for three minutes. The first tries may only be renewing a login.
_REFUSALS_TOLERATED = 2
_LIVE_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_FINAL_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude(Adapter):
    how_to_install = "Install Claude Code (npm install -g @anthropic-ai/claude-code), or set agent_command."
    reports_on_interrupt = True

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self.listens = True
        self._workdir = ""
        self._conversation = turn.conversation
        self._unheard: dict[str, str] = {}
        self._calls: dict[str, tuple[Json, float]] = {}
        self._usage: dict[str, Json] = {}
        self._spent = ev.Spent()
        self._last_message: Json = {}
        self._api_error = ""
        self._result: Json | None = None

    def command(self) -> list[str]:
        brief, conversation, dollars = self.turn.brief, self.turn.conversation, self.turn.dollars_left
        return [
            *(brief.agent_command or ["claude"]),
            *_UNATTENDED,
            *_STREAMING,
            *(["--model", brief.model] if brief.model else []),
            *(["--resume", conversation] if conversation else []),
            *(["--max-budget-usd", f"{max(dollars, 0.000001):.6f}"] if dollars is not None else []),
        ]

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in inherited.items() if name not in _SESSION_VARIABLES}
        # A background task outlives the result, and gives a second one.
        return {**kept, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def opening(self) -> bytes:
        return _user_message(self.turn.prompt)

    def message(self, message_id: str, text: str) -> bytes:
        self._unheard[message_id] = text
        return _user_message(text)

    def read(self, lines: str) -> Iterator[ev.Event]:
        for line in lines.split("\n"):
            if not line.startswith("{"):
                yield from _said(line)
                continue
            # An event in a shape that we do not know is skipped, as are unknown types.
            with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                yield from self._read_event(json.loads(line))

    def reply(self, exit_code: int | None, complaint: str) -> Reply:
        result = self._result
        if self.hopeless:
            return Reply("", self.hopeless, fatal=True)
        if result and not result.get("is_error"):
            return Reply(plain(str(result.get("result") or "")))
        if exit_code is None or (result and result.get("terminal_reason") == "budget_exhausted"):
            return Reply("")
        if result is None:
            cause = last_line(complaint) or "it printed no error"
            return Reply("", f"exit {exit_code} with no result: {cause}", fatal=exit_code in (126, 127))
        cause = one_line(str(result.get("result") or result.get("errors") or result.get("subtype")), 400)
        remedy = _REMEDIES.get(
            "model_not_found" if result.get("api_error_status") == 404 else self._api_error
        )
        return Reply("", f"{cause.rstrip('.')}. {remedy}" if remedy else cause, fatal=bool(remedy))

    def _read_event(self, event: Json) -> Iterator[ev.Event]:
        match event["type"]:
            case "system":
                yield from self._read_system(event)
            case "assistant":
                yield from self._read_assistant(event)
            case "user":
                yield from self._read_user(event)
            case "stream_event" if event["event"]["type"] == "message_delta":
                yield from self._count(event["api_message_id"], event["event"]["usage"])
            case "result":
                yield from self._read_result(event)

    def _read_system(self, event: Json) -> Iterator[ev.Event]:
        if event["subtype"] == "init":
            self._workdir = event.get("cwd", "")
            if event["session_id"] != self._conversation:
                self._conversation = str(event["session_id"])
                yield ev.ConversationChanged(self._conversation)
        elif event["subtype"] == "compact_boundary":
            self.compacted = True
            yield ev.Noted("The agent's context was full, and has been compacted.")
        elif event["subtype"] == "api_retry":
            cause = one_line(f"{event['error']}, HTTP {event.get('error_status')}")
            yield ev.Noted(f"The model's API failed ({cause}); retry {event['attempt']}.")
            if event["error"] == "authentication_failed" and event["attempt"] > _REFUSALS_TOLERATED:
                self.hopeless = f"The API key or login was refused ({cause}). {_REMEDIES[event['error']]}"

    def _read_assistant(self, event: Json) -> Iterator[ev.Event]:
        message = event["message"]
        if event.get("error"):
            self._api_error = str(event["error"])
            return
        if not event.get("parent_tool_use_id"):
            self._last_message = message
        for block in message["content"]:
            if block["type"] == "text":
                yield from _said(block["text"])
            elif block["type"] == "tool_use":
                self._calls[block["id"]] = block, time.monotonic()
                target = claude_tools.describe_call(block["input"], self._workdir)
                nesting = "└ " if event.get("parent_tool_use_id") else ""
                yield ev.ToolCalled(nesting + one_line(block["name"], 60), target)
        if message["id"] not in self._usage:
            yield from self._count(message["id"], message["usage"])

    def _read_user(self, event: Json) -> Iterator[ev.Event]:
        content = event["message"]["content"]
        if event.get("isReplay"):
            echo = claude_tools.result_text(event["message"])
            self.heard += [message_id for message_id, text in self._unheard.items() if text in echo]
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                yield from self._read_tool_result(block)

    def _read_tool_result(self, block: Json) -> Iterator[ev.Event]:
        call, began = self._calls.pop(block["tool_use_id"])
        text, failed = claude_tools.result_text(block), bool(block.get("is_error"))
        label = one_line(f"{call['name']} {claude_tools.describe_call(call['input'], self._workdir)}")
        self.calls.append(Call(label, claude_tools.digest(call["input"], text)))
        if note := claude_tools.describe_result(call["name"], text, failed):
            yield ev.ToolReturned(note, failed, round(time.monotonic() - began, 2))

    def _count(self, message_id: str, usage: Json) -> Iterator[ev.Event]:
        """Usage is repeated with every block of a message, and its output count arrives last."""
        known = self._usage.setdefault(message_id, {})
        before = sum(known.values())
        known |= {name: int(usage[name]) for name in _LIVE_TOKENS if usage.get(name)}
        tokens = (self._spent.tokens or 0) + sum(known.values()) - before
        self._spent = ev.Spent(tokens, self._spent.cost_usd)
        yield self._spent

    def _read_result(self, result: Json) -> Iterator[ev.Event]:
        self._result, self.listens = result, False
        if "No conversation found" in str(result.get("errors")):
            yield ev.ConversationChanged(None)
            return
        self.context_used = self._context_used(result)
        tokens = sum(
            model.get(name, 0) for model in result.get("modelUsage", {}).values() for name in _FINAL_TOKENS
        )
        cost, before = result.get("total_cost_usd"), self.turn.spent_before
        # Both figures cover the whole conversation, earlier iterations included.
        self._spent = ev.Spent(
            int(_less(tokens, before.tokens)) or self._spent.tokens,
            None if cost is None else _less(cost, before.cost_usd),
        )
        yield self._spent

    def _context_used(self, result: Json) -> float | None:
        if result.get("terminal_reason") == "prompt_too_long":
            return 1.0
        models = result.get("modelUsage", {})
        # The key may carry a suffix, such as [1m], that a message's own model name lacks.
        own = [
            usage for name, usage in models.items() if name.startswith(str(self._last_message.get("model")))
        ]
        window = max((usage.get("contextWindow") or 0 for usage in own or models.values()), default=0)
        filled = sum(self._usage.get(self._last_message.get("id", ""), {}).values())
        return round(filled / window, 3) if window else None


def _less(total: float, earlier: float | None) -> float:
    """A total below the earlier one has started again from nothing."""
    return total - earlier if earlier and total >= earlier else total


def _said(text: str) -> Iterator[ev.Event]:
    if words := plain(clip(text, LONGEST_TEXT)).strip():
        yield ev.Said(words)


def _user_message(text: str) -> bytes:
    return json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n"

"""Claude Code, run with `-p` and a stream of JSON in each direction."""

import json
import time
from collections.abc import Iterator

from ralph_tui.agents import claude_command, tools, usage_limit
from ralph_tui.agents.adapter import Reply, Turn, said
from ralph_tui.agents.claude_usage import Meter
from ralph_tui.agents.streaming import Streaming
from ralph_tui.agents.tools import Json
from ralph_tui.guard import gate
from ralph_tui.journal import events as ev
from ralph_tui.system.text import last_line, one_line, plain

_REMEDIES = {
    "authentication_failed": "Log in with `claude`, or set a valid ANTHROPIC_API_KEY; then resume the run.",
    "billing_error": "Add credit; then resume the run.",
    "model_not_found": "Set model in the brief to one that you can use; then resume the run.",
}
_NO_GATE = (
    "Claude Code did not load the gate that checks its tool calls{cause}. "
    "Take --bare or --safe-mode out of agent_command, or allow hooks in its managed settings. "
    "`ralph-cockpit doctor` tries the gate."
)
# It would retry a refused key for three minutes. The first tries may only be renewing a login.
_REFUSALS_TOLERATED = 2
_COST_QUESTION = b'{"type":"control_request","request_id":"cost","request":{"subtype":"get_session_cost"}}\n'
_PASSING_FAULTS = ("rate_limit", "server_error", "overloaded", "unknown")


class Claude(Streaming):
    how_to_install = "Install Claude Code (npm install -g @anthropic-ai/claude-code), or set agent_command."
    reports_on_interrupt = True

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self.listens = True
        self._meter = Meter(turn.spent_before)
        self._gate_said: str | None = None
        self._unheard: dict[str, str] = {}
        self._last_message: Json = {}
        self._api_error = ""
        self._resets_at: float | None = None
        self._result: Json | None = None

    def command(self) -> list[str]:
        return claude_command.arguments(self.turn)

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return claude_command.environment(self.turn, inherited)

    def opening(self) -> bytes:
        return _user_message(self.turn.prompt)

    def message(self, message_id: str, text: str) -> bytes:
        self._unheard[message_id] = text
        return _user_message(text)

    def reply(self, exit_code: int | None, complaint: str) -> Reply:
        result = self._result or {}
        text = plain(str(result.get("result") or ""))
        if self.hopeless:
            return Reply("", self.hopeless, fatal=True)
        reported = self._resets_at if result.get("is_error") else None
        if resets_at := reported or usage_limit.reset_in(text, time.time()):
            return Reply("", one_line(text), limited_until=resets_at)
        if result and not result.get("is_error"):
            return Reply(text)
        if exit_code is None or result.get("terminal_reason") == "budget_exhausted":
            return Reply("")
        if not result:
            cause = last_line(complaint) or "it printed no error"
            return Reply("", f"exit {exit_code} with no result: {cause}", fatal=exit_code in (126, 127))
        cause = one_line(text or str(result.get("errors") or result.get("subtype")), 400)
        if remedy := _REMEDIES.get(
            "model_not_found" if result.get("api_error_status") == 404 else self._api_error
        ):
            return Reply("", f"{cause.rstrip('.')}. {remedy}", fatal=True)
        return Reply("", cause, passing=self._api_error in _PASSING_FAULTS)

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
            case "control_response" if self.listens:
                if self._meter.read_estimate(event["response"]["response"]["text"]):
                    yield self._meter.spent
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self._resets_at = float(event["rate_limit_info"]["resetsAt"])
            case "result":
                yield from self._read_result(event)

    def _read_system(self, event: Json) -> Iterator[ev.Event]:
        match event["subtype"]:
            case "hook_response" if gate.__name__ in str(event) or gate.READY in event["stderr"]:
                self._gate_said = event["stderr"]
            case "init":
                yield from self._read_init(event)
            case "compact_boundary":
                self.compacted = True
                yield ev.Noted("The agent's context was full, and has been compacted.")
            case "api_retry":
                cause = one_line(f"{event['error']}, HTTP {event.get('error_status')}")
                yield ev.Noted(f"The model's API failed ({cause}); retry {event['attempt']}.")
                if event["error"] == "authentication_failed" and event["attempt"] > _REFUSALS_TOLERATED:
                    self.hopeless = f"The API key or login was refused ({cause}). {_REMEDIES[event['error']]}"

    def _read_init(self, event: Json) -> Iterator[ev.Event]:
        # Hooks that run at the start report before this event, and it comes before the first request.
        if gate.READY not in (self._gate_said or ""):
            self.hopeless = _NO_GATE.format(
                cause=f" ({last_line(self._gate_said)})" if self._gate_said else ""
            )
        self._workdir = event.get("cwd", "")
        yield from self._in_conversation(event["session_id"])

    def _read_assistant(self, event: Json) -> Iterator[ev.Event]:
        message = event["message"]
        if event.get("error"):
            self._api_error = str(event["error"])
            return
        if not event.get("parent_tool_use_id"):
            self._last_message = message
        for block in message["content"]:
            if block["type"] == "text":
                yield from said(block["text"].strip())
            elif block["type"] == "tool_use":
                yield from self._called(
                    block["id"], block["name"], block["input"], bool(event.get("parent_tool_use_id"))
                )
        yield from self._count(message["id"], message["usage"])

    def _read_user(self, event: Json) -> Iterator[ev.Event]:
        content = event["message"]["content"]
        if event.get("isReplay"):
            echo = tools.result_text(event["message"])
            self.heard += [message_id for message_id, text in self._unheard.items() if text in echo]
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                yield from self._returned(
                    block["tool_use_id"], tools.result_text(block), bool(block.get("is_error"))
                )

    def _count(self, message_id: str, usage: Json) -> Iterator[ev.Event]:
        if self._meter.count(message_id, usage):
            # The stream has dollars only at its end, but it answers when it is asked.
            self.question = _COST_QUESTION
            yield self._meter.spent

    def _read_result(self, result: Json) -> Iterator[ev.Event]:
        self._result, self.listens, self.has_finished = result, False, True
        if "No conversation found" in str(result.get("errors")):
            yield ev.ConversationChanged(None)
            return
        self.context_used = self._meter.context_used(result, self._last_message)
        self._meter.read_result(result)
        yield self._meter.spent


def _user_message(text: str) -> bytes:
    return json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n"

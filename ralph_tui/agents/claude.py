"""Claude Code, run with `-p` and a stream of JSON in each direction."""

import json
import time
from collections.abc import Iterator

from ralph_tui.agents import claude_command, hooks, tool_text, usage_limit
from ralph_tui.agents.adapter import (
    ADD_CREDIT,
    CHOOSE_A_MODEL,
    OwnPaths,
    Reply,
    Turn,
    clouds_named_in,
    said,
    with_remedy,
)
from ralph_tui.agents.catalog import CLAUDE
from ralph_tui.agents.claude_usage import Meter
from ralph_tui.agents.fields import Fields, Json
from ralph_tui.agents.streaming import Streaming
from ralph_tui.journal import events as ev
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.system.text import last_line, one_line, plain

_REMEDIES = {"billing_error": ADD_CREDIT, "model_not_found": CHOOSE_A_MODEL}
# The variables that choose a cloud provider, whose credentials are not a login or a key of Anthropic's.
_CLOUD_LOGINS = {
    "CLAUDE_CODE_USE_BEDROCK": "Renew your AWS credentials (`aws sso login`, or AWS_BEARER_TOKEN_BEDROCK)",
    "CLAUDE_CODE_USE_VERTEX": "Renew your Google Cloud credentials (`gcloud auth application-default login`)",
    "CLAUDE_CODE_USE_FOUNDRY": "Renew your Azure credentials (`az login`, or ANTHROPIC_FOUNDRY_API_KEY)",
}
_LOGIN_FAULTS = ("authentication_failed", "cloud_credential_error")
_NO_GATE = (
    "Claude Code did not load the gate that checks its tool calls{cause}. "
    "Take --bare or --safe-mode out of agent_command, or allow hooks in its managed settings. "
    "`ralph-cockpit doctor` tries the gate."
)
# Claude Code would retry a refused key for three minutes. The first tries may only be renewing a login.
_REFUSALS_TOLERATED = 2
_COST_QUERY = b'{"type":"control_request","request_id":"cost","request":{"subtype":"get_session_cost"}}\n'
_TRANSIENT_FAULTS = ("rate_limit", "server_error", "overloaded", "unknown")


class Claude(Streaming):
    reports_on_interrupt = True

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self.listens = True
        self._meter = Meter(turn.spent_before)
        self._gate_said, self._is_clearing_goal = "", turn.forks
        self._unheard: dict[str, str] = {}
        self._last_message = Fields({})
        self._api_error = ""
        self._resets_at: float | None = None
        self._result: Json | None = None
        self._how_to_log_in, self._cloud = CLAUDE.how_to_log_in, ""

    def command(self) -> list[str]:
        return claude_command.arguments(self.turn)

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return claude_command.environment(self.turn, inherited)

    def prepare(self, inherited: dict[str, str]) -> None:
        variables = inherited | claude_command.variables_in_settings(inherited)
        for name, how in _CLOUD_LOGINS.items():
            if variables.get(name, "").lower() in ("1", "true", "yes", "on"):
                self._how_to_log_in, self._cloud = how, name

    def sandbox_paths(self) -> OwnPaths:
        return claude_command.own_paths()

    def clouds(self) -> list[str]:
        return clouds_named_in(self._cloud)

    def opening(self) -> bytes:
        # The fork of a session that has ended keeps its /goal, which would loop within our iteration.
        first = _user_message("/goal clear") if self.turn.forks else b""
        return first + _user_message(self.turn.prompt)

    def message(self, message_id: str, text: str) -> bytes:
        self._unheard[message_id] = text
        return _user_message(text)

    def read(self, lines: str) -> Iterator[ev.Event]:
        tokens = self._meter.spent.tokens
        yield from super().read(lines)
        if self._meter.spent.tokens != tokens and not self.has_finished:
            # The stream has dollars only at its end, but Claude Code answers when it is asked.
            self.query = _COST_QUERY
            yield self._meter.spent

    def reply(self, exit_code: int | None, stderr: str) -> Reply:
        result = self._result or {}
        text = plain(str(result.get("result") or ""))
        if self.fatal_error:
            return Reply("", self.fatal_error, fatal=True)
        # A limit that was reported earlier explains no other failure, such as a timeout of ours.
        reported = self._resets_at if result.get("is_error") and self._api_error == "rate_limit" else None
        if resets_at := reported or usage_limit.reset_in(text, time.time()):
            return Reply("", one_line(text), limited_until=resets_at)
        if result and not result.get("is_error"):
            return Reply(text)
        if exit_code is None or result.get("terminal_reason") == "budget_exhausted":
            return Reply("")
        if not result:
            cause = last_line(stderr) or "it printed no error"
            return Reply("", f"exit {exit_code} with no result: {cause}", fatal=exit_code in CANNOT_RUN)
        cause = one_line(text or str(result.get("errors") or result.get("subtype")), 400)
        fault = "model_not_found" if result.get("api_error_status") == 404 else self._api_error
        if remedy := self._how_to_log_in if fault in _LOGIN_FAULTS else _REMEDIES.get(fault):
            return Reply("", with_remedy(cause, remedy), fatal=True)
        return Reply("", cause, transient=self._api_error in _TRANSIENT_FAULTS)

    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        match event.text("type"):
            case "system":
                yield from self._read_system(event)
            case "assistant":
                yield from self._read_assistant(event)
            case "user":
                yield from self._read_user(event)
            case "stream_event" if (inner := event.part("event")).text("type") == "message_delta":
                self._meter.count(event.text("api_message_id", ""), inner.part("usage"))
            case "control_response" if self.listens:
                answer = event.part("response").part("response", required=False)
                if self._meter.read_estimate(answer.text("text", "")):
                    yield self._meter.spent
            case "rate_limit_event":
                self._resets_at = _end_of_limit(event.part("rate_limit_info"))
            case "result":
                yield from self._read_result(event)

    def _read_system(self, event: Fields) -> Iterator[ev.Event]:
        match event.text("subtype"):
            case "hook_response":
                if hooks.GATE_MODULE in str(event.raw) or hooks.READY in event.text("stderr", ""):
                    self._gate_said = event.text("stderr", "")
            case "init":
                yield from self._read_init(event)
            case "compact_boundary":
                self.compacted = True
                yield ev.Noted("The agent's context was full, and has been compacted.")
            case "api_retry":
                error, attempt = event.text("error"), event.number("attempt")
                cause = one_line(f"{error}, HTTP {event.raw.get('error_status')}")
                yield ev.Noted(f"The model's API failed ({cause}); retry {attempt}.")
                if error in _LOGIN_FAULTS and attempt > _REFUSALS_TOLERATED:
                    refused = f"The API key or login was refused ({cause})"
                    self.fatal_error = with_remedy(refused, self._how_to_log_in)
            case "permission_denied":
                yield from self._refused_by_cli(event.text("tool_use_id"), _how_to_allow(event))

    def _read_init(self, event: Fields) -> Iterator[ev.Event]:
        # Hooks that run at the start report before this event, and it comes before the first request.
        if hooks.READY not in self._gate_said:
            self.fatal_error = _NO_GATE.format(cause=self._gate_said and f" ({last_line(self._gate_said)})")
        self._workdir, self.model = event.text("cwd", ""), one_line(event.text("model", ""), 80) or None
        yield from self._in_conversation(event.text("session_id"))

    def _read_assistant(self, event: Fields) -> Iterator[ev.Event]:
        message, is_nested = event.part("message"), bool(event.raw.get("parent_tool_use_id"))
        if error := event.raw.get("error"):
            self._api_error = str(error)
            return
        if not is_nested:
            self._last_message = message
        for block in message.parts("content"):
            if (kind := block.text("type")) == "text" and not self.is_flooding:
                yield from said(block.text("text").strip())
            elif kind == "tool_use":
                given = block.part("input").raw
                yield from self._called(block.text("id"), block.text("name"), given, is_nested)
        self._meter.count(message.text("id", ""), message.part("usage", required=False))

    def _read_user(self, event: Fields) -> Iterator[ev.Event]:
        message = event.part("message")
        if event.raw.get("isReplay"):
            echo = tool_text.result_text(message)
            self.heard += [message_id for message_id, text in self._unheard.items() if text in echo]
        for block in message.parts("content") if isinstance(message.raw.get("content"), list) else ():
            if block.text("type") == "tool_result":
                failed = bool(block.raw.get("is_error"))
                yield from self._returned(block.text("tool_use_id"), tool_text.result_text(block), failed)

    def _read_result(self, result: Fields) -> Iterator[ev.Event]:
        if self._is_clearing_goal and not result.raw.get("is_error"):
            self._is_clearing_goal = False
            return
        self._result, self.listens, self.has_finished = result.raw, False, True
        if "No conversation found" in str(result.raw.get("errors")):
            yield ev.ConversationChanged(None)
            return
        self.context_used = self._meter.context_used(result, self._last_message)
        self._meter.read_result(result)
        yield self._meter.spent


def _end_of_limit(limit: Fields) -> float | None:
    """Return when a usage limit ends, or None if work can go on, as it can on paid extra usage."""
    has_extra_usage = limit.raw.get("isUsingOverage") or limit.text("overageStatus", "").startswith("allowed")
    if limit.text("status") != "rejected" or has_extra_usage:
        return None
    return min(filter(None, (limit.total("resetsAt"), limit.total("overageResetsAt"))), default=None)


def _how_to_allow(denial: Fields) -> str:
    tool = one_line(denial.text("tool_name"), 100)
    if "has been denied." in denial.text("message", "") or denial.text("decision_reason_type", "") == "rule":
        return "Take its deny rule out of your Claude settings"
    if tool in CLAUDE.file_tools or tool in CLAUDE.shell_tools:
        return "Claude Code asks a person before it changes such a file. Make that change yourself"
    return f"Add {tool} to permissions.allow in ~/.claude/settings.json"


def _user_message(text: str) -> bytes:
    return json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n"

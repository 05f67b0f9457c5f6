"""What the CLIs that print one JSON event on each line have in common."""

import time
from abc import abstractmethod
from collections.abc import Iterator

from ralph_tui.agents import hooks, tool_text
from ralph_tui.agents.adapter import Adapter, Turn, said
from ralph_tui.agents.fields import Fields, Json, UnreadableError
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.system.text import one_line


class Streaming(Adapter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._workdir = turn.workdir
        self._conversation = turn.conversation
        self._open_calls: dict[str, tuple[str, Json, float]] = {}
        self._has_unreadable_line = False

    def read(self, lines: str) -> Iterator[ev.Event]:
        for line in lines.split("\n"):
            try:
                yield from self._read_event(Fields.parse(line)) if line.startswith("{") else said(line)
            except UnreadableError as error:
                if not self._has_unreadable_line:
                    self._has_unreadable_line = True
                    yield ev.Noted(f"A line of output was skipped ({error}): {one_line(line, 80)}")

    def read_record(self, record: Fields) -> Iterator[ev.Event]:
        """Yield our events for one that has been parsed already. Raises UnreadableError."""
        return self._read_event(record)

    @abstractmethod
    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        """Yield our events for one of the stream's. One of an unknown type is ignored."""

    def _in_conversation(self, conversation: str) -> Iterator[ev.Event]:
        if conversation != self._conversation:
            self._conversation = one_line(conversation)
            yield ev.ConversationChanged(self._conversation)

    def _called(self, call_id: str, tool: str, given: Json, nested: bool = False) -> Iterator[ev.Event]:
        self._open_calls[call_id] = tool, given, time.monotonic()
        if not self.is_flooding:
            name = ("└ " if nested else "") + one_line(tool, 60)
            target = tool_text.describe_call(given, self._workdir)
            yield ev.ToolCalled(name, target, tool_text.call_in_full(given))

    def _returned(
        self, call_id: str, text: str, failed: bool, seconds: float | None = None
    ) -> Iterator[ev.Event]:
        call = self._open_calls.pop(call_id, None)
        if call is None or (self.is_flooding and not failed):
            return
        tool, given, began = call
        label = self._label(tool, given)
        if failed and (refused := hooks.refusal_in(text)):
            yield ev.Refused(label, one_line(refused.reason, 400), refused.entry)
            return
        self.calls.append(Call(label, tool_text.digest(given, text)))
        if note := tool_text.describe_result(given, text, failed):
            output = tool_text.abridged(text) if "\n" in text.strip() else ""
            yield ev.ToolReturned(note, failed, round(seconds or time.monotonic() - began, 2), output)

    def _refused_by_cli(self, call_id: str, how_to_allow: str) -> Iterator[ev.Event]:
        """Yield the refusal of a call that the gate let through, but the CLI's own rules did not."""
        if call := self._open_calls.pop(call_id, None):
            yield self._own_refusal(self._label(*call[:2]), how_to_allow)

    def _own_refusal(self, label: str, how_to_allow: str) -> ev.Refused:
        return ev.Refused(
            label, f"{self.turn.agent.title} itself refused {label}.", how_to_allow=how_to_allow
        )

    def _label(self, tool: str, given: Json) -> str:
        return one_line(f"{tool} {tool_text.describe_call(given, self._workdir)}")

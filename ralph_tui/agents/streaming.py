"""What the CLIs that print one JSON event on each line have in common."""

import json
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from ralph_tui.agents import tools
from ralph_tui.agents.adapter import Adapter, Turn, said
from ralph_tui.agents.tools import Json
from ralph_tui.guard import refusal
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.system.text import one_line


class Streaming(Adapter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._workdir = turn.workdir
        self._conversation = turn.conversation
        self._open_calls: dict[str, tuple[str, Json, float]] = {}

    def read(self, lines: str) -> Iterator[ev.Event]:
        for line in lines.split("\n"):
            if not line.startswith("{"):
                yield from said(line)
                continue
            # An event in a shape that we do not know is skipped, as are unknown types.
            with suppress(
                ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError
            ):
                yield from self._read_event(_parsed(line))

    @abstractmethod
    def _read_event(self, event: Json) -> Iterator[ev.Event]: ...

    def _in_conversation(self, conversation: object) -> Iterator[ev.Event]:
        if conversation != self._conversation:
            self._conversation = one_line(str(conversation))
            yield ev.ConversationChanged(self._conversation)

    def _called(self, call_id: str, tool: str, given: Json, nested: bool = False) -> Iterator[ev.Event]:
        self._open_calls[call_id] = tool, given, time.monotonic()
        if not self.is_flooding:
            name = ("└ " if nested else "") + one_line(tool, 60)
            yield ev.ToolCalled(name, tools.describe_call(given, self._workdir), tools.call_in_full(given))

    def _returned(
        self, call_id: str, text: str, failed: bool, seconds: float | None = None
    ) -> Iterator[ev.Event]:
        tool, given, began = self._open_calls.pop(call_id)
        if self.is_flooding and not failed:
            return
        label = one_line(f"{tool} {tools.describe_call(given, self._workdir)}")
        if failed and (refused := refusal.found_in(text)):
            yield ev.Refused(label, one_line(refused.reason, 400), refused.entry)
            return
        self.calls.append(Call(label, tools.digest(given, text)))
        if note := tools.describe_result(given, text, failed):
            output = tools.abridged(text) if "\n" in text.strip() else ""
            yield ev.ToolReturned(note, failed, round(seconds or time.monotonic() - began, 2), output)


def _parsed(line: str) -> Json:
    try:
        event: Json = msgspec.json.decode(line)
    except msgspec.DecodeError:
        # JavaScript cuts a string in the middle of a character, and only this parser takes that.
        event = json.loads(line)
    return event

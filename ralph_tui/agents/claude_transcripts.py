"""The transcripts that Claude Code keeps of the sessions in a folder, for a loop that we only watch."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from ralph_tui.agents import claude_command
from ralph_tui.agents.adapter import Turn
from ralph_tui.agents.catalog import CLAUDE
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.fields import Fields
from ralph_tui.journal import events as ev
from ralph_tui.system import clock

# The most bytes that one poll reads. A session's past can be far longer.
_MOST_READ = 32_000_000


class Transcripts(Claude):
    """Reads transcripts with Claude's adapter, since their records have the shape of the stream's events."""

    def __init__(self, folder: Path, since: float, session: str | None, mentioning: bytes = b"") -> None:
        """Read the records after `since`: of one `session`, or of every session that mentions a word."""
        super().__init__(Turn(CLAUDE, workdir=str(folder)))
        settings = claude_command.settings_folder(os.environ)
        name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
        # A longer name is cut, and gets a hash.
        self._projects, self._name = settings / "projects", name if len(name) <= 200 else f"{name[:200]}*"
        self._since, self._session, self._mentioning = since, session, mentioning
        self._offsets: dict[Path, int] = {}
        self._our_sessions = {session} if session else set()
        self.answer = ""
        """The last message that ended a turn."""
        self.last_written = 0.0
        self.has_exited = self.is_within_a_turn = self._is_in_subagent = False

    @classmethod
    def of_plugin(cls, folder: Path, since: float, session: str | None) -> Self:
        return cls(folder, since, session, mentioning=b"ralph-loop")

    @property
    def tokens(self) -> int:
        return self._meter.spent.tokens or 0

    def new_events(self) -> Iterator[ev.Event]:
        for file in self._projects.glob(f"{self._name}/*.jsonl"):
            with suppress(OSError):
                if self._session in (None, file.stem):
                    yield from self._read_on(file, file.stem)
                # While a subagent works, the session's own transcript stands still.
                if file.stem in self._our_sessions or not (self._session or self._mentioning):
                    for nested in file.with_suffix("").glob("subagents/**/*.jsonl"):
                        yield from self._read_on(nested, file.stem)

    def _read_on(self, file: Path, session: str) -> Iterator[ev.Event]:
        if (written := file.stat().st_mtime) < self._since:
            return
        with file.open("rb") as opened:
            start = max(self._offsets.get(file, 0), opened.seek(0, os.SEEK_END) - _MOST_READ)
            opened.seek(start)
            lines, newline, _ = opened.read().rpartition(b"\n")
        self._offsets[file] = start + len(lines + newline)
        if lines and (session in self._our_sessions or self._mentioning in lines):
            self._our_sessions.add(session)
            self._is_in_subagent = file.stem != session
            self.last_written = max(self.last_written, written)
            yield from (e for e in self.read(lines.decode(errors="replace")) if isinstance(e, ev.ACTIVITY))

    def _read_event(self, event: Fields) -> Iterator[ev.Event]:
        if (kind := event.text("type")) == "cost-state":
            self.has_exited, self.is_within_a_turn = True, False
        if kind not in ("assistant", "user"):
            return
        # A subagent's past is read after its session's, so it cannot tell how the session stands now.
        self.has_exited &= self._is_in_subagent
        moment = clock.from_iso(event.text("timestamp"))
        if moment is None or moment < self._since:
            return
        if self._is_in_subagent:
            yield from super()._read_event(Fields(event.raw | {"parent_tool_use_id": "subagent"}))
            return
        yield from super()._read_event(event)
        message = event.part("message")
        self.is_within_a_turn = message.raw.get("stop_reason") != "end_turn"
        if not self.is_within_a_turn:
            texts = [block.text("text") for block in message.parts("content") if block.text("type") == "text"]
            self.answer = "\n".join(texts) or self.answer

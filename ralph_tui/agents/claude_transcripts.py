"""The transcripts that Claude Code keeps of the sessions in a folder, for a loop that we only watch."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ralph_tui.agents.adapter import Turn
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.tools import Json
from ralph_tui.journal import events as ev

# Of what has been written since the last look. A session's past can be far longer.
_MOST_READ = 32_000_000


class Transcripts(Claude):
    """A transcript's records have the shape of the stream's events."""

    def __init__(
        self, turn: Turn, folder: Path, since: float, session: str | None, mentioning: bytes = b""
    ) -> None:
        """Of the records after `since`: those of one `session`, or of all that mention something."""
        super().__init__(turn)
        settings = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
        # A longer name is cut, and gets a hash.
        self._projects, self._name = settings / "projects", name if len(name) <= 200 else f"{name[:200]}*"
        self._since, self._session, self._mentioning = since, session, mentioning
        self._offsets: dict[Path, int] = {}
        self._ours: set[Path] = set()
        self.answer = ""
        """The last message that ended a turn."""
        self.last_written = 0.0
        self.has_exited = self.is_within_a_turn = False

    @property
    def tokens(self) -> int:
        return self._meter.spent.tokens or 0

    def news(self) -> Iterator[ev.Event]:
        for file in self._projects.glob(f"{self._name}/*.jsonl"):
            with suppress(OSError):
                if self._session in (None, file.stem) and (written := file.stat().st_mtime) >= self._since:
                    yield from self._read_on(file, written)

    def _read_on(self, file: Path, written: float) -> Iterator[ev.Event]:
        with file.open("rb") as opened:
            start = max(self._offsets.get(file, 0), opened.seek(0, os.SEEK_END) - _MOST_READ)
            opened.seek(start)
            lines, newline, _ = opened.read().rpartition(b"\n")
        self._offsets[file] = start + len(lines + newline)
        if lines and (file in self._ours or self._session or self._mentioning in lines):
            self._ours.add(file)
            self.last_written = max(self.last_written, written)
            yield from (e for e in self.read(lines.decode(errors="replace")) if isinstance(e, ev.ACTIVITY))

    def _read_event(self, event: Json) -> Iterator[ev.Event]:
        if event["type"] == "cost-state":
            self.has_exited, self.is_within_a_turn = True, False
        if event["type"] not in ("assistant", "user"):
            return
        self.has_exited, moment = False, datetime.fromisoformat(event["timestamp"]).timestamp()
        if moment < self._since:
            return
        yield from super()._read_event(event)
        self.is_within_a_turn = event["message"].get("stop_reason") != "end_turn"
        if not self.is_within_a_turn:
            texts = [block["text"] for block in event["message"]["content"] if block["type"] == "text"]
            self.answer = "\n".join(texts) or self.answer

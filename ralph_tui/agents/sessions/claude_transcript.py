"""The transcripts that Claude Code keeps of the sessions in a folder."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from ralph_tui.agents import claude_command
from ralph_tui.agents.adapter import Turn
from ralph_tui.agents.catalog import CLAUDE
from ralph_tui.agents.claude import Claude
from ralph_tui.agents.claude_usage import Meter
from ralph_tui.agents.fields import Fields
from ralph_tui.agents.sessions.transcript import Transcript, questions_in
from ralph_tui.agents.tail import Tail
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Usage
from ralph_tui.system import clock

# How much is read of a transcript of which only the recent part is wanted.
_RECENT_BYTES = 32_000_000
_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_START = re.compile(r"Recent commits:\n([0-9a-f]{7,64})\b")


class ClaudeTranscript(Transcript):
    def __init__(
        self, folder: Path, since: float = 0, session: str | None = None, home: Path | None = None
    ) -> None:
        """Read the records after `since`: of one `session`, or of every session in the folder."""
        super().__init__()
        name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
        self._projects = (home or claude_command.settings_folder(os.environ)) / "projects"
        # A longer name is cut, and gets a hash.
        self._name = name if len(name) <= 200 else f"{name[:200]}*"
        # The records have the shape of the stream's events, so the adapter can tell the activity.
        self._adapter = Claude(Turn(CLAUDE, workdir=str(folder)))
        self._since, self._session, self._mentioning = since, session, ""
        self._tails: dict[Path, Tail] = {}
        self._own_file: Path | None = None
        self._our_sessions = {session} if session else set()
        self._last_message: tuple[str, list[int]] = "", []
        self._last_round = self.script_prompt = ""
        self._has_open_goal = self._is_in_subagent = self.has_exited = False
        self.last_written = 0.0

    @classmethod
    def of_plugin(cls, folder: Path, since: float, session: str | None) -> Self:
        """Read the plugin's session, or if that is not known, each that mentions the plugin."""
        transcript = cls(folder, since, session)
        transcript._mentioning = "ralph-loop"
        return transcript

    def files(self) -> list[Path]:
        if self._own_file:
            return [self._own_file]
        found = list(self._projects.glob(f"{self._name}/{self._session or '*'}.jsonl"))
        self._own_file = found[0] if found and self._session else None
        return found

    def new_events(self, is_quiet: bool = False) -> Iterator[ev.Event]:
        self._adapter.is_flooding = is_quiet
        for file in self.files():
            with suppress(OSError):
                was_at_work = self.is_within_a_round or file not in self._tails
                yield from self._read_on(file, file.stem)
                # While a subagent works, the session's own transcript stands still.
                if file.stem in self._our_sessions and (was_at_work or self.is_within_a_round):
                    for nested in file.with_suffix("").glob("subagents/**/*.jsonl"):
                        yield from self._read_on(nested, file.stem)

    def _read_on(self, file: Path, session: str) -> Iterator[ev.Event]:
        if (stat := file.stat()).st_mtime < self._since:
            return
        if file not in self._tails:
            self._tails[file] = Tail(file, max(stat.st_size - _RECENT_BYTES, 0) if self._since else 0)
        self._is_in_subagent = file.stem != session
        yield from self._read_lines(self._wanted(self._tails[file].new_lines(), session))
        if session in self._our_sessions:
            self.last_written = max(self.last_written, stat.st_mtime)

    def _wanted(self, lines: Iterable[str], session: str) -> Iterator[str]:
        for line in lines:
            if session in self._our_sessions or self._mentioning in line:
                self._our_sessions.add(session)
                yield line

    def _read_record(self, record: Fields) -> Iterator[ev.Event]:
        kind = record.text("type", "")
        if kind in ("assistant", "user"):
            moment = clock.from_iso(record.text("timestamp")) if self._since or not self.began else 0
            self.began = self.began or moment or 0
            # A subagent's past is read after its session's, so it cannot tell how the session stands now.
            self.has_exited &= self._is_in_subagent
            if moment is not None and moment >= self._since:
                yield from self._read_message(kind, record)
        elif self._is_in_subagent:
            return
        elif kind == "attachment":
            self._read_attachment(record.part("attachment"))
        elif kind == "system" and record.text("subtype", "") == "turn_duration":
            self.awaits_verdict = self.is_within_a_round = False
        elif kind == "cost-state":
            meter = Meter(Usage())
            meter.read_result(Fields(record.raw | {"total_cost_usd": record.raw.get("totalCostUSD")}))
            self.final_usage = Usage(meter.spent.tokens, meter.spent.cost_usd)
            self.has_exited, self.is_within_a_round, self.awaits_verdict = True, False, False

    def _read_message(self, kind: str, record: Fields) -> Iterator[ev.Event]:
        message = record.part("message")
        if kind == "assistant":
            self._count_message(message)
        if kind == "user" and not self._is_in_subagent:
            self._follow_user(message, record.text("entrypoint", "").startswith("sdk"))
        elif not self._is_in_subagent:
            self._follow_assistant(message)
        nested = {"parent_tool_use_id": "subagent"} if self._is_in_subagent else {}
        events = self._adapter.read_record(Fields(record.raw | nested))
        yield from (event for event in events if isinstance(event, ev.ACTIVITY))
        self._adapter.calls.clear()
        self._understood += 1

    def _count_message(self, message: Fields) -> None:
        """Count a message's new tokens. Its usage is repeated with each of its blocks."""
        counts, name = list(map(message.part("usage", required=False).total, _COUNTS)), message.text("id", "")
        before = self._last_message[1] if name == self._last_message[0] else []
        fresh, written, cached, output = (
            max(now - old, 0) for now, old in zip(counts, before or [0] * len(counts), strict=True)
        )
        self._last_message = name, counts
        if any(counts):
            self._count(message.text("model", ""), fresh + written + cached, cached, output)
            self.model = self.model if self._is_in_subagent else message.text("model", "") or None

    def _follow_user(self, message: Fields, is_from_a_script: bool) -> None:
        content, self.question = message.raw.get("content"), None
        if is_from_a_script and isinstance(content, str):
            self.script_prompt = self.script_prompt or content
        # A command such as /model is written as a message too, but begins no round.
        self.is_within_a_round |= not (
            isinstance(content, str) and content.startswith(("<command-", "<local-"))
        )

    def _follow_assistant(self, message: Fields) -> None:
        blocks = message.parts("content")
        for call in (block for block in blocks if block.text("type") == "tool_use"):
            self._follow_call(call.text("name"), call.part("input"))
        self.is_within_a_round = message.text("stop_reason", "") != "end_turn"
        if self.is_within_a_round:
            self.awaits_verdict = False
            return
        texts = [block.text("text") for block in blocks if block.text("type") == "text"]
        if message.text("id", "") != self._last_round:
            self._last_round, self.rounds, self.answer = message.text("id", ""), self.rounds + 1, ""
            self.is_achieved, self.awaits_verdict = False, self._has_open_goal
        self.answer = "\n".join(texts) or self.answer

    def _follow_call(self, tool: str, given: Fields) -> None:
        if tool == "AskUserQuestion":
            self.question = questions_in(given)
        elif tool == "CronCreate" and given.raw.get("recurring", True):
            self._set_goal(given.text("prompt"), given.text("cron"))
        elif tool == "CronDelete" and self.schedule:
            self._set_goal(None)

    def _read_attachment(self, attachment: Fields) -> None:
        if attachment.text("type", "") == "session_context" and self.start_commit is None:
            found = _START.search(attachment.part("context").text("gitStatus", ""))
            self.start_commit = found[1] if found else None
        if attachment.text("type", "") != "goal_status":
            return
        is_met = bool(attachment.raw.get("met"))
        self._has_open_goal, self.awaits_verdict = not is_met, False
        if attachment.raw.get("sentinel"):
            # A sentinel that says "met" only drops the goal. That is no success.
            self._set_goal(None if is_met else attachment.text("condition"))
        else:
            self.is_achieved = is_met


def script_prompt_in(folder: Path) -> str:
    """Return the prompt of the folder's newest session, if a script gave it, as a shell loop does."""
    files = ClaudeTranscript(folder).files()
    if newest := max(files, key=lambda file: file.stat().st_mtime, default=None):
        (transcript := ClaudeTranscript(folder, session=newest.stem)).catch_up()
        return transcript.script_prompt
    return ""

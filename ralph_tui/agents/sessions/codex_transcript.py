"""The rollout that Codex keeps of a thread."""

import glob
from collections.abc import Iterator
from pathlib import Path

from ralph_tui.agents import tool_text
from ralph_tui.agents.adapter import said
from ralph_tui.agents.codex import COUNTS
from ralph_tui.agents.fields import Fields
from ralph_tui.agents.sessions.transcript import Transcript, questions_in
from ralph_tui.agents.tail import Tail
from ralph_tui.journal import events as ev
from ralph_tui.system import clock
from ralph_tui.system.text import one_line


class CodexTranscript(Transcript):
    def __init__(self, home: Path, thread: str) -> None:
        super().__init__()
        self._home, self._thread = home, thread
        self._tail: Tail | None = None
        self._is_quiet = False
        self.folder: str | None = None
        self.is_one_call = self.is_of_a_subagent = False
        self.turn: str | None = None
        """The id of the turn that is under way."""

    def new_events(self, is_quiet: bool = False) -> Iterator[ev.Event]:
        if self._tail is None:
            files = self._home.glob(f"sessions/*/*/*/rollout-*{glob.escape(self._thread)}.jsonl")
            self._tail = next(map(Tail, files), None)
        self._is_quiet = is_quiet
        return self._read_lines(self._tail.new_lines() if self._tail else ())

    def _read_record(self, record: Fields) -> Iterator[ev.Event]:
        payload = record.part("payload", required=False)
        match record.text("type", ""):
            case "session_meta" if self.folder is None:
                self._read_origin(payload)
            case "token_usage_record":
                self.model = payload.text("model")
                self._count(self.model, *map(payload.part("usage").total, COUNTS))
            case "event_msg":
                self._read_event(payload)
            case "response_item":
                yield from self._read_item(payload)

    def _read_origin(self, origin: Fields) -> None:
        self.folder, source = origin.text("cwd"), origin.raw.get("source")
        self.began = clock.from_iso(origin.text("timestamp", "")) or 0
        self.is_one_call, self.is_of_a_subagent = source == "exec", isinstance(source, dict)
        self.start_commit = origin.part("git", required=False).text("commit_hash", "") or None

    def _read_event(self, event: Fields) -> None:
        match event.text("type", ""):
            case "thread_goal_updated":
                if (goal := event.part("goal").text("objective")) != self.goal:
                    self._set_goal(goal)
            case "thread_goal_cleared":
                self._set_goal(None)
            case "task_started":
                self.turn, self.is_within_a_round, self.is_achieved = event.text("turn_id"), True, False
                self._understood += 1
            case "task_complete" | "turn_aborted":
                self.turn, self.is_within_a_round, self.question = None, False, None
                self.rounds, self.answer = self.rounds + 1, event.text("last_agent_message", "")

    def _read_item(self, item: Fields) -> Iterator[ev.Event]:
        match item.text("type", ""):
            case "message" if item.text("role") == "assistant" and not self._is_quiet:
                yield from said("\n".join(part.text("text", "") for part in item.parts("content")))
            case "function_call":
                tool, given = item.text("name"), Fields.parse(item.text("arguments"))
                self.question = questions_in(given) if tool == "request_user_input" else None
                if tool == "update_goal":  # The model's own end of a goal writes no event.
                    self.is_achieved = given.text("status", "") == "complete"
                if not self._is_quiet:
                    yield self._call(tool, given)
            case "function_call_output":
                self.question = None
            case "custom_tool_call" if not self._is_quiet:
                yield ev.ToolCalled(one_line(item.text("name"), 60), one_line(item.text("input"), 200))

    def _call(self, tool: str, given: Fields) -> ev.ToolCalled:
        name, arguments = (
            ("Bash", {"command": given.text("cmd")}) if "cmd" in given.raw else (tool, given.raw)
        )
        target = tool_text.describe_call(arguments, self.folder or "")
        return ev.ToolCalled(one_line(name, 60), target, tool_text.call_in_full(arguments))

"""Any program: the prompt on its input, plain text on its output."""

import os
import time
from collections.abc import Iterator

from ralph_tui.agents import claude_command, usage_limit
from ralph_tui.agents.adapter import Adapter, OwnPaths, Reply, Turn, said
from ralph_tui.journal.events import Event
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.system.text import last_line, plain

_LONGEST_ANSWER = 256_000
# Fewer lines in a row than this may be the agent saying what the brief told it to say.
_SHORTEST_ECHO = 3


class Custom(Adapter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._output = ""

    def command(self) -> list[str]:
        return list(self.turn.program)

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return {**inherited, "RALPH_MODEL": self.turn.model} if self.turn.model else inherited

    def sandbox_paths(self) -> OwnPaths:
        """Return Claude Code's paths, since many a custom agent is a script around it."""
        if not claude_command.settings_folder(os.environ).is_dir():
            return OwnPaths()
        of_claude = claude_command.own_paths()
        return OwnPaths(of_claude.writable, read_only=of_claude.settings)

    def read(self, lines: str) -> Iterator[Event]:
        self._output = (self._output + lines)[-_LONGEST_ANSWER:]
        return said(lines)

    def reply(self, exit_code: int | None, stderr: str) -> Reply:
        answer = without_echo(plain(self._output), plain(self.turn.prompt))
        sole_message = answer or plain(stderr)
        if resets_at := usage_limit.reset_in(sole_message, time.time()):
            return Reply("", last_line(sole_message), limited_until=resets_at)
        if not exit_code:
            return Reply(answer)
        cause = last_line(stderr) or last_line(answer) or "it printed nothing"
        return Reply(answer, error=f"exit {exit_code}: {cause}", fatal=exit_code in CANNOT_RUN)


def without_echo(output: str, prompt: str) -> str:
    prompt_runs = {words for _, words in _runs(prompt.splitlines())}
    lines = output.splitlines()
    echoed = {index for indexes, words in _runs(lines) if words in prompt_runs for index in indexes}
    return "\n".join(line for index, line in enumerate(lines) if index not in echoed).strip()


def _runs(lines: list[str]) -> Iterator[tuple[list[int], tuple[str, ...]]]:
    """Yield every stretch of a few consecutive lines that are not blank: their indexes, and their text."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    for start in range(len(filled) - _SHORTEST_ECHO + 1):
        indexes = filled[start : start + _SHORTEST_ECHO]
        yield indexes, tuple(lines[index].strip() for index in indexes)

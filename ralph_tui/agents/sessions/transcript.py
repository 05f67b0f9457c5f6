"""What the record of a session says, whichever agent keeps it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from ralph_tui.agents import prices
from ralph_tui.agents.fields import Fields, UnreadableError
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Usage

# So many lines without one that makes sense show that the format has changed.
_LINES_TO_JUDGE_BY = 10


class Transcript(ABC):
    def __init__(self) -> None:
        self.goal: str | None = None
        self.schedule: str | None = None
        """The cron line on which the goal is repeated, if it is a /loop."""
        self.began = 0.0
        self.start_commit: str | None = None
        self.model: str | None = None
        self.rounds = 0
        self.answer = ""
        """The last message that ended a round."""
        self.is_within_a_round = self.awaits_verdict = self.is_achieved = False
        self.question: str | None = None
        """What a tool is asking the user."""
        self.final_usage: Usage | None = None
        """The agent's own totals, which it writes as it exits."""
        self._used: dict[str, prices.Tokens] = {}
        self._priced: tuple[int, float | None] = 0, None
        self._lines = self._understood = self._unreadable = 0

    @abstractmethod
    def new_events(self, is_quiet: bool = False) -> Iterator[ev.Event]:
        """Read on, and yield the new activity. With `is_quiet`, only take note of how the session stands."""

    def catch_up(self) -> None:
        for _ in self.new_events(is_quiet=True):
            pass

    @property
    def is_understood(self) -> bool:
        return self._understood > self._unreadable

    @property
    def is_of_unknown_format(self) -> bool:
        return not self.is_understood and (self._unreadable > 0 or self._lines >= _LINES_TO_JUDGE_BY)

    @property
    def tokens(self) -> int:
        return sum(used.input + used.output for used in self._used.values())

    @property
    def dollars(self) -> float | None:
        """An estimate from the price list, or None if it has none of the models."""
        if self._priced[0] != self.tokens:
            known = [cost for cost in map(prices.dollars, self._used.values()) if cost is not None]
            self._priced = self.tokens, round(sum(known), 6) if known else None
        return self._priced[1]

    @abstractmethod
    def _read_record(self, record: Fields) -> Iterator[ev.Event]: ...

    def _read_lines(self, lines: Iterable[str]) -> Iterator[ev.Event]:
        for line in lines:
            self._lines += 1
            try:
                yield from self._read_record(Fields.parse(line))
            except UnreadableError:
                self._unreadable += 1

    def _count(self, model: str, given: int, cached: int, output: int) -> None:
        """Add to a model's tokens. `given` includes the cached ones."""
        old = self._used.get(model, prices.Tokens(model, 0, 0, 0, is_one_request=False))
        self._used[model] = old._replace(
            input=old.input + given, cached=old.cached + cached, output=old.output + output
        )

    def _set_goal(self, goal: str | None, schedule: str | None = None) -> None:
        self.goal, self.schedule, self.is_achieved = goal, schedule, False


def questions_in(given: Fields) -> str:
    """Return the questions in a call of either agent's tool for asking the user."""
    return "\n".join(each.text("question") for each in given.parts("questions"))

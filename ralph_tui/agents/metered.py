"""A CLI whose stream has tokens only at its end, and no dollars. Its session files have each request."""

import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ralph_tui.agents import prices
from ralph_tui.agents.adapter import Turn
from ralph_tui.agents.fields import Fields, UnreadableError
from ralph_tui.agents.one_shot import OneShot
from ralph_tui.agents.tail import Tail
from ralph_tui.journal import events as ev


class Metered(OneShot):
    poll_interval = 1.0

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._bill, self._reported = prices.Bill(), ev.Spent()
        self._began, self._next_poll = time.time(), 0.0
        self._tails: dict[Path, Tail] = {}
        self._has_named_unpriced = False

    def poll(self) -> Iterator[ev.Event]:
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + self.poll_interval
            self._read_sessions()
            yield from self._news()

    def last_events(self, exit_code: int | None) -> Iterator[ev.Event]:
        self._read_sessions()
        yield from self._news()
        yield from super().last_events(exit_code)

    @abstractmethod
    def _session_files(self) -> Iterable[Path]:
        """Return the session files of the conversation and its subagents."""

    @abstractmethod
    def _request_in(self, record: Fields) -> tuple[str, prices.Tokens] | None:
        """Return the id and the tokens of the request that a line of a session file stands for."""

    def _read_sessions(self) -> None:
        for file in self._session_files() if self._conversation else ():
            for line in self._new_lines(file):
                with suppress(UnreadableError, ValueError):
                    record = Fields.parse(line)
                    is_of_this_turn = (
                        datetime.fromisoformat(record.text("timestamp")).timestamp() >= self._began
                    )
                    if is_of_this_turn and (request := self._request_in(record)):
                        self._bill.add(*request)

    def _new_lines(self, file: Path) -> Iterator[str]:
        return (line for line in self._tails.setdefault(file, Tail(file)).new_lines() if 'tokens"' in line)

    def _news(self) -> Iterator[ev.Event]:
        if (spent := self._bill.spent).tokens != self._reported.tokens:
            self._reported = spent
            yield spent
        if (model := self._bill.unpriced) and self.turn.has_budget:
            self.fatal_error = prices.no_price(model)
        elif model and self.turn.dollars_left is not None and not self._has_named_unpriced:
            self._has_named_unpriced = True
            yield ev.Noted(f"No price is known for the model {model}, so daily_budget does not count it.")

"""A look at another machine's runs, sent as what has changed since the last."""

import time
from typing import Any, NamedTuple

import msgspec

from ralph_tui.fleet.following import Look
from ralph_tui.fleet.run_follower import Detail
from ralph_tui.journal.summary import Summary


class News(NamedTuple):
    time: float
    """By that machine's clock."""
    ids: list[str]
    changed: list[Summary]
    detail: dict[str, tuple[int, Any]] | None
    """Each field that differs. Of one that is a sequence: how many items stay, and those that follow."""
    spent_today: float | None


class Sender:
    def __init__(self) -> None:
        self._runs: dict[str, Summary] = {}
        self._detail: dict[str, Any] = {}

    def news_in(self, look: Look) -> News:
        changed = [run for run in look.runs if self._runs.get(run.id) != run]
        fields, before = look.detail._asdict() if look.detail else {}, self._detail
        self._runs, self._detail = {run.id: run for run in look.runs}, fields
        detail = {
            name: _rest(before.get(name), value)
            for name, value in fields.items()
            if name not in before or before[name] != value
        }
        return News(time.time(), list(self._runs), changed, detail if fields else None, look.spent_today)


class Receiver:
    def __init__(self) -> None:
        self.runs: dict[str, Summary] = {}
        self._detail: dict[str, Any] = {}

    def take(self, news: News) -> Detail | None:
        known = self.runs | {run.id: run for run in news.changed}
        self.runs = {run_id: known[run_id] for run_id in news.ids}
        for name, (kept, raw) in (news.detail or {}).items():
            value = msgspec.convert(raw, Detail.__annotations__[name])
            self._detail[name] = self._detail[name][:kept] + value if kept else value
        return None if news.detail is None else Detail(**self._detail)


def _rest(before: object, value: object) -> tuple[int, object]:
    if type(before) is tuple and type(value) is tuple and value[: len(before)] == before:
        return len(before), value[len(before) :]
    return 0, value

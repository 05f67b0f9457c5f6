"""Another machine's runs for the cockpit, sent as what has changed since the last request."""

import time
from typing import Any, NamedTuple

import msgspec

from ralph_tui.fleet.requests import Request
from ralph_tui.fleet.views.detail import Detail, Focus
from ralph_tui.fleet.views.monitor import Monitor, Overview
from ralph_tui.journal.summary import Summary


class Updates(NamedTuple):
    time: float
    """When the updates were made, by the sending machine's clock."""
    ids: list[str]
    changed: list[Summary]
    detail: dict[str, tuple[int, Any]] | None
    """Each field that differs, with its value. For a sequence: how many items stay, and those that follow."""
    spent_today: float | None


class Sender:
    def __init__(self) -> None:
        self._runs: dict[str, Summary] = {}
        self._detail: dict[str, Any] = {}

    def updates_in(self, overview: Overview) -> Updates:
        changed = [run for run in overview.runs if self._runs.get(run.id) != run]
        fields, before = overview.detail._asdict() if overview.detail else {}, self._detail
        self._runs, self._detail = {run.id: run for run in overview.runs}, fields
        differing = [name for name in fields if name not in before or before[name] != fields[name]]
        detail = {name: _difference(before.get(name), fields[name]) for name in differing} if fields else None
        return Updates(time.time(), list(self._runs), changed, detail, overview.spent_today)


# A server has one client, and remembers what it has sent for as long as the link lasts.
_monitor, _sender = Monitor(), Sender()


class GetUpdates(Request[Updates]):
    is_repeatable = True
    timeout = 20
    focus: Focus

    def perform(self) -> Updates:
        return _sender.updates_in(_monitor.read(self.focus, always_one=False))


class Receiver:
    def __init__(self) -> None:
        self.runs: dict[str, Summary] = {}
        self._detail: dict[str, Any] = {}

    def take(self, updates: Updates) -> Detail | None:
        known = self.runs | {run.id: run for run in updates.changed}
        self.runs = {run_id: known[run_id] for run_id in updates.ids}
        for name, (kept, raw) in (updates.detail or {}).items():
            value = msgspec.convert(raw, Detail.__annotations__[name])
            self._detail[name] = self._detail[name][:kept] + value if kept else value
        return None if updates.detail is None else Detail(**self._detail)


def _difference(before: object, value: object) -> tuple[int, object]:
    """Return how many items stay and the new ones, for a tuple that has only grown. Else 0 and the value."""
    if type(before) is tuple and type(value) is tuple and value[: len(before)] == before:
        return len(before), value[len(before) :]
    return 0, value

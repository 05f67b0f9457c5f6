"""Following all runs, here and on other machines, and one of them in detail. Only what is new is read."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec.structs import replace

from ralph_tui.display import health
from ralph_tui.fleet import recovery
from ralph_tui.fleet.views import activity
from ralph_tui.fleet.views.detail import Detail, DetailReader, Focus
from ralph_tui.journal import ledger
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder, runs_folder
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.files import fingerprint

if TYPE_CHECKING:
    from ralph_tui.fleet.views.sessions import Sessions

_SWEEP_EVERY = 0.9
_SESSIONS_EVERY = 2.9


class Overview(NamedTuple):
    runs: list[Summary]
    """All runs, with those that need the user most first."""
    detail: Detail | None
    spent_today: float | None
    folders: frozenset[Path]
    """The folders in which a change makes it worth reading the runs again."""
    unreadable: str | None = None
    """Why there is no detail."""
    troubles: tuple[tuple[str, str], ...] = ()
    """Each machine that is out of reach, with the reason."""


class OtherMachine(Protocol):
    """What was last heard from another machine. Reading it never waits for that machine."""

    name: str
    detail: Detail | None
    spent_today: float | None

    @property
    def trouble(self) -> str | None: ...

    def runs(self) -> list[Summary]: ...

    def focus_on(self, focus: Focus) -> None: ...


class Monitor:
    def __init__(self, others: Sequence[OtherMachine] = ()) -> None:
        self._others = others
        self._ended: dict[str, tuple[object, Summary]] = {}
        self._fresh: dict[str, Summary] = {}
        self._swept_at = 0.0
        self._run: DetailReader | None = None
        self._sessions: Sessions | None = None
        self._elsewhere: tuple[float, object, list[Summary]] | None = None

    def read(self, focus: Focus, always_one: bool = True) -> Overview:
        """Return all runs, and the one in focus in detail.

        With `always_one`, the first run is read in detail if no run is in focus.
        """
        here = self._read_here(focus, always_one and ":" not in (focus.run or ""))
        if not self._others:
            return here
        for other in self._others:
            other.focus_on(focus)
        runs = [*here.runs, *(run for other in self._others for run in other.runs())]
        details = (other.detail for other in self._others if other.detail and other.detail.id == focus.run)
        amounts = filter(None, [here.spent_today, *(other.spent_today for other in self._others)])
        return here._replace(
            runs=health.worst_first(runs),
            detail=next(details, here.detail),
            spent_today=sum(amounts) or None,
            troubles=tuple((other.name, other.trouble) for other in self._others if other.trouble),
        )

    def _read_here(self, focus: Focus, always_one: bool) -> Overview:
        # A key that moves the selection asks for a reading too, and should not wait for a hundred other runs.
        if time.monotonic() - self._swept_at >= _SWEEP_EVERY:
            self._swept_at, self._fresh = time.monotonic(), {}
        self._fresh.pop(focus.run or "", None)
        self._fresh = {f.id: self._fresh.get(f.id) or self._summary(f) for f in all_run_folders()}
        listed = health.worst_first([*self._fresh.values(), *self._sessions_elsewhere()])
        overview = Overview(listed, None, ledger.today(), frozenset([runs_folder()]))
        first = listed[0] if listed and always_one else None
        chosen = next((run for run in listed if run.id == focus.run), first)
        if chosen is None or chosen.session:
            return overview
        try:
            # A replay that is made again keeps its id, but not its journal.
            if self._run is None or self._run.identity != (chosen.id, chosen.created_at):
                self._run = DetailReader(run_folder(chosen.id))
            detail = self._run.detail(focus)
            return overview._replace(detail=detail, folders=overview.folders | self._run.folders)
        except (CockpitError, OSError) as error:
            return overview._replace(unreadable=explain(error))

    def _sessions_elsewhere(self) -> list[Summary]:
        """Return the sessions that no run watches. The first reading has none, so as to be quick."""
        watching = [run.id for run in self._fresh.values() if run.watched and run.is_live]
        if self._elsewhere is None:
            self._elsewhere = -math.inf, watching, []
        elif time.monotonic() - self._elsewhere[0] >= _SESSIONS_EVERY or watching != self._elsewhere[1]:
            from ralph_tui.fleet.views import sessions

            self._sessions = self._sessions or sessions.Sessions()
            live = self._sessions.live(list(self._fresh.values()))
            self._elsewhere = (
                time.monotonic(),
                watching,
                [sessions.as_a_run(s) for s in live if s.run is None],
            )
        return self._elsewhere[2]

    def _summary(self, folder: RunFolder) -> Summary:
        journal = fingerprint(folder.journal)
        known = self._ended.get(folder.id)
        if known and known[0] == journal:
            return known[1]
        summary = recovery.recover(folder)
        if not summary.is_live:
            self._ended[folder.id] = journal, summary
        elif summary.state == "running":
            with suppress(OSError):
                return replace(summary, doing=activity.doing_now(folder))
        return summary

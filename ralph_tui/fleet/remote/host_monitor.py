"""Following another machine, on a thread of its own, so that a slow one never stalls the screen."""

import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.remote.client import Link
from ralph_tui.fleet.remote.updates import GetUpdates, Receiver
from ralph_tui.fleet.views.detail import Detail, Focus
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError

_POLL_INTERVAL = 1.0
_SLOW = 4
_LONGEST_PAUSE = 10
_REMEMBER_EVERY = 5


class HostMonitor:
    def __init__(self, name: str, on_update: Callable[[], object]) -> None:
        self.name, self._on_update = name, on_update
        self.detail: Detail | None = None
        self.spent_today: float | None = None
        self._runs, self._skew = machines.last_known(name), 0.0
        self._trouble: str | None = f"{name} is being reached…"
        self._asked_at: float | None = None
        self._seen_at = 0.0
        """When the machine last answered, by its own clock."""
        self._remembered: tuple[float, list[Summary]] = 0, self._runs
        self._focus = Focus()
        self._wake, self._stopped = threading.Event(), False
        threading.Thread(target=self._follow, daemon=True).start()

    @property
    def trouble(self) -> str | None:
        asked_at = self._asked_at
        is_slow = asked_at is not None and time.monotonic() - asked_at > _SLOW
        return self._trouble or (f"{self.name} is slow to answer." if is_slow else None)

    def runs(self) -> list[Summary]:
        runs = machines.as_of(self._seen_at, self._runs) if (trouble := self.trouble) else self._runs
        return machines.as_seen_here(self.name, runs, trouble, self._skew)

    def focus_on(self, focus: Focus) -> None:
        host, _, run = (focus.run or "").rpartition(":")
        focus = focus._replace(run=run) if host == self.name else Focus()
        if focus != self._focus:
            self._focus = focus
            self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _follow(self) -> None:
        link, receiver, pause = None, Receiver(), _POLL_INTERVAL
        while not self._stopped:
            self._wake.clear()
            try:
                if (current := machines.link_to(self.name)) is not link:
                    link, receiver = current, Receiver()
                self._update(current, receiver)
                pause = _POLL_INTERVAL
            except CockpitError as error:
                self._trouble, pause = str(error), min(pause * 1.5, _LONGEST_PAUSE)
                if link:
                    link.close()
            self._asked_at = None
            self._on_update()
            self._wake.wait(pause)

    def _update(self, link: Link, receiver: Receiver) -> None:
        self._asked_at = time.monotonic()
        updates = link.do(GetUpdates(self._focus))
        detail = receiver.take(updates)
        self._runs, self.spent_today = list(receiver.runs.values()), updates.spent_today
        self._seen_at = updates.time
        self._skew, self._trouble = round((time.time() - updates.time) / 5) * 5, None
        now = detail and detail.now and replace(detail.now, since=detail.now.since + self._skew)
        self.detail = detail and detail._replace(id=link.address(detail.id), now=now)
        when, known = self._remembered
        if self._runs != known and time.monotonic() - when > _REMEMBER_EVERY:
            self._remembered = time.monotonic(), self._runs
            machines.remember(self.name, machines.as_of(self._seen_at, self._runs))

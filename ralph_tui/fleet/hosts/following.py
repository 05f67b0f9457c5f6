"""Keeping up with another machine, on a thread of its own, so that a slow one never stalls the screen."""

import threading
import time
from collections.abc import Callable

from ralph_tui.fleet.hosts import machines
from ralph_tui.fleet.hosts.changes import News, Receiver
from ralph_tui.fleet.hosts.link import Link
from ralph_tui.fleet.run_follower import Detail, Focus
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError

_TICK = 1.0
_SLOW = 4
_GIVE_UP = 20
_LONGEST_PAUSE = 10
_REMEMBER_EVERY = 5


class HostFollower:
    def __init__(self, name: str, on_news: Callable[[], object]) -> None:
        self.name, self._on_news = name, on_news
        self.detail: Detail | None = None
        self.spent_today: float | None = None
        self._runs, self._skew = machines.last_known(name), 0.0
        self._trouble: str | None = f"{name} is being reached…"
        self._asked_at: float | None = None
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
        return machines.as_seen_here(self.name, self._runs, self.trouble, self._skew)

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
        link, receiver, pause = None, Receiver(), _TICK
        while not self._stopped:
            self._wake.clear()
            try:
                # The far end remembers what it has sent, for as long as the link lasts.
                if (current := machines.link_to(self.name)) is not link:
                    link, receiver = current, Receiver()
                self._look(current, receiver)
                self._trouble, pause = None, _TICK
            except CockpitError as error:
                self._trouble, pause = str(error), min(pause * 1.5, _LONGEST_PAUSE)
                if link:
                    link.close()
            self._asked_at = None
            self._on_news()
            self._wake.wait(pause)

    def _look(self, link: Link, receiver: Receiver) -> None:
        self._asked_at = time.monotonic()
        news: News = link.ask("look", News, self._focus, timeout=_GIVE_UP)
        detail = receiver.take(news)
        self._runs, self.spent_today = list(receiver.runs.values()), news.spent_today
        self._skew = round((time.time() - news.time) / 5) * 5
        self.detail = detail and detail._replace(id=f"{self.name}:{detail.id}")
        when, known = self._remembered
        if self._runs != known and time.monotonic() - when > _REMEMBER_EVERY:
            self._remembered = time.monotonic(), self._runs
            machines.remember(self.name, self._runs)

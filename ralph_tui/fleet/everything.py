"""The runs of this machine and of the others, in one list."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ralph_tui.display import health
from ralph_tui.fleet.following import Follower, Look
from ralph_tui.fleet.run_follower import Focus

if TYPE_CHECKING:
    from ralph_tui.fleet.hosts.following import HostFollower


class Everything:
    def __init__(self, hosts: list[str], on_news: Callable[[], object]) -> None:
        self._here = Follower()
        self._others: list[HostFollower] = []
        if hosts:
            from ralph_tui.fleet.hosts import following

            self._others = [following.HostFollower(name, on_news) for name in hosts]

    def look(self, wanted: Focus | None) -> Look:
        """It never waits for another machine. None asks for no detail."""
        focus = wanted or Focus()
        look = self._here.look(focus, always_one=wanted is not None and ":" not in (focus.run or ""))
        if not self._others:
            return look
        for other in self._others:
            other.focus_on(focus)
        details = (other.detail for other in self._others if other.detail and other.detail.id == focus.run)
        amounts = [amount for amount in (look.spent_today, *(o.spent_today for o in self._others)) if amount]
        return look._replace(
            runs=health.worst_first([*look.runs, *(run for other in self._others for run in other.runs())]),
            detail=next(details, look.detail),
            spent_today=sum(amounts) or None,
            troubles=tuple((other.name, trouble) for other in self._others if (trouble := other.trouble)),
        )

    def stop(self) -> None:
        for other in self._others:
            other.stop()

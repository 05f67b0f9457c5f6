"""The runs of this machine and of the others, in one list."""

from collections.abc import Callable

from ralph_tui.display import health
from ralph_tui.fleet.views.detail import Focus
from ralph_tui.fleet.views.monitor import Monitor, Overview


class AllMachines:
    def __init__(self, hosts: list[str], on_update: Callable[[], object]) -> None:
        self._here, self._others = Monitor(), []
        if hosts:
            from ralph_tui.fleet.remote.host_monitor import HostMonitor

            self._others = [HostMonitor(name, on_update) for name in hosts]

    def read(self, focus: Focus) -> Overview:
        """It never waits for another machine."""
        overview = self._here.read(focus, always_one=":" not in (focus.run or ""))
        if not self._others:
            return overview
        for other in self._others:
            other.focus_on(focus)
        details = (other.detail for other in self._others if other.detail and other.detail.id == focus.run)
        amounts = filter(None, [overview.spent_today, *(other.spent_today for other in self._others)])
        return overview._replace(
            runs=health.worst_first(
                [*overview.runs, *(run for other in self._others for run in other.runs())]
            ),
            detail=next(details, overview.detail),
            spent_today=sum(amounts) or None,
            troubles=tuple((other.name, trouble) for other in self._others if (trouble := other.trouble)),
        )

    def stop(self) -> None:
        for other in self._others:
            other.stop()

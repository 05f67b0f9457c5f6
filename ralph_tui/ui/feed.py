"""Bringing the runs' files to the screen: on a hint from the file watcher, and once a second besides."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ralph_tui.display import health
from ralph_tui.fleet.views.detail import Focus
from ralph_tui.fleet.views.monitor import Monitor, Overview
from ralph_tui.system import file_events

_POLL_INTERVAL = 1.0
# Hints that keep coming are taken ever less often, which leaves the screen time for keys.
_REST, _LONGEST_REST = 0.02, 0.5


class Feed:
    def __init__(
        self,
        hosts: list[str],
        focus: Callable[[], Focus],
        deliver: Callable[[Overview], object],
        wake: asyncio.Event,
    ) -> None:
        """Create the feed. Setting `wake` makes it read at once."""
        self._focus, self._deliver, self._wake = focus, deliver, wake
        self._loop = asyncio.get_running_loop()
        self._hosts = []
        if hosts:
            from ralph_tui.fleet.remote.host_monitor import HostMonitor  # Most first frames can do without.

            self._hosts = [HostMonitor(name, self._wake_from_thread) for name in hosts]
        self._monitor = Monitor(self._hosts)
        self._rest, self._read_at = 0.0, 0.0
        self._hinted: asyncio.TimerHandle | None = None
        self._watched: frozenset[Path] = frozenset()
        self._stop_watching = asyncio.Event()
        self._watchers: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        shown = None
        try:
            while True:
                self._wake.clear()
                self._read_at = time.monotonic()
                overview = await asyncio.to_thread(self._monitor.read, self._focus())
                # The clocks move on by themselves.
                now = overview, [health.working_time(run) for run in overview.runs if run.is_live]
                if now != shown:
                    shown = now
                    self._deliver(overview)
                self._watch(frozenset(filter(Path.is_dir, overview.folders)))
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_INTERVAL):
                        await self._wake.wait()
        finally:
            for host in self._hosts:
                host.stop()
            self._stop_watching.set()
            await asyncio.gather(*self._watchers)

    def _hint(self) -> None:
        def wake() -> None:
            self._hinted = None
            self._wake.set()

        if not self._hinted:
            since = time.monotonic() - self._read_at
            self._rest = min(self._rest * 2 + _REST, _LONGEST_REST) if since < self._rest + 0.15 else 0
            self._hinted = self._loop.call_later(self._rest - since, wake)

    def _wake_from_thread(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._wake.set)

    def _watch(self, folders: frozenset[Path]) -> None:
        if folders == self._watched:
            return
        self._stop_watching.set()
        self._watched, self._stop_watching = folders, asyncio.Event()
        watcher = asyncio.create_task(file_events.watch(folders, self._hint, self._stop_watching))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)

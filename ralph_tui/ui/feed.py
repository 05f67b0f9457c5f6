"""Bringing the runs' files to the screen: on a hint from the file watcher, and once a second besides."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ralph_tui.fleet.everything import Everything
from ralph_tui.fleet.following import Look
from ralph_tui.fleet.run_follower import Focus
from ralph_tui.system import watching

_TICK = 1.0
# Leaves the screen time for keys while an agent floods its journal.
_REST = 0.05


class Feed:
    def __init__(
        self, hosts: list[str], focus: Callable[[], Focus], deliver: Callable[[Look], object]
    ) -> None:
        self._focus = focus
        self._deliver = deliver
        self._hosts = hosts
        self._wake = asyncio.Event()
        self._watched: frozenset[Path] = frozenset()
        self._stop_watching = asyncio.Event()
        self._watchers: set[asyncio.Task[None]] = set()

    def wake(self) -> None:
        self._wake.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def wake_from_afar() -> None:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self.wake)

        everything = Everything(self._hosts, wake_from_afar)
        try:
            while True:
                self._wake.clear()
                look = await asyncio.to_thread(everything.look, self._focus())
                self._deliver(look)
                self._watch(frozenset(filter(Path.is_dir, look.folders)))
                await asyncio.sleep(_REST)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_TICK - _REST):
                        await self._wake.wait()
        finally:
            everything.stop()
            self._stop_watching.set()
            await asyncio.gather(*self._watchers)

    def _watch(self, folders: frozenset[Path]) -> None:
        if folders == self._watched:
            return
        self._stop_watching.set()
        self._watched, self._stop_watching = folders, asyncio.Event()
        watcher = asyncio.create_task(watching.watch(folders, self.wake, self._stop_watching))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)

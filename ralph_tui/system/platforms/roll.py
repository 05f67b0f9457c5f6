"""The processes that were last seen in a run, on disk, so that they are known when its runner is gone.

Each is an empty file, named for its id and birth, so that several commands can keep the roll at once.
A full disk must not hold up a kill, so what cannot be written is left out.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# Far above those with which an indexer or a backup might have the badge open.
LOWEST_BADGE_DESCRIPTOR = 100
# Longer than the time between two looks, and too short for the ids of processes to come round again.
_GRACE = 5
# Linux gives births up to a second early.
_ROUNDING = 1


class Entry(NamedTuple):
    pid: int
    born: float


class Roll:
    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder.resolve() / "processes"
        self.badge = self._folder / "badge"
        """The file that the run's programs inherit open.

        Its text is when the run began, and its modification time that of the last look.
        """
        self.entries: set[Entry] = set()
        self._began, self._seen = float("inf"), 0.0
        with suppress(OSError, ValueError):
            names = (path.name.split("@") for path in self._folder.glob("*@*"))
            self.entries = {Entry(int(pid), float(born)) for pid, born in names}
            self._seen, self._began = self.badge.stat().st_mtime, float(self.badge.read_text())

    def was_begun_by(self, moment: float) -> bool:
        return moment >= self._began - _ROUNDING

    def was_kept_at(self, moment: float) -> bool:
        return self.was_begun_by(moment) and moment <= self._seen + _GRACE

    def begin(self) -> None:
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            if self._began == float("inf"):
                self.badge.write_text(str(time.time()))

    @contextmanager
    def open_badge(self) -> Iterator[list[int]]:
        """Yield a list with the badge's open descriptor, or an empty one if it cannot be opened."""
        opened: list[int] = []
        with suppress(OSError), self.badge.open() as file:
            opened.append(fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, LOWEST_BADGE_DESCRIPTOR))
        try:
            yield opened
        finally:
            for descriptor in opened:
                os.close(descriptor)

    def keep(self, entries: set[Entry]) -> None:
        """Write these entries as the run's processes. What another command has added meanwhile stays."""
        with suppress(OSError):
            for entry in self.entries - entries:
                self._file(entry).unlink(missing_ok=True)
            for entry in entries - self.entries:
                self._file(entry).touch()
            if entries:
                os.utime(self.badge)

    def _file(self, entry: Entry) -> Path:
        return self._folder / f"{entry.pid}@{entry.born}"

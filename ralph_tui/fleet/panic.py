"""The emergency stop. It needs no runner, keeper, tmux server or readable journal."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.folder import RunFolder, runs_folder
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.locks import is_locked
from ralph_tui.system.text import count


class Report(NamedTuple):
    runs: int
    ended: int
    left: int
    troubles: list[str]

    def __str__(self) -> str:
        ended = count(self.ended, "process", "processes")
        return f"Halted {count(self.runs, 'run')}: ended {ended}, {self.left} left."


def panic() -> Report:
    folders = [RunFolder(path) for path in runs_folder().glob("*/")]

    def find() -> set[int]:
        return processes.of_runs(folder.path for folder in folders)

    # Frozen first: that stops all harm, and lets each run be told why before its keeper sees it die.
    processes.freeze(find)
    try:
        live = [
            folder for folder in folders if is_locked(folder.writer_lock) or is_locked(folder.command_lock)
        ]
        for folder in live:
            with suppress(OSError):
                inbox.post(folder, ev.Asked("halt"))
    finally:
        ended, _ = processes.end(find)
    with ThreadPoolExecutor(max_workers=4) as pool:
        troubles = list(filter(None, pool.map(_close_books, live)))
    return Report(len(live), ended, len(find()), troubles)


def _close_books(folder: RunFolder) -> str | None:
    from ralph_tui.fleet import settling  # Imported only after the kill, which must not wait for it.

    try:
        # A run that was just starting has only now got its runner.
        with settling.turn(folder):
            processes.end(lambda: processes.of_runs([folder.path]))
            if folder.journal.exists():
                with settling.taking_over(folder):
                    pass
    except (CockpitError, OSError) as error:
        return f"{folder.id} is stopped, but could not be checkpointed. {explain(error)}"
    return None

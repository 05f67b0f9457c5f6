"""The queue behind max_running. Each run in it has a file, with the time at which it joined."""

import time
from pathlib import Path

from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.system import folders
from ralph_tui.system.files import read_if_present, write_atomically

_ADMITTED = 0


def join(run: RunFolder) -> None:
    if not _ticket(run).exists():
        _write(run, time.time_ns())


def admit(run: RunFolder) -> None:
    _write(run, _ADMITTED)


def leave(run: RunFolder) -> None:
    _ticket(run).unlink(missing_ok=True)


def is_admitted(run: RunFolder) -> bool:
    return _place(_ticket(run)) == _ADMITTED


def ahead_of(run: RunFolder) -> int:
    """Count the runs that are working or have waited longer. A dead one holds nobody up."""
    own, others = _place(_ticket(run)), _ticket(run).parent.glob("[!.]*")
    return sum(_place(ticket) < own and run_folder(ticket.name).is_held for ticket in others)


def _place(ticket: Path) -> float:
    return int(written) if (written := read_if_present(ticket)) else float("inf")


def _write(run: RunFolder, place: int) -> None:
    _ticket(run).parent.mkdir(exist_ok=True)
    write_atomically(_ticket(run), str(place).encode())


def _ticket(run: RunFolder) -> Path:
    return folders.state_folder() / "queue" / run.id

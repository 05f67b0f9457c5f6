"""Finding, freezing and ending the processes of a run.

They are never found by a stored id alone, so a process that has been given a reused id is never signalled.
"""

import os
import signal
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ralph_tui.system import platforms
from ralph_tui.system.platforms.interface import Mark, family
from ralph_tui.system.polling import wait_until

Finder = Callable[[], set[int]]
_GRACE = 2
HALT = signal.SIGUSR1
"""The signal for one run's emergency stop. tmux.conf sends it to each keeper if `panic` cannot be started."""


def of_runs(run_folders: Iterable[Path]) -> set[int]:
    """Return the living processes of these runs, the caller aside."""
    return marked(list(map(Mark.of, run_folders)))


def marked(marks: Collection[Mark]) -> set[int]:
    return platforms.current.tracker.members(marks) - {os.getpid()}


def tree_of(pid: int, born: str) -> set[int]:
    """Return an unmarked process and its descendants, the caller aside, if its birth is still `born`."""
    return with_descendants({pid}) - {os.getpid()} if platforms.current.birth(pid) == born else set()


def may_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def holder_of(file: Path, named: str) -> tuple[int, list[str]] | None:
    """Return the id and the arguments of a process that has this file open, and this word in its name."""
    import psutil

    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if named in process.info["name"] and str(file.resolve()) in (
                f.path for f in process.open_files()
            ):
                return process.pid, process.cmdline()
    return None


def end_politely(pid: int, born: str) -> None:
    """Kill all that a process has started, and give itself a moment to put its terminal back."""
    # Not the process itself. Its shell would take the terminal back, and leave it stuck in the background.
    descendants = freeze(lambda: tree_of(pid, born) - {pid})
    for number in (signal.SIGTERM, signal.SIGCONT):
        send(tree_of(pid, born) & {pid}, number)
    send(descendants, signal.SIGKILL)
    wait_until(lambda: platforms.current.birth(pid) != born, _GRACE)
    end(lambda: tree_of(pid, born))


def own_descendants() -> set[int]:
    return with_descendants({os.getpid()}) - {os.getpid()}


def with_descendants(roots: Collection[int]) -> set[int]:
    return family(roots, platforms.current.parents()) if roots else set()


def freeze(find: Finder) -> set[int]:
    """Stop processes until no new one appears, which outruns one that keeps forking."""
    frozen: set[int] = set()
    while fresh := find() - frozen:
        send(fresh, signal.SIGSTOP)
        frozen |= fresh
    return frozen


def thaw(find: Finder) -> None:
    send(find(), signal.SIGCONT)


@contextmanager
def frozen(find: Finder) -> Iterator[None]:
    freeze(find)
    try:
        yield
    finally:
        thaw(find)


def end(find: Finder) -> set[int]:
    """Kill all the processes found, and return them. One that runs as another user may live on."""
    found = freeze(find)
    send(found, signal.SIGKILL)
    wait_until(lambda: not any(map(platforms.current.is_alive, found)), timeout=2)
    return found


def send(pids: Iterable[int], signal_number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal_number)

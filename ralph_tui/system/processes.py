"""Finding, freezing and ending the processes of a run.

A run's processes carry a mark that children inherit. They are found by that mark and never by a stored
id, so an id reused after a reboot is never signalled.

On Linux the mark is the soft limit on file locks, which the kernel has not enforced since 2.4. It
survives `setsid`, a double fork and a cleared environment. Elsewhere it is an environment variable.
"""

import ctypes
import hashlib
import os
import resource
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ralph_tui.system import process_table
from ralph_tui.system.polling import wait_until

MARK_VARIABLE = "RALPH_COCKPIT_MARK"
_RLIMIT_LOCKS = 10
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_MARK_IS_A_LIMIT = sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY

Finder = Callable[[], set[int]]


class Mark:
    def __init__(self, run_folder: Path) -> None:
        self._number = _mark_for(run_folder)
        self.variable = {MARK_VARIABLE: str(self._number)}

    def set_limit(self) -> None:
        if _MARK_IS_A_LIMIT:
            resource.setrlimit(_RLIMIT_LOCKS, (self._number, resource.RLIM_INFINITY))

    def put_on_self(self) -> None:
        os.environ.update(self.variable)
        self.set_limit()


def of_runs(run_folders: Iterable[Path]) -> set[int]:
    """The living processes of these runs, the caller aside."""
    return marked(marks_of(run_folders))


def marks_of(run_folders: Iterable[Path]) -> set[int]:
    return set(map(_mark_for, run_folders))


def marked(marks: Collection[int]) -> set[int]:
    parents = process_table.parents()
    return _family({pid for pid in parents if _mark_of(pid) in marks}, parents) - {os.getpid()}


def tree_of(pid: int, born: str) -> set[int]:
    """A process that carries no mark, with its descendants; the caller aside."""
    return with_descendants({pid}) - {os.getpid()} if process_table.birth(pid) == born else set()


def may_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def own_descendants() -> set[int]:
    return with_descendants({os.getpid()}) - {os.getpid()}


def with_descendants(roots: Collection[int]) -> set[int]:
    return _family(roots, process_table.parents()) if roots else set()


def _family(roots: Collection[int], parents: dict[int, int]) -> set[int]:
    children = defaultdict(list)
    for pid, parent in parents.items():
        children[parent].append(pid)
    family, unvisited = set(roots), list(roots)
    while unvisited:
        fresh = set(children[unvisited.pop()]) - family
        family |= fresh
        unvisited += fresh
    return family.intersection(parents)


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


def end(find: Finder) -> tuple[int, int]:
    """Kill them all. Returns how many there were, and how many are left."""
    found = freeze(find)
    if not found:
        return 0, 0
    send(found, signal.SIGKILL)
    wait_until(lambda: not any(map(process_table.is_alive, found)), timeout=2)
    return len(found), len(find())


def send(pids: Iterable[int], signal_number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal_number)


def adopt_orphans() -> None:
    """Orphaned descendants become this process's children, and so stay within reach."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def hang_up_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _mark_for(run_folder: Path) -> int:
    return int.from_bytes(hashlib.sha256(os.fsencode(run_folder)).digest()[:7])


def _mark_of(pid: int) -> int | None:
    try:
        if _MARK_IS_A_LIMIT:
            return resource.prlimit(pid, _RLIMIT_LOCKS)[0]
        return int(process_table.variable_of(pid, MARK_VARIABLE) or "")
    except (OSError, ValueError):
        return None

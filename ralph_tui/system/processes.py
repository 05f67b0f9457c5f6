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

import psutil

from ralph_tui.system.waiting import wait_until

MARK_VARIABLE = "RALPH_COCKPIT_MARK"
_RLIMIT_LOCKS = 10
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_MARK_IS_A_LIMIT = sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY

Finder = Callable[[], set[int]]


def mark_self(run_folder: Path) -> None:
    mark = _mark_for(run_folder)
    os.environ[MARK_VARIABLE] = str(mark)
    if _MARK_IS_A_LIMIT:
        resource.setrlimit(_RLIMIT_LOCKS, (mark, resource.RLIM_INFINITY))


def of_runs(run_folders: Iterable[Path]) -> set[int]:
    """The living processes of these runs, the caller aside."""
    return marked(marks_of(run_folders))


def marks_of(run_folders: Iterable[Path]) -> set[int]:
    return set(map(_mark_for, run_folders))


def marked(marks: Collection[int]) -> set[int]:
    return with_descendants({pid for pid in psutil.pids() if _mark_of(pid) in marks}) - {os.getpid()}


def birth(pid: int) -> str | None:
    """Tells a process from every other that has had its id, or will, also after a reboot."""
    try:
        if sys.platform != "linux":
            return str(psutil.Process(pid).create_time())
        # In ticks since the boot, which a change of the clock does not move.
        started = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {started}"
    except (OSError, psutil.Error):
        return None


def tree_of(pid: int, born: str) -> set[int]:
    """A process that carries no mark, with its descendants; the caller aside."""
    return with_descendants({pid}) - {os.getpid()} if birth(pid) == born else set()


def may_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def own_descendants() -> set[int]:
    return with_descendants({os.getpid()}) - {os.getpid()}


def with_descendants(roots: Collection[int]) -> set[int]:
    if not roots:
        return set()
    children = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children[psutil.Process(pid).ppid()].append(pid)
    family, unvisited = set(roots), list(roots)
    while unvisited:
        fresh = set(children[unvisited.pop()]) - family
        family |= fresh
        unvisited += fresh
    return set(filter(_is_alive, family))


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
    wait_until(lambda: not any(map(_is_alive, found)), timeout=2)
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
        return int(psutil.Process(pid).environ().get(MARK_VARIABLE, ""))
    except (OSError, ValueError, psutil.Error):
        return None


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

"""Linux. The process table is read straight from /proc, which is ten times as fast as psutil."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import Popen

from ralph_tui.system.platforms.interface import Mark, Stray, Tracker, family

assert sys.platform == "linux"  # mypy passes over the rest when it checks for another platform.

_RLIMIT_LOCKS = 10
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Linux:
    is_mac = False
    # Desktops heed only the lock on sleep, which a login over SSH is often refused.
    sleep_holders: Sequence[Sequence[str]] = tuple(
        ("systemd-inhibit", f"--what={locks}", "--who=ralph-cockpit", "--why=A run is live")
        for locks in ("idle:sleep", "idle")
    )

    def __init__(self) -> None:
        self.tracker: Tracker = LimitTracker()
        if resource.getrlimit(_RLIMIT_LOCKS)[1] != resource.RLIM_INFINITY:
            from ralph_tui.system.platforms.lineage import LineageTracker

            self.tracker = LineageTracker()

    def parents(self) -> dict[int, int]:
        return _parents()

    def is_alive(self, pid: int) -> bool:
        return bool(_stat(pid))

    def birth(self, pid: int) -> str | None:
        # In jiffies since the boot, which a change of the clock does not move.
        stat, boot = _stat(pid), Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {stat[2].split()[17].decode()}" if stat else None

    def parent_name(self, pid: int) -> str:
        with suppress(OSError, IndexError):
            return os.fsdecode(Path(f"/proc/{int(_stat(pid)[1])}/comm").read_bytes()).strip()
        return ""

    def adopt_orphans(self) -> None:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)

    def hang_up_with_parent(self) -> None:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)


class LimitTracker:
    """Marks processes with the soft limit on file locks, which the kernel has not enforced since 2.4.

    It survives `setsid`, a double fork and a cleared environment, so nothing has to be remembered.
    """

    look_interval: float | None = None

    def join(self, mark: Mark) -> None:
        resource.setrlimit(_RLIMIT_LOCKS, (mark.number, resource.RLIM_INFINITY))

    def start(self, mark: Mark, spawn: Callable[..., Popen[bytes]]) -> Popen[bytes]:
        # `preexec_fn` makes a start slower, and a runner's children inherit the mark without it.
        return spawn() if _limit_of(0) == mark.number else spawn(preexec_fn=partial(self.join, mark))

    def look(self, mark: Mark) -> None:
        pass

    def members(self, marks: Collection[Mark]) -> set[int]:
        numbers = {mark.number for mark in marks}
        marked = {pid for pid in _pids() if _limit_of(pid) in numbers}
        # Reading every process's parent is the slow part, and between turns there are no descendants to find.
        if marked == {os.getpid()} and not _has_children():
            return marked
        return family(marked, _parents())

    def strays(self, marks: Collection[Mark]) -> list[Stray]:
        return []


def _limit_of(pid: int) -> int | None:
    try:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except OSError:
        return None


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]  # noqa: PTH208


def _parents() -> dict[int, int]:
    return {pid: int(stat[1]) for pid in _pids() if (stat := _stat(pid))}


def _stat(pid: int) -> list[bytes]:
    """Return a process's state, its parent and the rest of its stat. Empty if it is gone, or a zombie."""
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            fields = os.read(descriptor, 1024).rpartition(b")")[2].split(maxsplit=2)
        finally:
            os.close(descriptor)
    except OSError:
        return []
    return fields if fields and fields[0] not in b"ZX" else []

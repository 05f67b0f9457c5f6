"""The process table as psutil shows it. What cannot be read of a process is empty."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

# On macOS psutil 7.2 reports some refusals as a SystemError.
_UNREADABLE = (psutil.Error, OSError, SystemError)
# There it also shifts births by any change of the clock since its import, so two readers would disagree.
vars(psutil)["_psplatform"].INIT_BOOT_TIME = 0


class Row(NamedTuple):
    parent: int
    session: int
    group: int
    born: float
    is_mine: bool


Table = dict[int, Row]


def read() -> Table:
    # Not `process_iter`, which remembers the birth of an id's earlier owner.
    return {pid: found for pid in psutil.pids() if pid and (found := row(pid))}


def row(pid: int) -> Row | None:
    """Return a process's row, or None if it is gone or a zombie."""
    with suppress(*_UNREADABLE):
        process = psutil.Process(pid)
        with process.oneshot():
            if process.status() != psutil.STATUS_ZOMBIE:
                is_mine = process.uids().real == os.getuid()
                return Row(process.ppid(), os.getsid(pid), os.getpgid(pid), process.create_time(), is_mine)
    return None


def environment(pid: int) -> dict[str, str]:
    """Return the environment that a process was started with.

    macOS shows none for its own programs, such as /bin/zsh.
    """
    with suppress(*_UNREADABLE):
        return psutil.Process(pid).environ()
    return {}


def open_files(pid: int) -> dict[int, str]:
    with suppress(*_UNREADABLE):
        return {file.fd: file.path for file in psutil.Process(pid).open_files()}
    return {}


def program(pid: int) -> Path:
    with suppress(*_UNREADABLE):
        return Path(psutil.Process(pid).exe())
    return Path()

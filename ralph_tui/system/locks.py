"""Locks that the kernel releases when their holder dies, so they also tell who is alive."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ralph_tui.system.errors import CockpitError
from ralph_tui.system.polling import wait_until


class BusyError(CockpitError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not wait_until(lambda: take(descriptor, fcntl.LOCK_EX), timeout):
            raise BusyError(f"Another ralph-cockpit process holds {path}. Try again when it has finished.")
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        # Shared, so that two onlookers do not take each other for the holder.
        return not take(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

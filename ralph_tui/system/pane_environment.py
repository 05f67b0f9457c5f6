"""Passing a shell's environment to a tmux pane.

tmux would give the pane the environment of whoever started the server, and its `-e` shows values in a
command line. A named pipe does neither, and puts nothing on disk.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ralph_tui.system.polling import wait_until


def receiving(pipe: Path, command: list[str]) -> list[str]:
    """Return the pane's command, which reads the environment from the pipe and then becomes `command`."""
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("pane_entry.py")), str(pipe), *command]


def give(pipe: Path, environment: dict[str, str], gone: Callable[[], bool]) -> bool:
    """Send the environment once the pane listens. Returns False if the pane went, or never listened."""
    opened: list[int] = []

    def connect() -> bool:
        with suppress(OSError):
            opened.append(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
        return bool(opened)

    for _ in range(60):
        if wait_until(connect, timeout=0.5, slowest=0.01) or gone():
            break
    if not opened:
        return False
    os.set_blocking(opened[0], True)
    with os.fdopen(opened[0], "wb") as file:
        file.write(os.fsencode("".join(f"{name}={value}\0" for name, value in environment.items())))
    return True

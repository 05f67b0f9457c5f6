"""Passing a shell's environment to a tmux pane.

tmux would give the pane the environment of whoever started the server, and its `-e` shows values in a
command line. A named pipe does neither, and puts nothing on disk.

As a module, `handover PIPE COMMAND...` takes the environment and becomes COMMAND.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ralph_tui.system.encoding import UTF8_MODE
from ralph_tui.system.polling import wait_until

_PANE_VARIABLES = ("TERM", "TMUX", "TMUX_PANE")


def python_module(name: str) -> list[str]:
    """The command for one of our modules. -P keeps a project's files from shadowing our imports."""
    return [sys.executable, UTF8_MODE, "-P", "-m", name]


def give(pipe: Path, environment: dict[str, str], gone: Callable[[], bool]) -> bool:
    """Send the environment once the pane listens. False if the pane went, or never listened."""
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
    with os.fdopen(opened[0], "w") as file:
        json.dump(environment, file)
    return True


def _take_and_become(pipe: str, *command: str) -> None:
    environment = json.loads(Path(pipe).read_text())
    environment.update({name: os.environ[name] for name in _PANE_VARIABLES if name in os.environ})
    for stale_size in ("COLUMNS", "LINES"):
        environment.pop(stale_size, None)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    _take_and_become(*sys.argv[1:])

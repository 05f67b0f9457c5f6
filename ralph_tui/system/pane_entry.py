"""`pane_entry.py PIPE COMMAND...` takes the environment that `pane_environment` sends, and becomes COMMAND.

Every start of a run waits for this script, so it imports nothing but `os` and `sys`.
"""

import os
import sys

_PANE_VARIABLES = (b"TERM", b"TMUX", b"TMUX_PANE")


def _become(pipe: str, *command: str) -> None:
    with open(pipe, "rb") as file:  # noqa: PTH123
        environment = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0")[:-1])
    if not environment:
        sys.exit("The command that started this pane sent no environment.")
    environment.update({name: os.environb[name] for name in _PANE_VARIABLES if name in os.environb})
    for stale_size in (b"COLUMNS", b"LINES"):
        environment.pop(stale_size, None)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    _become(*sys.argv[1:])

"""The lines that `check.log` holds besides the output of the check's commands."""

import re

from ralph_tui.system.text import one_line, span

CHECKED_AGAIN = "\n(the check ran again)\n\n"
"""Between two checks of one iteration."""
_ENDING = re.compile(r"^\((?:exit -?\d+|stopped), [\d.hms]+\)$", re.MULTILINE)


def heading(command: str) -> str:
    return f"$ {one_line(command, 2000)}\n"


def ending(exit_code: int | None, seconds: float) -> str:
    """Without an exit code, the command was ended before it finished."""
    outcome = "stopped" if exit_code is None else f"exit {exit_code}"
    return f"({outcome}, {f'{seconds:.1f}s' if seconds < 60 else span(seconds)})\n"


def last_outputs(log: str) -> list[str]:
    """What each command of the last check printed, with its heading."""
    return _ENDING.split(log.rpartition(CHECKED_AGAIN)[2])

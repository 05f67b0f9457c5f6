"""The lines that `check.log` holds besides the output of the check's commands."""

from ralph_tui.system.text import span

NAME = "check.log"
OF_THE_PROOF = "proof.log"
"""The name of the same kind of log for the commands that run in a clean checkout."""
CHECKED_AGAIN = "\n(the check ran again)\n\n"
"""The text that separates two checks of one iteration."""


def heading(command: str) -> str:
    return "$ " + command.strip().replace("\n", "\n  ") + "\n"


def ending(exit_code: int | None, seconds: float) -> str:
    """Return the line that follows a command's output. No exit code means that it was stopped early."""
    outcome = "stopped" if exit_code is None else f"exit {exit_code}"
    return f"({outcome}, {f'{seconds:.1f}s' if seconds < 60 else span(seconds)})\n"


def last_check(log: str) -> str:
    return log.rpartition(CHECKED_AGAIN)[2]

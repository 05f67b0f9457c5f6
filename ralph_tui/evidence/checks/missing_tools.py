"""Recognising a check that cannot run because a program that it starts is not installed."""

import re

from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.system.errors import CANNOT_RUN
from ralph_tui.system.text import last_line, one_line, plain

# make, a package manager or a script turns the shell's exit code into its own.
_NOT_FOUND = re.compile(
    r"(?m)^(?:\S+:? )?(?:\S+: (?:line )?\d+: |\S*sh: )(?P<shell>\S+): (?:command )?not found$"
    r"|^g?make(?:\[\d+\])?: (?P<make>\S+): (?:No such file or directory|Command not found)$"
    r"|^(?:\S*/)?env: .(?P<env>[^\s'’]+).: No such file or directory$"
    r"|^\S*python[\d.]*: No module named (?P<module>pytest|mypy|ruff|flake8|pylint|black|coverage|tox)$"
    r"|^error: no such command: `(?P<cargo>\S+)`$"
    r"|^error: Failed to spawn: `(?P<uv>\S+)`$|^Command not found: (?P<poetry>\S+)$"
)
_INSTALLED = re.compile(r"[^/]*$|.*(?:node_modules|venv|vendor)/|/")


def in_output(result: CommandResult, has_errors: bool) -> str | None:
    """Return the line that reports a missing tool.

    Programs that the project builds or tests for do not count.
    """
    if result.exit_code in CANNOT_RUN:
        return last_line(result.output) or "no output"
    ending = plain(result.output[-4000:])
    if result.passed or (has_errors and not re.search(r"\] Error 127$", ending.rstrip())):
        return None
    lines = (found for found in _NOT_FOUND.finditer(ending) if _INSTALLED.match(found[found.lastgroup or 0]))
    return next((one_line(found[0]) for found in lines), None)

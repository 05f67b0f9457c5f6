"""Excerpts of a check's output that are short enough for a prompt."""

from collections.abc import Sequence
from itertools import islice
from textwrap import indent

from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.system.text import plain

_LONGEST_OUTPUT = 6000
_FAILURES_EXPLAINED = 5


def of_commands(results: Sequence[CommandResult]) -> str:
    """Return each command with the end of its output."""
    return "\n\n".join(map(_of_command, results))


def of_check(results: Sequence[CommandResult], failing: Sequence[str], root: str) -> str:
    """Return each command with the end of its output, and the first failures' messages if any was cut.

    The messages are added because the end of a long output may be only a list of names.
    """
    excerpt = of_commands(results)
    if not (cut := [result.output for result in results if _is_cut(result)]):
        return excerpt
    from ralph_tui.evidence.checks import (
        failure_messages,  # Its expressions would add to every runner's memory.
    )

    messages = failure_messages.messages("\n".join(cut), failing, root)
    first = [f"{name}\n{indent(messages[name], '  ')}" for name in islice(messages, _FAILURES_EXPLAINED)]
    return "\n\n".join([excerpt, "The first failures, from the whole output:", *first]) if first else excerpt


def _of_command(result: CommandResult) -> str:
    ending = "did not finish in time" if result.exit_code is None else f"exit {result.exit_code}"
    output = result.output.strip()
    shown = "[…]\n" + output[-_LONGEST_OUTPUT:].partition("\n")[2] if _is_cut(result) else output
    return f"$ {result.command}\n{plain(shown)}\n({ending})"


def _is_cut(result: CommandResult) -> bool:
    return len(result.output.strip()) > _LONGEST_OUTPUT

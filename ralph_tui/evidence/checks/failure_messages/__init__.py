"""Finding why each failure of a check fails, in the words of the tool that reported it.

This does not go through the readers, since it may be given only the end of a log. Several readers of test
runners name no failure without the start of its report.
"""

from collections.abc import Iterable, Iterator, Sequence

from ralph_tui.evidence.checks import check_log
from ralph_tui.evidence.checks.failure_messages import diagnostics, reports
from ralph_tui.evidence.checks.reading import plain_lines
from ralph_tui.system.text import clip

_MOST_LINES = 9
_LONGEST_LINE = 300


def messages(output: str, failing: Sequence[str], root: str) -> dict[str, str]:
    """Return the message of each failure that has one, with its most telling line first.

    `output` is a check's raw output, or the end of it, or a `check.log`. `failing` must be all that `judge`
    named, since a title that fits two of those names gives neither a message. `root` is where the check ran.
    """
    if not failing:
        return {}
    text = _as_text(_without_events(plain_lines(check_log.last_check(output), root)))
    found: dict[str, list[str]] = {}
    for prefix, part, names in _parts(text, failing):
        explained = reports.explain(part, names)
        explained |= diagnostics.explain(part, [name for name in names if name not in explained])
        found |= {prefix + name: lines for name, lines in explained.items()}
    return {name: _shortened(found[name]) for name in failing if name in found}


def _without_events(lines: list[str]) -> list[str]:
    """Replace the events of `go test -json` with their text."""
    if not any(line.startswith('{"Time":') for line in lines):
        return lines
    # This import loads every reader.
    from ralph_tui.evidence.checks.readers.runners.go_test import as_text

    return as_text(lines)


def _as_text(lines: Iterable[str]) -> str:
    """Join the lines with a newline before and after each, which the regular expressions rely on."""
    return "\n".join(["", *lines, ""])


def _parts(text: str, failing: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the prefix, the output and the unprefixed failure names of each of a launcher's packages.

    The names that belong to no package come last, with the whole text.
    """
    names = list(failing)
    if any(": " in name for name in names):
        # This import loads every reader, and only a launcher's names need it.
        from ralph_tui.evidence.checks.readers.parts import Part, split

        _, parts = split(Part(dict(enumerate(text.split("\n"))), "npm --workspaces", failed=True))
        for part in parts:
            prefix = f"{part.label}: "
            if own := [name.removeprefix(prefix) for name in names if name.startswith(prefix)]:
                yield prefix, _as_text(part.lines.values()), own
                names = [name for name in names if not name.startswith(prefix)]
    if names:
        yield "", text, names


def _shortened(lines: list[str]) -> str:
    if len(lines) > _MOST_LINES:
        # The last line is kept, since it often says where the failure happened.
        lines = [*lines[: _MOST_LINES - 2], f"… {len(lines) - _MOST_LINES + 1} more lines", lines[-1]]
    return "\n".join(clip(line.expandtabs(4), _LONGEST_LINE) for line in lines)

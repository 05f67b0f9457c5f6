"""Why each failure of a check fails, in the words of the tool that reported it."""

from collections.abc import Iterable, Iterator, Sequence

from ralph_tui.evidence.checks import check_log
from ralph_tui.evidence.checks.failure_messages import diagnostics, reports
from ralph_tui.evidence.checks.reading import plain_lines
from ralph_tui.system.text import clip

_MOST_LINES = 9
_LONGEST_LINE = 300


def messages(output: str, failing: Sequence[str], root: str) -> dict[str, str]:
    """The message of each name that has one, with its most telling line first.

    `output` is a check's raw output, or the end of it, or a `check.log`. `failing` is all that `judge` named,
    in its order, since that tells tests of one title apart. `root` is where the check ran.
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
    # It loads every reader.
    from ralph_tui.evidence.checks.readers.runners.go_test import as_text

    return as_text(lines)


def _as_text(lines: Iterable[str]) -> str:
    """Every line gets a newline before and after it, which the regular expressions rely on."""
    return "\n".join(["", *lines, ""])


def _parts(text: str, failing: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """A launcher's packages, each with the prefix of its names, its own output and its names without it."""
    names = list(failing)
    if any(": " in name for name in names):
        # It loads every reader, and only a launcher's names need it.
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
        # The last line is often the place.
        lines = [*lines[: _MOST_LINES - 2], f"… {len(lines) - _MOST_LINES + 1} more lines", lines[-1]]
    return "\n".join(clip(line.expandtabs(4), _LONGEST_LINE) for line in lines)

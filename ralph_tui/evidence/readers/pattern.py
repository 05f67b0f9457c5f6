"""The brief's own regular expressions, for tools that no reader knows."""

import re
from collections.abc import Sequence

from ralph_tui.evidence.reading import LONGEST_LINE


def names_by_line(lines: list[str], patterns: Sequence[str]) -> dict[int, str]:
    """The name of the error on each matching line. The first pattern that matches a line names it."""
    names: dict[int, str] = {}
    for pattern in map(re.compile, patterns):
        for index, line in enumerate(lines):
            if line and index not in names and (found := pattern.search(line[:LONGEST_LINE])):
                names[index] = _name(found)
    return dict(sorted(names.items()))


def _name(found: re.Match[str]) -> str:
    named = found.groupdict().get("name") or " ".join(filter(None, found.groups()))
    return named or " ".join(re.sub(r"\d+", "", found.string).split())

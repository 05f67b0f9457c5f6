"""The brief's own regular expressions, for tools that no reader knows."""

import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ralph_tui.evidence.checks.reading import LONGEST_LINE, PATTERN_TIME_LIMIT

if TYPE_CHECKING:
    import regex


def names_by_line(lines: list[str], patterns: Sequence[str]) -> dict[int, str]:
    """Return the error on each matching line, named by the first pattern that matches.

    Raise TimeoutError if the patterns take too long.
    """
    if not patterns:
        return {}
    import regex  # Unlike `re`, it has a timeout. It is large, and few briefs have a pattern.

    names: dict[int, str] = {}
    deadline = time.process_time() + PATTERN_TIME_LIMIT
    for pattern in map(regex.compile, patterns):
        for index, line in enumerate(lines):
            if not line or index in names:
                continue
            time_left = max(deadline - time.process_time(), 0)
            if found := pattern.search(line[:LONGEST_LINE], timeout=time_left):
                names[index] = _name(found)
    return dict(sorted(names.items()))


def _name(found: "regex.Match[str]") -> str:
    named = found.groupdict().get("name") or " ".join(filter(None, found.groups()))
    return named or " ".join(re.sub(r"\d+", "", found.string).split())

"""Mocha: the counts come first, then the numbered failures, with one line for each level of suite."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import Format, Reading, matches, tally

_PASSING = re.compile(r"  \d+ passing \(\d+[a-z]+\)$")
_COUNT = re.compile(r"  \d+ (?:passing|pending|failing)\b")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook')
_UNLOADABLE = re.compile(r" (Exception during run): ")


def read(lines: list[str]) -> Iterator[Reading]:
    summaries = [index for index, line in enumerate(lines) if _PASSING.match(line)]
    # An empty line above tells a summary from a test's log, but pnpm drops the empty lines.
    spaced = [index for index in summaries if not lines[index - 1]]
    summaries = spaced or summaries
    earliest = 0
    for summary, limit in pairwise([*summaries, len(lines)]):
        reading, length = _read_run(lines[summary:limit], bool(spaced))
        # Counts of failures that are never listed are a test's log, unless the output ends there.
        if reading.failing or not reading.errors or not any(lines[summary + length : summary + length + 3]):
            yield reading._replace(lines=range(_start(lines, earliest, summary), summary + length))
        earliest = summary + length
    for index, line in enumerate(lines):
        if found := _UNLOADABLE.match(line):
            yield Reading(1, (found[1],), partial=True, lines=range(index, index + 1))


def _start(lines: list[str], earliest: int, summary: int) -> int:
    """Return the index of the report's first line. A report opens with two empty lines."""
    return next(_gaps(lines, range(summary - 4, earliest - 1, -1)), summary)


def _read_run(lines: list[str], spaced: bool) -> tuple[Reading, int]:
    """Return the reading of one run, and how many of the lines are Mocha's."""
    summary = matches(_COUNT, lines[:3])
    counts = tally(" ".join(found[0] for found in summary))
    errors = counts.get("failing", 0)
    titles = _titles(lines, errors, spaced)
    hooks = [found[0] for title in titles.values() if (found := _HOOK.search(title))]
    reading = Reading(
        errors=errors,
        failing=tuple(titles.values()),
        partial=any("after all" not in hook for hook in hooks),
        tests=sum(counts.values()) - len(hooks),
        skipped=counts.get("pending", 0),
    )
    rest = range(max(titles, default=0), len(lines) - 1)
    ends = _gaps(lines, rest) if spaced else (index for index in rest if lines[index][:1].strip())
    end = next(ends, len(lines))
    return reading, end if titles else len(summary)


def _titles(lines: list[str], errors: int, spaced: bool) -> dict[int, str]:
    titles: dict[int, str] = {}
    for index, line in enumerate(lines):
        number = f"  {len(titles) + 1}) "
        if len(titles) < errors and line.startswith(number) and not (spaced and lines[index - 1]):
            titles[index] = " > ".join([line.removeprefix(number), *_nested(lines, index)]).removesuffix(":")
    return titles


def _nested(lines: list[str], heading: int) -> Iterator[str]:
    for level, index in enumerate(range(heading + 1, len(lines))):
        title = lines[index].lstrip()
        if len(lines[index]) - len(title) != 7 + 2 * level:
            return
        yield title


def _gaps(lines: list[str], among: range) -> Iterator[int]:
    return (index for index in among if not lines[index] and not lines[index + 1])


FORMAT = Format(read, "_?mocha", runs_tests=True, bail="--bail|-b")

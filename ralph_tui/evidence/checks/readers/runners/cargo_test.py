"""cargo test: each test binary says how many tests it runs, then lists its failures above its result."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.reading import Format, Reading, matches, tally

_RUNNING = re.compile(r"running (\d{1,9}) tests?$")
_RESULT = re.compile(r"test result: (?:ok|FAILED)\. \d+ passed; ")
_CAPTURED = re.compile(r"---- .* stdout ----$")
_CRASHED = re.compile(r"  process didn't exit successfully: ")
_FAILED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (?:FAILED$|error: test failed)|(.+) --- FAILED$")
_CULPRIT = re.compile(r"thread '([^']+)'(?: \(\d+\))? has overflowed its stack")


def read(lines: list[str]) -> Iterator[Reading]:
    for span in _binaries(lines):
        yield _read_binary(lines[span.start : span.stop])._replace(lines=span)


def _binaries(lines: list[str]) -> Iterator[range]:
    start, announced, captured = None, 0, False
    for index, line in enumerate(lines):
        if start is None:
            if running := _RUNNING.match(line):
                start, announced, captured = index, int(running[1]), False
        elif line in ("failures:", "successes:") or _CAPTURED.match(line):
            captured = line.startswith("-")
        elif not captured and (_CRASHED.match(line) or _is_result(line, announced)):
            yield range(start, index + 1)
            start = None
    if start is not None and any(line.startswith("test ") or _FAILED.match(line) for line in lines[start:]):
        yield range(start, len(lines))


def _is_result(line: str, announced: int) -> bool:
    """Tell whether the line is the binary's result.

    A test can print a line that looks like one, but its counts are unlikely to add up to the announced
    number.
    """
    counts = tally(line) if _RESULT.match(line) else None
    return counts is not None and sum(counts.values()) - counts.get("filtered", 0) == announced


def _read_binary(report: list[str]) -> Reading:
    if not _RESULT.match(report[-1]):
        return _read_unfinished(report)
    counts = tally(report[-1])
    listed = takewhile(lambda line: line.startswith("    "), filter(None, reversed(report[:-1])))
    errors = counts.get("failed", 0)
    return Reading(
        errors=errors,
        failing=tuple(map(_name, reversed(list(listed)))) if errors else (),
        tests=sum(counts.values()),
        skipped=counts.get("ignored", 0) + counts.get("filtered", 0),
    )


def _read_unfinished(report: list[str]) -> Reading:
    names = [_name(found[1] or found[2]) for found in matches(_FAILED, report)]
    names += [found[1] for found in matches(_CULPRIT, report)]
    if not names and _CRASHED.match(report[-1]):
        names = ["test binary crashed"]
    failing = tuple(dict.fromkeys(names))
    return Reading(len(failing), failing, partial=True)


def _name(test: str) -> str:
    """Return the test's name without the line number that a documentation test has."""
    return re.sub(r" \(line \d+\)", "", test.strip())


FORMAT = Format(
    read,
    r"cargo (?:\+\S+ )?(?:test|t)",
    runs_tests=True,
    complaints=r"error: (?:test failed|doctest failed|\d+ targets? failed)",
)

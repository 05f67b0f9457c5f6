"""Node's test runner with its spec reporter: a tree of results, the counts, and the failures again."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import (
    Format,
    Outcome,
    Reading,
    failed_leaves,
    is_script,
    matches,
    reports,
)

CANCELLED = "test did not finish before its parent and was cancelled"
_OPENING = re.compile(r"▶ |[✔✖﹣] .* \([\d.]+ms\)(?: # .*)?$")
_CLOSING = re.compile(r"ℹ duration_ms ")
_RESULT = re.compile(r"((?:  )*)([▶✔✖﹣⚠]) (.*)")
_TIMED = re.compile(r"(.*) \([\d.]+ms\)( # .*)?$")
_COUNT = re.compile(r"ℹ (\w+) (\d{1,9})$")
_NOTE = re.compile(r"ℹ (?!duration_ms)")
_RECAP = re.compile(r"$| |test at |[✖⚠] ")
_RECAP_HEADINGS = ("✖ failing tests:", "Failed tests:")


def read(lines: list[str]) -> Iterator[Reading]:
    lines = list(lines)
    recapped = _take_recaps(lines)
    for span in reports(lines, _OPENING, _CLOSING):
        report = lines[span.start : span.stop]
        if _CLOSING.match(report[-1]):
            heading = _after_notes(lines, span.stop)
            heading += heading not in recapped
            recap = recapped.pop(heading, [])
            end = heading + _extent(recap) if recap else span.stop
            yield _read_run(report, recap)._replace(lines=range(span.start, end))
        elif failing := failed_leaves(list(_outcomes(report))):
            yield Reading(len(failing), failing, partial=True, lines=span)
    yield from _read_dots(recapped)


def _take_recaps(lines: list[str]) -> dict[int, list[str]]:
    """Blank out the lists of failures in `lines`, and return each list by the index of its heading."""
    recaps: dict[int, list[str]] = {}
    recap = None
    for index, line in enumerate(lines):
        if line in _RECAP_HEADINGS:
            recap = recaps[index] = []
        elif not _RECAP.match(line):
            recap = None
        if recap is not None:
            recap.append(line)
            lines[index] = ""
    return recaps


def _after_notes(lines: list[str], start: int) -> int:
    """Return the index of the first line after the table of coverage that may follow the counts."""
    return next((index for index in range(start, len(lines)) if not _NOTE.match(lines[index])), start)


def _extent(recap: list[str]) -> int:
    """Count the lines up to the last failure's title. The indented lines after it may be another tool's."""
    return max((index for index, line in enumerate(recap) if line.startswith("✖")), default=0) + 1


def _read_dots(recaps: dict[int, list[str]]) -> Iterator[Reading]:
    """Read the runs of the dot reporter, which prints nothing but the list of failures."""
    for index, recap in recaps.items():
        if failing := tuple(outcome.title for outcome in _outcomes(recap[1:]) if outcome.failed):
            partial = any(map(is_script, failing))
            yield Reading(len(failing), failing, partial, lines=range(index, index + _extent(recap)))


def _read_run(report: list[str], recap: list[str]) -> Reading:
    counts = {found[1]: int(found[2]) for found in matches(_COUNT, report[-9:])}
    failing = failed_leaves(list(_outcomes(report)))
    if recap:
        # What a test prints can look like a result, but is not listed again.
        listed = {outcome.title.rpartition(" > ")[2] for outcome in _outcomes(recap[1:])}
        failing = tuple(name for name in failing if name.rpartition(" > ")[2] in listed)
    elif not counts.get("fail") and not counts.get("cancelled"):
        failing = ()
    return Reading(
        errors=len(failing) or counts.get("fail", 0),
        failing=failing,
        partial=any(map(is_script, failing)) or any(CANCELLED in line for line in recap),
        tests=counts.get("tests"),
        skipped=counts.get("skipped", 0) + counts.get("todo", 0),
    )


def _outcomes(lines: list[str]) -> Iterator[Outcome]:
    deepest = 0
    for found in matches(_RESULT, lines):
        depth, timed = len(found[1]) // 2, _TIMED.match(found[3])
        if depth > deepest:
            continue
        if found[2] == "▶" and not timed:
            deepest = depth + 1
        else:
            deepest = depth
            excused = bool(timed and timed[2])
            yield Outcome(depth, timed[1] if timed else found[3], found[2] == "✖" and not excused)


FORMAT = Format(read, r"(?:node|tsx)(?: \S+){0,9} --test", runs_tests=True, silent=r"reporter[ =]dot")

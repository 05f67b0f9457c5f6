"""Jest: failures are bullets under their file's FAIL line, and the closing lines give the counts."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.reading import (
    Format,
    Reading,
    blocks,
    matches,
    reports,
    tally,
    without_repeats,
)

_FILE = re.compile(r" ?(FAIL|PASS) +(\S.*?\.\w+)(?: \([\d.]+ ?m?s[^()]*\)| \(\d+ MB heap size\))?$")
_BULLET = re.compile(r"  ● (?!Console$)(\S.*)")
_SNAPSHOTS = re.compile(r"Snapshots: +\d")
_SUITES = re.compile(r"Test Suites: (.*)")
_TESTS = re.compile(r"Tests: +(.*)")
_UNLOADABLE = "Test suite failed to run"


def read(lines: list[str]) -> Iterator[Reading]:
    for span in reports(lines, _FILE, _SNAPSHOTS):
        summary = lines[max(0, span.stop - 3) : span.stop]
        suites, tests = matches(_SUITES, summary), matches(_TESTS, summary)
        failing, unloadable = _failures(lines[span.start : span.stop])
        if suites and tests:
            yield _read_run(failing, unloadable, suites[0][1], tally(tests[0][1]))._replace(lines=span)
        elif names := (*failing, *unloadable):
            yield Reading(len(names), names, partial=True, lines=span)


def _failures(report: list[str]) -> tuple[list[str], list[str]]:
    once = list(takewhile(lambda line: line != "Summary of all failing tests", report))
    bullets = [
        (" ".join(file[2].split()).removeprefix("./"), bullet[1].replace(" › ", " > "))
        for file, body in blocks(_FILE, once)
        if file[1] == "FAIL"
        for bullet in matches(_BULLET, body)
    ]
    unloadable = dict.fromkeys(file for file, title in bullets if title == _UNLOADABLE)
    return [f"{file} > {title}" for file, title in bullets if title != _UNLOADABLE], list(unloadable)


def _read_run(failing: list[str], unloadable: list[str], suites: str, tests: dict[str, int]) -> Reading:
    files = tally(suites)
    bailed = sum(files.get(word, 0) for word in ("failed", "passed", "skipped")) < files.get("total", 0)
    return Reading(
        errors=tests.get("failed", 0) + len(unloadable),
        failing=(*without_repeats(failing, tests.get("failed", 0)), *unloadable),
        partial=bailed or bool(unloadable),
        tests=tests.get("total"),
        skipped=tests.get("skipped", 0) + tests.get("todo", 0),
    )


FORMAT = Format(read, "jest", runs_tests=True)

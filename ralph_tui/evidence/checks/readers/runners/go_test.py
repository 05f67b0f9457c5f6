"""go test: each package ends with a line of its own. Only -v and -json list the tests that pass."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import LONGEST_LINE, Format, Reading, matches, reports
from ralph_tui.system.text import plain

_OPENING = re.compile(r"=== RUN | *--- FAIL: |panic: test timed out|testing: warning: no tests to run")
_CLOSING = re.compile(r"(ok  |FAIL)\t(\S+)(?:\t[\d.]+s|\t\(cached\)| \[(\w+) failed\])")
# With -cover, a package without tests has only its coverage.
_UNTESTED = re.compile(r"\?   \t\S+\t\[no test files\]$|\t\S+\t\tcoverage: 0\.0% of ")
_NONE_RAN = ("[no tests to run]", "warning: no tests to run")
_STARTED = re.compile(r"=== RUN +(\S+)$")
# A test's output without a newline comes before the dashes. What t.Log prints is indented.
_ENDED = re.compile(r"(?: *|\S.*)--- (FAIL|SKIP|PASS): (\S+) \([\d.]+s\)$")
_TIMED_OUT = re.compile(r"\t\t(\S+) \(\d\S*s\)$")


def read(lines: list[str]) -> Iterator[Reading]:
    lines = [line[:LONGEST_LINE] for line in as_text(lines)]
    for span in reports(lines, _OPENING, _CLOSING):
        report = lines[span.start : span.stop]
        if closing := _CLOSING.match(report[-1]):
            yield _read_package(report, closing)._replace(lines=span)
        elif matches(_STARTED, report):
            failing = _leaves(_ended(report, "FAIL"))
            yield Reading(len(failing), failing, partial=True, lines=range(span.start, span.start + 1))
    for index, line in enumerate(lines):
        if _UNTESTED.match(line):
            yield Reading(0, tests=0, skipped=0, lines=range(index, index + 1))


def as_text(lines: list[str]) -> list[str]:
    """Return the lines with each run of -json events replaced by their text, sorted by package."""
    text: list[str] = []
    events: list[tuple[str, str]] = []
    for line in [*lines, ""]:
        if event := _event(line):
            events.append(event)
        else:
            text += [output for _, output in sorted(events, key=lambda event: (event[0], not event[1]))]
            text.append(line)
            events = []
    return text[:-1]


def _event(line: str) -> tuple[str, str] | None:
    if not line.startswith(('{"Time":', '{"Action":', '{"ImportPath":')):
        return None
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return str(event.get("Package", "")), plain(str(event.get("Output", ""))[:LONGEST_LINE]).rstrip()


def _read_package(report: list[str], closing: re.Match[str]) -> Reading:
    if closing[3]:
        return Reading(0, partial=True)
    failed = closing[1] == "FAIL"
    failing = _leaves(_ended(report, "FAIL")) if failed else ()
    # A test binary that comes to its end says FAIL on a line of its own.
    if failed and not (failing and "FAIL" in report):
        running = _leaves(found[1] for found in matches(_TIMED_OUT, report))
        failing = _in_package(closing[2], (*failing, *running)) or (closing[2],)
        return Reading(len(failing), failing, partial=True)
    tests = _leaves(found[1] for found in matches(_STARTED, report))
    failing = _in_package(closing[2], failing)
    if not tests and (failed or not any(line.endswith(_NONE_RAN) for line in report)):
        return Reading(len(failing), failing)
    return Reading(len(failing), failing, tests=len(tests), skipped=len({*_ended(report, "SKIP")} & {*tests}))


def _in_package(package: str, tests: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{package} > {test}" for test in tests)


def _ended(report: list[str], verdict: str) -> list[str]:
    started = {found[1] for found in matches(_STARTED, report)}
    ended = [found[2] for found in matches(_ENDED, report) if found[1] == verdict]
    return [name for name in ended if name in started] if started else ended


def _leaves(names: Iterable[str]) -> tuple[str, ...]:
    unique = dict.fromkeys(names)
    ordered = sorted(f"{name}/" for name in unique)
    parents = {name for name, following in pairwise(ordered) if following.startswith(name)}
    return tuple(name for name in unique if f"{name}/" not in parents)


FORMAT = Format(read, "go test", runs_tests=True, bail="--?failfast", uncut=True, complaints="FAIL$")

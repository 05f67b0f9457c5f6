"""Vitest: failures are listed by kind under banners, and the closing lines give the counts."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import (
    Format,
    Reading,
    blocks,
    matches,
    reports,
    tally,
    without_repeats,
)

_OPENING = re.compile(r" RUN +v\d|⎯+ (?:Failed|Unhandled) | Test Files  ")
_CLOSING = re.compile(r"   Start at  \d")
_BANNER = re.compile(r"⎯+ (\w+ \w+)(?: \d+)? ⎯+$")
_FAILED = re.compile(r" FAIL +(\S.*)")
_ORIGIN = re.compile(r'This error originated in "([^"]+)"')
_TOTALS = re.compile(r" +(Test Files|Tests|Errors)  (.*)")
_TOTAL = re.compile(r"\((\d{1,9})\)$")
_FILE = re.compile(r" ❯ (\S+) \(\d+ tests?")
_CROSSED = re.compile(r" +× (.+?)(?: \d+ms)?$")


def read(lines: list[str]) -> Iterator[Reading]:
    for span in reports(lines, _OPENING, _CLOSING):
        report = lines[span.start : span.stop]
        totals = {found[1]: found[2] for found in matches(_TOTALS, report[-6:])}
        if "Tests" in totals:
            yield _read_run(report, totals)._replace(lines=span)
        elif names := tuple(_crossed(report)):
            yield Reading(len(names), names, partial=True, lines=span)


def _read_run(report: list[str], totals: dict[str, str]) -> Reading:
    counts = tally(totals["Tests"])
    failed = counts.get("failed", 0)
    suites = dict.fromkeys(_listed(report, "Failed Suites"))
    unhandled = sum(tally(totals.get("Errors", "")).values())
    return Reading(
        errors=failed + len(suites) + unhandled,
        failing=(*without_repeats(_listed(report, "Failed Tests"), failed), *suites, *_unhandled(report)),
        partial=bool(suites) or any(sum(tally(total).values()) < _total(total) for total in totals.values()),
        tests=_total(totals["Tests"]),
        skipped=sum(counts.get(word, 0) for word in ("skipped", "todo", "expected")),
    )


def _total(counts: str) -> int:
    return int(found[1]) if (found := _TOTAL.search(counts)) else 0


def _listed(report: list[str], kind: str) -> list[str]:
    bodies = [body for banner, body in blocks(_BANNER, report) if banner[1] == kind]
    entries = [found[1] for body in bodies for found in matches(_FAILED, body)]
    return [entry.partition(" [ ")[0] if kind == "Failed Suites" else entry for entry in entries]


def _unhandled(report: list[str]) -> Iterator[str]:
    for banner, body in blocks(_BANNER, report):
        if banner[1] in ("Unhandled Rejection", "Uncaught Exception", "Unhandled Error"):
            yield " ".join([*(found[1] for found in matches(_ORIGIN, body)[:1]), banner[1]])


def _crossed(report: list[str]) -> Iterator[str]:
    """Yield the failures that were shown as they happened, for a run that never reached its final list."""
    for file, body in blocks(_FILE, report):
        yield from (f"{file[1]} > {found[1]}" for found in matches(_CROSSED, body))


FORMAT = Format(read, "vitest", runs_tests=True)

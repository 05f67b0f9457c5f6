"""CTest: its summary leaves out the disabled tests, and the lists below it give each test's fate."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.readers.runners.summaries import Layout
from ralph_tui.evidence.checks.reading import Format, Reading, matches

_SUMMARY = re.compile(r"\d+% tests passed(?:, \d+ tests? failed)? out of (\d{1,9})$")
_LAYOUT = Layout(
    "Test project ",
    _SUMMARY.pattern,
    r"$|\t|\w+ Time Summary:|\S+ += +[\d.]+ sec|Total Test time|The following tests|Errors while running",
)
_RESULT = re.compile(r" *\d+/(\d{1,9}) Test +#\d+: ")
_FAILED = re.compile(r" *\d+/\d+ Test +#\d+: (.+?) \.+\*\*\*(?!Skipped|Not Run \(Disabled)")
_LISTED = re.compile(r"\t *\d+ - (.+) \(([\w ]+)\)(?: +\S[^()]*)?$")


def read(lines: list[str]) -> Iterator[Reading]:
    for span, closing in _LAYOUT.reports(lines):
        report = lines[span.start : span.stop]
        if closing is not None:
            yield _read_run(report, lines[closing : span.stop])._replace(lines=span)
        elif names := tuple(found[1] for found in matches(_FAILED, report)):
            yield Reading(len(names), names, partial=True, lines=span)


def _read_run(report: list[str], summary: list[str]) -> Reading:
    listed = matches(_LISTED, summary)
    failing = tuple(found[1] for found in listed if found[2] not in ("Skipped", "Disabled"))
    tests = int(summary[0].rpartition(" ")[2]) + sum(found[2] == "Disabled" for found in listed)
    stopped = any(tests < int(found[1]) for found in matches(_RESULT, report)[-1:])
    return Reading(len(failing), failing, stopped, tests, len(listed) - len(failing))


FORMAT = Format(read, "ctest", runs_tests=True, complaints='Use "--rerun-failed')

"""Pyrefly: each run lists its errors in one of several forms, and ends with their number."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import Format, Reading, in_file

_FILE = r"(?P<file>[^:\n]+\.(?:pyi?|ipynb))(?:#\d+)?"
_RULE = r"(?P<rule>[a-z-]+)"
_FORMS = (
    rf"\nERROR .* \[{_RULE}\]\n(?:  .*\n){{0,20}}? *--> {_FILE}:\d",
    rf"\nERROR {_FILE}:\d[\d:-]*: .* \[{_RULE}\](?=\n)",
    rf"\n::error file={_FILE},[\w,=]+,title=Pyrefly {_RULE}::",
    rf'\n +"path": "{_FILE}",\n.*\n +"name": "{_RULE}",\n.*\n +"concise_description": .*\n'
    r'(?! +"severity": "(?!error))',
)
_SUMMARY = re.compile(r"^\}? INFO (?:(\d{1,9}) errors?|\d+ diagnostics?)(?: \(.*\))?$", re.MULTILINE)


def read(lines: list[str]) -> Iterator[Reading]:
    text = "\n".join(["", *lines, ""])
    for before, summary in pairwise([None, *_SUMMARY.finditer(text), None]):
        report = text[before.end() if before else 0 : summary.start() if summary else len(text)]
        names = _names(report)
        # Errors that are given as JUnit XML are counted by that format's reader.
        if names or (summary and "<?xml" not in report):
            told = int(summary[1] or 0) if summary else 0
            yield Reading(len(names) or told, names)


def _names(report: str) -> tuple[str, ...]:
    """Name the errors by the first form that has any, since one run can print two forms."""
    for form in _FORMS:
        if names := tuple(in_file(found["file"], found["rule"]) for found in re.finditer(form, report)):
            return names
    return ()


FORMAT = Format(read, "pyrefly", complaints=r"ERROR .* \[[a-z-]+\]$")

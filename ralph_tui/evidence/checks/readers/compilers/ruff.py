"""Ruff and flake8, which share their codes and the format of one line for each error."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, clean_runs, in_file, matches, of_names

_FILE = r"(?P<file>\S.*?\.(?:pyi?|ipynb|toml|md))(?::cell \d+)?"
_RULE = (
    r"(?!(?:error|warning|note|help|info):)(?P<rule>[A-Z]{1,5}\d{1,4}(?=[ \]])|[a-z][a-z-]+(?=:)|SyntaxError)"
)
_ONE_LINE = re.compile(rf"(?:::error title=[Rr]uff[^:]*::)?(?!::){_FILE}:\d+(?::\d+: |: \[){_RULE}")
_HEADING = re.compile(_RULE)
_ARROW = re.compile(rf" *--> {_FILE}:\d+:\d+$")
_GROUP = re.compile(rf"{_FILE}:$")
_GROUPED = re.compile(rf" +\d+:\d+ +{_RULE}")
_JSON_CODE = re.compile(r' {4}"code": "([\w-]+)",$')
_JSON_FILE = re.compile(r' {4}"filename": "(.+)",$')
_UNFORMATTED = re.compile(r"Would reformat: (.+)")
_STATISTIC = re.compile(r" *(\d{1,9})\t[A-Z\d]* *\t(?:\[.\] )?[a-z-]+$")
_CLEAN = re.compile(r"All checks passed!$|\d+ files? already formatted$")
_SYNTAX = (" invalid-syntax", " SyntaxError", " E999", " E902")


def read(lines: list[str]) -> Iterator[Reading]:
    yield from clean_runs(lines, _CLEAN)
    names = [in_file(file, rule) for file, rule in _errors(lines)]
    yield from of_names(names, partial=any(name.endswith(_SYNTAX) for name in names))
    if not names and (statistics := matches(_STATISTIC, lines)):
        yield Reading(sum(int(found[1]) for found in statistics))


def _errors(lines: list[str]) -> Iterator[tuple[str, str]]:
    yield from ((found["file"], found["rule"]) for found in matches(_ONE_LINE, lines))
    yield from ((found[1], "unformatted") for found in matches(_UNFORMATTED, lines))
    for above, line in pairwise(lines):
        if (arrow := _ARROW.match(line)) and (heading := _HEADING.match(above)):
            yield arrow["file"], heading["rule"]
    for group, body in blocks(_GROUP, lines):
        yield from ((group["file"], found["rule"]) for found in matches(_GROUPED, body))
    for code, body in blocks(_JSON_CODE, lines):
        yield from ((found[1], code[1]) for found in matches(_JSON_FILE, body)[:1])


FORMAT = Format(
    read,
    "ruff|flake8",
    complaints=r"\S+:\d+:(?:\d+:)? \[?(?:[A-Z]+\d|[a-z-]+: )|[A-Z]+\d+ |[a-z-]+: |Found \d+ errors?[. ]",
)

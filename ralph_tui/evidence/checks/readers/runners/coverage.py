"""Thresholds of coverage: pytest-cov, coverage.py, Jest, Vitest, c8 and nyc. Each unmet one is an error."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import Format, Reading, matches, of_names

_LINE = re.compile(
    r"(?:ERROR: )?Coverage failure: total of |FAIL Required test coverage of \S+ not reached"
    r'|Jest: "(?P<group>[^"]+)" coverage threshold for (?P<measure>\w+) '
    r"|(?:Jest|ERROR): (?:Coverage for|Uncovered(?: count for)?) (?P<kind>\w+) \(\S+\) ?"
    r"(?:does not meet|exceeds?) "
    r'(?:"?(?P<scope>[^\s"]+)"? )?threshold \(\S+\)(?: for (?P<file>.+))?'
)


def read(lines: list[str]) -> Iterator[Reading]:
    # pytest-cov reports an unmet threshold twice.
    return of_names(dict.fromkeys(map(_name, matches(_LINE, lines))))


def _name(unmet: re.Match[str]) -> str:
    scope = unmet["file"] or unmet["scope"] or unmet["group"] or "global"
    return f"{scope} coverage of {unmet['kind'] or unmet['measure'] or 'lines'}"


FORMAT = Format(read, r"coverage|c8|nyc|py\.?test|jest|vitest", complaints=_LINE.pattern, within_reports=True)

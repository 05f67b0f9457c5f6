"""The TypeScript compiler, plain or --pretty."""

import re

from ralph_tui.evidence.reading import Reading, of_names

_ERROR = re.compile(r"(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+): ")
# After a syntax error tsc checks no types. Most other TS1xxx codes are reported along with type errors.
_SYNTAX = re.compile(
    r"TS(100[2-5]|101[01]|1109|1110|112[6-9]|113\d|114[46]|116[01]|1180|1185|138[12]|143[45]|1472|170\d\d)"
)


def read(lines: list[str]) -> Reading | None:
    found = [error.groups() for line in lines if (error := _ERROR.match(line))]
    stopped = any(_SYNTAX.fullmatch(code) or file is None for file, code in found)
    return of_names((f"{file} {code}" if file else code for file, code in found), partial=stopped)

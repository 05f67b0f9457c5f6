"""The TypeScript compiler, plain or --pretty."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import Format, Reading, in_file, matches, of_names

_ERROR = re.compile(r"(?:(\S.*?\.\w+)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+): ")
# After a syntax error tsc checks no types. Most other TS1xxx codes are reported along with type errors.
_SYNTAX = re.compile(
    r"TS(100[2-5]|101[01]|1068|1109|1110|112[6-9]|113\d|114[46]|116[01]|1180|1185|138[12]|143[45]|1472|170\d\d)"
)


def read(lines: list[str]) -> Iterator[Reading]:
    found = [error.groups() for error in matches(_ERROR, lines)]
    stopped = any(_SYNTAX.fullmatch(code) or not file or file.endswith(".json") for file, code in found)
    return of_names((in_file(file, code) if file else code for file, code in found), partial=stopped)


FORMAT = Format(
    read, "(?:vue-)?tsc|tsgo|next build", complaints=r".*error TS\d|Found \d+ errors?|Errors  Files"
)

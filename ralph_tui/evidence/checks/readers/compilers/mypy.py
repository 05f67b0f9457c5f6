"""mypy: an error ends with its code, which --pretty can wrap onto a later line."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, clean_runs, in_file, matches, of_names

_MESSAGE = re.compile(r"(\S.*?\.pyi?)(?::\d+){0,4}: (error|note|warning):(.*)")
_CODE = re.compile(r"(?:^|  )\[([a-z][a-z-]+)\]$")
_JSON = re.compile(r'\{"file": "([^"]+)", "line": .*"code": "([a-z-]+)", "severity": "error"')
_CLEAN = re.compile(r"Success: no issues found")


def read(lines: list[str]) -> Iterator[Reading]:
    yield from clean_runs(lines, _CLEAN)
    names = [_name(found, body) for found, body in blocks(_MESSAGE, lines) if found[2] == "error"]
    names += [in_file(*found.groups()) for found in matches(_JSON, lines)]
    stopped = any(line.endswith("(errors prevented further checking)") for line in lines)
    yield from of_names(names, partial=stopped or any(name.endswith(" syntax") for name in names))


def _name(error: re.Match[str], body: list[str]) -> str:
    wrapped = takewhile(lambda line: line and not line.startswith(" "), body)
    codes = (code[1] for line in (error[3], *wrapped) if (code := _CODE.search(line)))
    return in_file(error[1], next(codes, re.sub(r" on line \d+", "", error[3].partition(" (")[0].strip())))


FORMAT = Format(read, "d?mypy", complaints=r"\S+\.pyi?:[\d:]* error:|Found \d+ errors? in ")

"""ESLint, in its formats stylish (the default), unix, compact and json. oxlint and Next.js use them too."""

import json
import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import (
    LONGEST_LINE,
    Format,
    Reading,
    blocks,
    in_file,
    matches,
    of_names,
)

_FILE = re.compile(r"\S.*\.\w+$")
_STYLISH = re.compile(r"(?: +\d+:\d+ +error  +|\d+:\d+  Error: )(\S.*)")
_UNIX = re.compile(r"(?=.*\[Error(?:/([\w@/()-]+))?\]$)(\S.*?):\d+:\d+: (.*)")
_COMPACT = re.compile(r"(\S.*?): line \d+, col \d+, Error - (.*)")
_RULE = re.compile(r"  ([\w@/()-]+)$| \(([\w@/-]+)\)$")
_UNPARSED = "Parsing error"
_COMPLAINTS = (
    r" *\d+:\d+ +(?:error  .*  \S+$|Error: |error  Parsing)|.*, col \d+, Error - |.*\[Error\S*\]$"
    r"|✖ \d+ problem|\d+ problems?$|  \d+ errors? and "
)


def read(lines: list[str]) -> Iterator[Reading]:
    names = list(_from_text([line[:LONGEST_LINE] for line in lines]))
    names += [name for line in lines if line.startswith('[{"filePath":') for name in _from_json(line)]
    return of_names(names, partial=any(name.endswith(_UNPARSED) for name in names))


def _from_text(lines: list[str]) -> Iterator[str]:
    for file, body in blocks(_FILE, lines):
        yield from (in_file(file[0], _rule(found[1])) for found in matches(_STYLISH, body))
    yield from (in_file(found[2], found[1] or _rule(found[3])) for found in matches(_UNIX, lines))
    yield from (in_file(found[1], _rule(found[2])) for found in matches(_COMPACT, lines))


def _rule(message: str) -> str:
    rule = None if message.startswith(_UNPARSED) else _RULE.search(message)
    return rule[1] or rule[2] if rule else message.partition(":")[0]


def _from_json(line: str) -> list[str]:
    try:
        return [
            in_file(file["filePath"], message["ruleId"] or _rule(message["message"]))
            for file in json.loads(line)
            for message in file["messages"]
            if message["severity"] == 2
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


FORMAT = Format(read, "eslint|oxlint|next (?:lint|build)", uncut=True, complaints=_COMPLAINTS)

"""Pyright: the name of the rule is at the end of the last line of an error's message."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, clean_runs, in_file, matches, of_names

_MESSAGE = re.compile(r" *(\S.*?\.(?:pyi?|ipynb)):\d+:\d+ - (error|warning|information): (.*)")
_RULE = re.compile(r"\((report\w+)\)$")
_JSON_FILE = re.compile(r' {12}"file": "(.+)",$')
_JSON_RULE = re.compile(r' {12}"rule": "(\w+)"')
_CLEAN = re.compile(r"0 errors, \d+ warnings?, \d+ (?:information|note)")


def read(lines: list[str]) -> Iterator[Reading]:
    yield from clean_runs(lines, _CLEAN)
    names = [_name(found, body) for found, body in blocks(_MESSAGE, lines) if found[2] == "error"]
    yield from of_names([*names, *_from_json(lines)])


def _from_json(lines: list[str]) -> Iterator[str]:
    for file, body in blocks(_JSON_FILE, lines):
        if body and body[0].endswith('"severity": "error",'):
            yield in_file(file[1], next((found[1] for found in matches(_JSON_RULE, body)), "error"))


def _name(error: re.Match[str], body: list[str]) -> str:
    continued = takewhile(lambda line: line[:1].isspace(), body)
    rules = (rule[1] for line in (error[3], *continued) if (rule := _RULE.search(line)))
    return in_file(error[1], next(rules, error[3]))


FORMAT = Format(read, "(?:based)?pyright", complaints=r".* - error: |\d+ errors?, \d+ warning")

"""The messages of compilers and linters. The name of such a failure is a file, then a rule or a message."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FILE = r"(?P<file>[^\s:(][^:(\n]{0,300}\.\w+)"
_LINE = r"(?P<line>\d+)"
_FORMS = (
    rf"(?:vet: )?{_FILE}[:(]{_LINE}(?:[:,]\d+)*\)?(?::| -) (?!warning|note)(?:error:? )?(?P<message>.+)",
    # Pyrefly's short form, Pyright, Biome and Maven.
    rf"ERROR {_FILE}:{_LINE}:[\d:-]+ (?P<message>.+)",
    rf"  {_FILE}:{_LINE}:\d+ - error: (?P<message>.+)(?P<details>(?:\n  \s.+){{0,40}})",
    rf"{_FILE}:{_LINE}:\d+ (?P<details>\S+) .*━\n\n  [×✖!⚠] (?P<message>.+)",
    rf"\[ERROR\] {_FILE}:\[{_LINE},\d+\] (?P<message>.+)",
    rf"(?!warning)(?P<message>\S.*)\n *--> {_FILE}:{_LINE}(?P<details>(?:.+\n){{0,40}})",
)
# ESLint names the file once, above its rows.
_FILE_WITH_ROWS = re.compile(rf"\n{_FILE}(?P<rows>(?:\n *\d+:\d+ .+)+)")
_ERROR_ROW = re.compile(r"\n *(\d+):\d+ +(?:error|Error:) +(.+)")


class _Diagnostic(NamedTuple):
    file: str
    line: str
    message: str
    details: str


def explain(text: str, names: Sequence[str]) -> dict[str, list[str]]:
    """Return a line of message for each occurrence of each named error."""
    if not names:
        return {}
    by_file: dict[str, list[_Diagnostic]] = {}
    for each in dict.fromkeys(_diagnostics(text)):
        by_file.setdefault(each.file, []).append(each)
    found = {}
    for name in dict.fromkeys(names):
        file, _, rule = name.partition(" ")
        own = [each for each in by_file.get(file, ()) if rule in each.message or rule in each.details]
        if own:
            found[name] = [f"{each.file}:{each.line}: {each.message}" for each in own]
    return found


def _diagnostics(text: str) -> Iterator[_Diagnostic]:
    for form in _FORMS:
        for found in re.finditer(f"\n{form}", text):
            details = found.groupdict().get("details", "")
            yield _Diagnostic(found["file"].removeprefix("./"), found["line"], found["message"], details)
    for found in _FILE_WITH_ROWS.finditer(text):
        for line, message in _ERROR_ROW.findall(found["rows"]):
            yield _Diagnostic(found["file"].removeprefix("./"), line, re.sub(" {2,}", "  ", message), "")

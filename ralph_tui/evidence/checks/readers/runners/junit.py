"""JUnit XML. It is scanned for tags rather than parsed, since it comes amid other text and may be cut."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ralph_tui.evidence.checks.reading import LONGEST_LINE, Format, Reading, is_script
from ralph_tui.system.text import one_line

_TAG = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"""|<(/?)(testsuites?|testcase|failure|error|skipped)\b((?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+)>""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s(name|classname|message)=(?:"([^"]*)"|'([^']*)')""")


class _Tag(NamedTuple):
    line: int
    kind: str
    opens: bool
    closes: bool
    attributes: dict[str, str]


@dataclass
class _Report:
    start: int
    end: int = 0
    suites: list[str] = field(default_factory=list)
    case: str | None = None
    """The current test, until it has a verdict."""
    tests: int = 0
    skipped: int = 0
    failing: list[str] = field(default_factory=list)
    partial: bool = False

    def add(self, tag: _Tag) -> None:
        self.end = tag.line + 1
        if tag.kind.startswith("testsuite"):
            if tag.opens:
                self.suites.append(tag.attributes.get("name", "") if tag.kind == "testsuite" else "")
            if tag.closes:
                self.suites.pop()
        elif tag.kind == "testcase":
            self.tests += tag.opens
            self.case = None if tag.closes else _name(tag.attributes, self.suites[-20:])
        elif self.case is not None:
            if tag.kind == "skipped":
                self.skipped += 1
            else:
                self.failing.append(self.case)
                self.partial |= tag.attributes.get("message") == "collection failure" or is_script(self.case)
            self.case = None

    def reading(self) -> Reading:
        partial, lines = self.partial or bool(self.suites), range(self.start, self.end)
        return Reading(len(self.failing), tuple(self.failing), partial, self.tests, self.skipped, lines)


def read(lines: list[str]) -> Iterator[Reading]:
    report = None
    for tag in _tags("\n".join(lines)):
        if not report and tag.opens and tag.kind.startswith("testsuite"):
            report = _Report(tag.line)
        if report:
            report.add(tag)
            if not report.suites:
                yield report.reading()
                report = None
    if report and report.tests:
        yield report.reading()


def _tags(text: str) -> Iterator[_Tag]:
    first = text.find("<testsuite")
    line = position = 0
    for found in _TAG.finditer(text, first) if first >= 0 else ():
        line += text.count("\n", position, found.start())
        position = found.start()
        if found[2]:
            closes = bool(found[1]) or found[3].endswith("/")
            yield _Tag(line, found[2], not found[1], closes, _attributes(found[3]))


def _attributes(text: str) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(text)
    values = {key: (double or single)[:LONGEST_LINE] for key, double, single in pairs}
    return {key: one_line(html.unescape(value), 300) for key, value in values.items()}


def _name(attributes: dict[str, str], suites: list[str]) -> str:
    name, owner = attributes.get("name", ""), attributes.get("classname", "")
    if suites[-1] == "pytest":
        return _node_id(owner, name)
    # Node gives every test the class name `test`, and nests suites instead.
    if owner == "test":
        return " > ".join([*filter(None, suites), name])
    return name if name.startswith(owner) else f"{owner} > {name}"


def _node_id(owner: str, name: str) -> str:
    """Return pytest's own name for a test. A file that cannot load has a name but no class name."""
    parts = (owner or name).split(".")
    module = list(takewhile(lambda part: not part[:1].isupper(), parts)) or parts[:1]
    return "::".join(["/".join(module) + ".py", *parts[len(module) :], *([name] if owner else [])])


FORMAT = Format(read, runs_tests=True, uncut=True)

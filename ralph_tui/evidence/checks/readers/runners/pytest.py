"""pytest: the closing line gives the counts, and the short summary above it the names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ralph_tui.evidence.checks.readers.runners.pytest_sugar import as_plain
from ralph_tui.evidence.checks.reading import Format, Reading, matches, tally

_START = re.compile(r"=+ test session starts =+$")
_OUTCOME = r"\d+ (?:x?passed|x?failed|errors?|skipped|deselected|warnings?)"
_CLOSING = re.compile(
    rf"(?:=+ )?(?:{_OUTCOME}(?:, \d+ [a-z ]+)*|no tests ran) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$"
)
_COLLECTED = re.compile(r"(?:collecting \.\.\. )?collected (\d{1,9}) item")
_SECTION = re.compile(r"=+ (.+) =+$")
_FAILURE_SECTION = re.compile(r"=+ (FAILURES|ERRORS|short test summary info) =+$")
_CAPTURED = re.compile(r"-+ Captured \w+ \w+ -+$")
_PROGRESS = re.compile(r"(?:\S+\.py ([.FEsxX]+)$|(?:\S+\.py )?([.FEsxXu]+) +\[ *\d+%\]$)")
_VERBOSE = re.compile(r"((?>\S+?\.py::).+?) (?:FAILED|ERROR)\b|\[gw\d+\] \[ *\d+%\] (?:FAILED|ERROR) (.+)")
_NAMED = re.compile(r"(?:FAILED|ERROR|SUBFAIL(?:ED)?([(\[].*?[)\]])) (\S.*)")
_PARENT = re.compile(r"FAILED .* - contains \d+ failed subtests?$")
_HEADLINE = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*|_\w.*) _+$")
_TEARDOWN = re.compile(r"_+ ERROR at teardown of ")
_STOPPED = re.compile(r"(?=.* !+$)!+ .*(?:Interrupt|stopping after|Exit)|_+ ERROR collecting |INTERNALERROR>")
_BROKEN_CONFTEST = re.compile(r"ImportError while loading conftest '(.+)'")


@dataclass
class _Session:
    start: int | None = None
    captured: bool = False
    """The current lines are a test's output."""
    nested: bool = False
    """The test's output holds a pytest session of its own."""
    reported: bool = False
    """There was a section about failures."""
    progressed: bool = False
    collected: int | None = None

    def follow(self, index: int, line: str) -> None:
        if _START.match(line):
            self.nested = self.captured
            self.start = self.start if self.captured else index
        elif _SECTION.match(line) or _CAPTURED.match(line):
            self.captured = line.startswith("-")
            self.reported |= bool(_FAILURE_SECTION.match(line))
            self.progressed |= self.start is not None
        elif not self.captured and (found := _COLLECTED.match(line)):
            self.collected = int(found[1])
        self.progressed |= line.endswith("[100%]") or (self.start is not None and not line)
        if self.start is None and (self.reported or _PROGRESS.match(line)):
            self.start = index

    def agrees_with(self, closing: str) -> bool:
        """Tell whether this closing line fits the session so far, and so was not printed by a test."""
        counts = tally(closing)
        if _errors(counts):
            return self.reported and not self.captured
        if self.captured:
            # With -rP the closing line comes straight after a passing test's output.
            return not (self.reported or self.nested) and _tests(counts) == self.collected
        return self.progressed


def read(lines: list[str]) -> Iterator[Reading]:
    lines = as_plain(lines)
    for span in _sessions(lines):
        session = lines[span.start : span.stop]
        if _CLOSING.match(session[-1]):
            yield _read_session(session)._replace(lines=span)
        else:
            yield _read_unclosed(session)._replace(lines=range(span.start, span.start + _extent(session)))
    for index, line in enumerate(lines):
        if conftest := _BROKEN_CONFTEST.match(line):
            yield Reading(1, (conftest[1],), partial=True, lines=range(index, index + 1))


def _sessions(lines: list[str]) -> Iterator[range]:
    """Yield the range of each session, passing over the closing lines and whole sessions that tests print."""
    last = max((index for index, line in enumerate(lines) if _CLOSING.match(line)), default=-1)
    session, closed = _Session(), False
    for index, line in enumerate(lines):
        if not _CLOSING.match(line):
            if not session.nested:
                session.follow(index, line)
        elif session.agrees_with(line) or (index == last and (session.start is not None or not closed)):
            yield range(index if session.start is None else session.start, index + 1)
            session, closed = _Session(), True
        else:
            session.nested = False
    if session.start is not None:
        yield range(session.start, len(lines))


def _read_session(session: list[str]) -> Reading:
    counts = tally(session[-1])
    listed = _listed(session)
    parents = [entry for entry in listed if _PARENT.match(entry[0])]
    errors = max(0, _errors(counts) - len(parents))
    # A failed subtest or teardown is counted on top of its test.
    extra = sum(bool(entry[1]) for entry in listed) + len(matches(_TEARDOWN, session))
    return Reading(
        errors=errors,
        failing=_names(session) if errors else (),
        partial=_is_stopped(session),
        tests=max(0, _tests(counts) - extra),
        skipped=_skipped(counts),
    )


def _read_unclosed(session: list[str]) -> Reading:
    """Read a session that has no closing line.

    A crash or a timeout leaves only the progress. With -qq only the closing line is missing.
    """
    if _listed(session):
        names = _names(session)
        return Reading(len(names), names, partial=_is_stopped(session))
    names = tuple(found[1] or found[2] for found in matches(_VERBOSE, session))
    marks = "".join(found[1] or found[2] for found in matches(_PROGRESS, session))
    if not (names or marks):
        # pytest-sugar shows each failure as it happens.
        names = _names(session)
    finished = any(line.endswith("[100%]") for line in session)
    return Reading(len(names) or marks.count("F") + marks.count("E"), names, partial=not finished)


def _extent(session: list[str]) -> int:
    """Count the lines up to the last that is surely pytest's, since another tool's output may follow."""
    marks = (_SECTION, _NAMED, _PROGRESS, _VERBOSE)
    own = (index for index, line in enumerate(session) if any(mark.match(line) for mark in marks))
    return max(own, default=0) + 1


def _is_stopped(session: list[str]) -> bool:
    has_broken_file = any("::" not in _node_id(entry[2]) for entry in _listed(session))
    return has_broken_file or bool(matches(_STOPPED, session))


def _errors(counts: dict[str, int]) -> int:
    return sum(counts.get(word, 0) for word in ("failed", "error", "errors"))


def _skipped(counts: dict[str, int]) -> int:
    return sum(counts.get(word, 0) for word in ("skipped", "xfailed", "deselected"))


def _tests(counts: dict[str, int]) -> int:
    return _errors(counts) + _skipped(counts) + counts.get("passed", 0) + counts.get("xpassed", 0)


def _names(session: list[str]) -> tuple[str, ...]:
    """Return the failed tests from the short summary or, if that is off, from the tracebacks' headlines."""
    leaves = [entry for entry in _listed(session) if not _PARENT.match(entry[0])]
    listed = tuple(f"{_node_id(entry[2])} {entry[1] or ''}".rstrip() for entry in leaves)
    return listed or tuple(found[1] for found in matches(_HEADLINE, session))


def _listed(session: list[str]) -> list[re.Match[str]]:
    starts = [index for index, line in enumerate(session) if "= short test summary info =" in line]
    return matches(_NAMED, session[starts[-1] :]) if starts else []


def _node_id(entry: str) -> str:
    """Return the part of an entry before " - message". A parameter in brackets may hold " - " too."""
    heads = [entry[: dash.start()] for dash in islice(re.finditer(" - |$", entry), 20)]
    balanced = (head for head in heads if head.count("[") <= head.count("]"))
    return next(balanced, None) or next((head for head in heads if head.endswith("]")), heads[0])


FORMAT = Format(
    read, r"py\.?test", runs_tests=True, silent=r"^(?=.*(?:-qq|-q -q)).* (?:-s\b|--capture[ =]no)"
)

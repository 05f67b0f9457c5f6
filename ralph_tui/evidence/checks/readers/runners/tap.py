"""The Test Anything Protocol, flat or with indented subtests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ralph_tui.evidence.checks.readers.runners.node_spec import CANCELLED
from ralph_tui.evidence.checks.reading import Format, Outcome, Reading, failed_leaves, is_script, matches

_VERSION = re.compile(r"TAP version \d+$")
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: +#.*)?$")
_RESULT = re.compile(r"( *)(not )?ok(?: (\d{1,9}))?(?: -)?(?: (\S.*))?$")
_DIRECTIVE = re.compile(r"(?:^| )# *(skip|todo|time=)", re.IGNORECASE)
_COUNT = re.compile(r"# (\w+) (\d{1,9})$")


@dataclass
class _Stream:
    start: int
    end: int = 0
    versioned: bool = False
    plan: int | None = None
    count: int = 0
    """The number of results that are not indented."""
    outcomes: list[Outcome] = field(default_factory=list)
    skips: set[int] = field(default_factory=set)

    @property
    def is_complete(self) -> bool:
        return self.plan is not None and self.count >= self.plan

    def add(self, result: re.Match[str]) -> None:
        indent, failed, number, text = result.groups("")
        if not indent:
            # A number out of order marks a test's log. Of two with one number, the later is the result.
            if number and self.count and int(number) == self.count and not self.outcomes[-1].depth:
                self.outcomes.pop()
                self.skips.discard(len(self.outcomes))
            elif number and int(number) != self.count + 1:
                return
            else:
                self.count += 1
        title, *directive = _DIRECTIVE.split(text, maxsplit=1)
        excused = bool(directive) and directive[0] != "time="
        if excused:
            self.skips.add(len(self.outcomes))
        title = re.sub(r"\\([#\\])", r"\1", title) or f"test {number}".strip()
        self.outcomes.append(Outcome(len(indent), title, bool(failed) and not excused))


def read(lines: list[str]) -> Iterator[Reading]:
    for stream in _streams(lines):
        if stream.outcomes and (stream.versioned or (stream.plan is not None and stream.count)):
            yield _read_stream(stream, lines)


def _streams(lines: list[str]) -> Iterator[_Stream]:
    stream = _Stream(0)
    for index, line in _suites_last(_outside_yaml(lines)):
        version, plan, result = _VERSION.match(line), _PLAN.match(line), _RESULT.match(line)
        if not (version or plan or result):
            continue
        if version or not stream.end or stream.is_complete or (plan and _plans_another(stream, int(plan[1]))):
            yield stream
            stream = _Stream(index, versioned=bool(version))
        stream.end = index + 1
        if plan:
            stream.plan = int(plan[1])
        elif result:
            stream.add(result)
    yield stream


def _plans_another(stream: _Stream, plan: int) -> bool:
    return stream.plan is not None or (not stream.versioned and stream.count != plan)


def _suites_last(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Move each suite's result behind those of its tests.

    A suite that holds its tests in braces gives its result before theirs.
    """
    suites = []
    for index, line in lines:
        if line.endswith(" {") and "# time=" in line and _RESULT.match(line):
            suites.append(line)
        else:
            yield index, suites.pop() if suites and line.strip() == "}" else line


def _outside_yaml(lines: list[str]) -> Iterator[tuple[int, str]]:
    closing = None
    for index, line in enumerate(lines):
        if closing:
            closing = None if line == closing else closing
        elif line.endswith(" ---") and line.strip() == "---" and _RESULT.match(lines[index - 1]):
            closing = line.replace("-", ".")
        else:
            yield index, line


def _read_stream(stream: _Stream, lines: list[str]) -> Reading:
    failing = failed_leaves(stream.outcomes)
    own = lines[stream.start : stream.end + 1]
    stopped = any(line.startswith("Bail out!") or CANCELLED in line for line in own)
    tests, skipped = _totals(stream, lines[stream.end : stream.end + 8])
    return Reading(
        errors=len(failing),
        failing=failing,
        partial=stopped or not stream.is_complete or any(map(is_script, failing)),
        tests=tests,
        skipped=skipped,
        lines=range(stream.start, stream.end),
    )


def _totals(stream: _Stream, comments: list[str]) -> tuple[int | None, int]:
    """Return the numbers of tests and of skipped tests.

    Node's own counts are preferred, since they tell an empty or skipped suite from a test.
    """
    counts = {found[1]: int(found[2]) for found in matches(_COUNT, comments)}
    if "suites" in counts:
        return counts.get("tests"), counts.get("skipped", 0) + counts.get("todo", 0)
    depths = pairwise([0, *(outcome.depth for outcome in stream.outcomes)])
    leaves = {index for index, (before, depth) in enumerate(depths) if before <= depth}
    return len(leaves), len(leaves & stream.skips)


FORMAT = Format(read, runs_tests=True)

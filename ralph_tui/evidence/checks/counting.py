"""Turning the output and exit codes of a check's commands into one result."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ralph_tui.evidence.checks.readers import pattern
from ralph_tui.evidence.checks.readers.invocation import CommandPart, steps_of, stopped_early
from ralph_tui.evidence.checks.readers.output import read_output
from ralph_tui.evidence.checks.readers.parts import Part, split
from ralph_tui.evidence.checks.readers.stops import hides_tests, left_undone
from ralph_tui.evidence.checks.readers.unread import complaint_unread, last_step_unread, task_unread
from ralph_tui.evidence.checks.reading import (
    LONGEST_LINE,
    CommandResult,
    Findings,
    Format,
    Reading,
    plain_lines,
)
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import clip

_LONGEST_NAME = 300
_MOST_PARTS = 2000
_BY_PATTERN = Format(lambda _: ())


class _Count(NamedTuple):
    errors: int
    failing: list[str]
    partial: bool
    found: Findings
    has_all_tests: bool = True


class _Patterns(NamedTuple):
    expressions: Sequence[str]
    output: list[str]

    def names_in(self, part: Part) -> dict[int, str]:
        """Return the errors that the patterns find in the part, by line.

        A pattern may be written with or without a launcher's prefix.
        """
        prefixed, bare = [self.output[index] for index in part.lines], list(part.lines.values())
        names = pattern.names_by_line(prefixed, self.expressions)
        return names if bare == prefixed else names | pattern.names_by_line(bare, self.expressions)


def judge(results: Sequence[CommandResult], root: str, patterns: Sequence[str] = ()) -> CheckResult:
    """Count and name the errors in the results of a check's commands.

    `root` is where the check ran, and is cut from paths. A line that matches one of `patterns` is one error.
    """
    counts = [_count(result, root, patterns) for result in results]
    passed = all(result.passed for result in results)
    errors, failing, cut_short, found, has_all_tests = _sum(counts)
    unread = any(not (result.passed or count.errors) for result, count in zip(results, counts, strict=True))
    # The total of a run that was cut short would look like deleted tests.
    totalled = found if has_all_tests and not cut_short else {}
    test_runs = [run for form, runs in totalled.items() if form.runs_tests for run in runs]
    commands = " ".join(result.command[:LONGEST_LINE] for result in results)
    runners = [form for form in found if form.runs_tests]
    return CheckResult(
        passed=passed,
        errors=errors if passed or errors else None,
        partial=errors > 0 and (cut_short or unread),
        failing=tuple(clip(name, _LONGEST_NAME) for name in failing),
        tests=_total(run.tests for run in test_runs),
        skipped=_total(run.skipped for run in test_runs),
        ran_tests=bool(runners),
        reports_passes=any(not (form.silent and re.search(form.silent, commands)) for form in runners),
    )


def linter_findings(results: Sequence[CommandResult], root: str) -> set[str]:
    """Return the failures that come from a known linter or compiler, without any launcher's label."""
    found = _sum([_count(result, root, ()) for result in results]).found
    return set(_names({form: runs for form, runs in found.items() if not form.runs_tests}))


def _count(result: CommandResult, root: str, patterns: Sequence[str]) -> _Count:
    lines = plain_lines(result.output, root)
    whole = Part(dict(enumerate(lines)), result.command, failed=not result.passed)
    count = _count_part(whole, _Patterns(patterns, lines), _MOST_PARTS)
    return count._replace(partial=count.partial or result.exit_code is None or result.truncated)


def _count_part(part: Part, patterns: _Patterns, room: int) -> _Count:
    """Count the errors in a part and in the parts within it. `room` limits those, at all depths together."""
    rest, inner = split(part)
    if len(inner) > room:
        return _Count(0, [], partial=True, found={})
    lines = list(rest.lines.values())
    steps = steps_of(part.command, lines)
    own = _read(lines, steps, patterns.names_in(rest))
    count = _sum([own, *(_count_inner(each, patterns, room // (len(inner) + 1)) for each in inner)])
    printed = [line[:LONGEST_LINE] for line in part.lines.values()]
    partial = count.partial or stopped_early(steps, count.found, lines, passed=part.failed is False)
    if count.errors or part.failed is not False:
        partial = partial or left_undone(steps, printed)
    # With a pattern, the user has said how to read the unknown tool.
    if not partial and _BY_PATTERN not in own.found and (count.errors or part.failed is None):
        partial = (
            (bool(part.failed) and last_step_unread(steps, count.found))
            or (not inner and task_unread(lines, own.found))
            or complaint_unread(steps, lines, own.found)
        )
    return count._replace(partial=partial, has_all_tests=count.has_all_tests and not hides_tests(printed))


def _count_inner(part: Part, patterns: _Patterns, room: int) -> _Count:
    count = _count_part(part, patterns, room)
    if part.failed and not count.errors:
        names = [part.stand_in] if part.stand_in else []
        return count._replace(errors=len(names), failing=names, partial=True)
    return count._replace(failing=[f"{part.label}: {name}" if part.label else name for name in count.failing])


def _read(lines: list[str], steps: list[CommandPart], matched: dict[int, str]) -> _Count:
    found = read_output(lines, steps)
    taken = _taken_by_patterns(found, lines, steps, matched)
    readings = [reading for runs in found.values() for reading in runs]
    return _Count(
        errors=max(0, sum(reading.errors for reading in readings) - taken.total()) + len(matched),
        failing=[*(_names(found) - taken).elements(), *matched.values()],
        partial=any(reading.partial for reading in readings),
        found=found | ({_BY_PATTERN: [Reading(len(matched))]} if matched else {}),
    )


def _sum(counts: list[_Count]) -> _Count:
    found: Findings = {}
    for count in counts:
        for form, runs in count.found.items():
            found.setdefault(form, []).extend(runs)
    return _Count(
        errors=sum(count.errors for count in counts),
        failing=[name for count in counts for name in count.failing],
        partial=any(count.partial for count in counts),
        found=found,
        has_all_tests=all(count.has_all_tests for count in counts),
    )


def _taken_by_patterns(
    found: Findings, lines: list[str], steps: list[CommandPart], matched: dict[int, str]
) -> Counter[str]:
    """Return the errors that both a reader and a pattern found, at most one for each matched line.

    These are the errors that the readers no longer name once the matched lines are blank. Simply hiding those
    lines from the readers would not do, since many take their count from a summary.
    """
    if not matched:
        return Counter()
    rest = ["" if index in matched else line for index, line in enumerate(lines)]
    lost = _names(found) - _names(read_output(rest, steps))
    return Counter(list(lost.elements())[: len(matched)])


def _names(found: Findings) -> Counter[str]:
    return Counter(name for runs in found.values() for run in runs for name in run.failing)


def _total(numbers: Iterable[int | None]) -> int | None:
    listed = list(numbers)
    return sum(filter(None, listed)) if listed and None not in listed else None

"""From the output and exit code of a check's commands to one result."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ralph_tui.evidence.readers import pattern
from ralph_tui.evidence.readers.command import Step, steps_of, stopped_early
from ralph_tui.evidence.readers.output import read_output
from ralph_tui.evidence.reading import CommandResult, Findings, Format, Reading
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import clip, plain

_LONGEST_NAME = 300


class _Count(NamedTuple):
    errors: int
    failing: list[str]
    partial: bool
    test_runs: list[Reading]


def judge(results: Sequence[CommandResult], root: str, patterns: Sequence[str] = ()) -> CheckResult:
    """`root` is where the check ran. Names leave it out. A line that matches a pattern is one error."""
    counts = [_count(result, root, patterns) for result in results]
    passed = all(result.passed for result in results)
    errors = sum(count.errors for count in counts)
    failing = [name for count in counts for name in count.failing]
    cut_short = any(count.partial for count in counts)
    unread = any(not (result.passed or count.errors) for result, count in zip(results, counts, strict=True))
    # The total of a run that was cut short would look like deleted tests.
    test_runs = [] if cut_short else [run for count in counts for run in count.test_runs]
    return CheckResult(
        passed=passed,
        errors=errors if passed or errors else None,
        partial=errors > 0 and (cut_short or unread),
        failing=tuple(clip(name, _LONGEST_NAME) for name in failing),
        tests=_total(run.tests for run in test_runs),
        skipped=_total(run.skipped for run in test_runs),
    )


def _count(result: CommandResult, root: str, patterns: Sequence[str]) -> _Count:
    lines = _lines(result.output, root)
    steps = steps_of(result.command, lines)
    found = read_output(lines, steps)
    matched = pattern.names_by_line(lines, patterns)
    taken = _taken_by_patterns(found, lines, steps, matched)
    readings = [reading for runs in found.values() for reading in runs]
    by_pattern: Findings = {Format(lambda _: ()): [Reading(len(matched))]}
    return _Count(
        errors=max(0, sum(reading.errors for reading in readings) - taken.total()) + len(matched),
        failing=[*(_names(found) - taken).elements(), *matched.values()],
        partial=result.exit_code is None
        or result.truncated
        or any(reading.partial for reading in readings)
        or stopped_early(steps, found | by_pattern, lines, result.passed),
        test_runs=[run for form, runs in found.items() if form.runs_tests for run in runs],
    )


def _lines(output: str, root: str) -> list[str]:
    text = plain(re.sub(r"\r\n?", "\n", output))
    if folder := root.rstrip("/"):
        text = text.replace(f"file://{folder}/", "").replace(f"{folder}/", "")
    return [line.rstrip() for line in text.split("\n")]


def _taken_by_patterns(
    found: Findings, lines: list[str], steps: list[Step], matched: dict[int, str]
) -> Counter[str]:
    """The errors that readers no longer name without the matched lines: one for each line at most.

    Hiding those lines from the readers would not do, since many take their count from a summary.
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

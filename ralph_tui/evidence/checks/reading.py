"""What a reader finds in one tool's output, and the helpers that readers share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ralph_tui.system.text import plain

LONGEST_LINE = 2000
"""Lines are cut to this length, so that no regular expression is slow on a huge one."""
PATTERN_TIME_LIMIT = 3
"""The seconds that the brief's patterns may take on one output. The runner takes no commands meanwhile."""
_DEEPEST_SUITE = 20
_LONGEST_TITLE = 300


class CommandResult(NamedTuple):
    command: str
    exit_code: int | None
    """None when the command was ended for taking too long."""
    output: str
    truncated: bool = False

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Reading(NamedTuple):
    """What a reader found in one run of one tool."""

    errors: int
    failing: tuple[str, ...] = ()
    """A name for each error, which stays the same when source lines move."""
    partial: bool = False
    """The tool stopped early, so there may be more errors."""
    tests: int | None = None
    """How many tests there were, the skipped ones included."""
    skipped: int | None = None
    lines: range = range(0)
    """The lines of a test runner's report. Tests can print anything, so no other reader counts them."""


class Format(NamedTuple):
    read: Callable[[list[str]], Iterable[Reading]]
    """The reader. It gives a reading for each run of its tool, and nothing for other output."""
    command: str | None = None
    """A regular expression for the words that start the tool. None if many tools print the format."""
    runs_tests: bool = False
    bail: str | None = None
    """A regular expression for an option that stops the tool early without a trace in its output."""
    silent: str | None = None
    """A regular expression for the commands with which the tool may report its tests only if one fails."""
    uncut: bool = False
    """The reader needs long lines whole."""
    complaints: str | None = None
    """A regular expression for the tool's own lines that could be mistaken for an unknown tool's failure."""
    vague: bool = False
    """Any tool could print such lines, so they are read only if the command names this tool."""
    within_reports: bool = False
    """Test runners print this format in the middle of their own reports."""


Findings = dict[Format, list[Reading]]


class Outcome(NamedTuple):
    """A test or a suite in a report that nests them."""

    depth: int
    title: str
    failed: bool


def plain_lines(output: str, root: str) -> list[str]:
    """Return the lines of an output without terminal codes, and with paths made relative to `root`."""
    text = plain(re.sub(r"\r\n?", "\n", output))
    if folder := root.rstrip("/"):
        text = text.replace(f"file://{folder}/", "").replace(f"{folder}/", "")
    return [line.rstrip() for line in text.split("\n")]


def failures(found: Findings) -> Findings:
    return {form: runs for form, runs in found.items() if any(run.errors for run in runs)}


def of_names(failing: Iterable[str], partial: bool = False) -> Iterator[Reading]:
    if names := tuple(failing):
        yield Reading(len(names), names, partial)


def clean_runs(lines: list[str], closing: re.Pattern[str]) -> Iterator[Reading]:
    return (Reading(0) for line in lines if closing.match(line))


def in_file(file: str, what: str) -> str:
    return f"{file.removeprefix('./')} {what}"


def matches(pattern: re.Pattern[str], lines: Iterable[str]) -> list[re.Match[str]]:
    return [found for line in lines if (found := pattern.match(line))]


def blocks(heading: re.Pattern[str], lines: list[str]) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Yield each heading with the lines between it and the next heading."""
    found = {index: match for index, line in enumerate(lines) if (match := heading.match(line))}
    for start, end in pairwise([*found, len(lines)]):
        yield found[start], lines[start + 1 : end]


def reports(lines: list[str], opening: re.Pattern[str], closing: re.Pattern[str]) -> Iterator[range]:
    """Yield the range of each report, from its first opening line to its closing line.

    The last report may lack its closing line.
    """
    start = None
    for index, line in enumerate(lines):
        if closing.match(line):
            yield range(index if start is None else start, index + 1)
            start = None
        elif start is None and opening.match(line):
            start = index
    if start is not None:
        yield range(start, len(lines))


def tally(summary: str) -> dict[str, int]:
    """Return the numbers in a summary such as `2 failed, 1 passed`, by the word after each."""
    return {word: int(number) for number, word in re.findall(r"\b(\d{1,9}) ([a-z]+)", summary)}


def without_repeats(names: Sequence[str], expected: int) -> tuple[str, ...]:
    """Drop repeated names if there are more names than `expected`.

    A test that fails in two ways is listed twice, but so are two tests of one name, so the count decides.
    """
    return tuple(dict.fromkeys(names) if len(names) > expected else names)


def failed_leaves(outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """Return the paths of the failures that no deeper failure explains.

    In `outcomes`, a suite comes after its tests.
    """
    paths: dict[int, str] = {}
    above: list[int] = []
    for index in reversed(range(len(outcomes))):
        while above and outcomes[above[-1]].depth >= outcomes[index].depth:
            above.pop()
        if outcomes[index].failed:
            suites = above[-_DEEPEST_SUITE:]
            paths[index] = " > ".join(outcomes[step].title[:_LONGEST_TITLE] for step in (*suites, index))
            for suite in suites:
                paths.pop(suite, None)
        above.append(index)
    return tuple(reversed(paths.values()))


def is_script(name: str) -> bool:
    """Tell whether a test's name is a script's path, as when a JavaScript runner cannot load that file."""
    return bool(re.fullmatch(r"\S+\.[cm]?[jt]sx?", name))

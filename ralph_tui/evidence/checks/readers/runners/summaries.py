"""The shape that many test runners share: an opening line, the failures, and a summary with the counts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ralph_tui.evidence.checks.reading import Format, Reading, without_repeats

_COUNT = re.compile(r"\b([A-Za-z]+): +(\d{1,9})\b|(\(?)\b(\d{1,9}) ([a-z]+)")
_LONGEST_SUMMARY = 8


class Layout(NamedTuple):
    """Regular expressions for the lines that bound a report."""

    opening: str
    closing: str
    tail: str = "(?!)"
    """The lines after the closing one that still belong to the report."""

    def reports(self, lines: list[str]) -> Iterator[tuple[range, int | None]]:
        """Yield each report's range with the index of its closing line, or with None if a crash left none."""
        opening, closing, tail = map(re.compile, self)
        start, end = None, 0
        for index, line in enumerate(lines):
            if start is None and index >= end and opening.match(line):
                start = index
            if start is not None and closing.match(line):
                end = next((i for i in range(index + 1, len(lines)) if not tail.match(lines[i])), len(lines))
                yield range(start, end), index
                start = None
        if start is not None:
            yield range(start, len(lines)), None


class Runner(NamedTuple):
    command: str
    layout: Layout
    names: Callable[[list[str]], Iterable[str]]
    """A function that finds the failures in a report."""
    total: str
    """The words whose numbers in the summary add up to all tests. A word stands for its plural too.

    A count in brackets, such as `(2 steps)`, is written `(step`.
    """
    skipped: str
    failed: str = ""
    """The words whose numbers add up to the failures. If there are none, the names are counted."""
    counts: str | None = None
    """A regular expression for the lines of the summary, where the closing line is not all of it."""
    stopped: str | None = None
    """A regular expression for a sign in the report that some tests never ran."""
    bail: str | None = None
    complaints: str | None = None
    silent: str | None = None
    passes: Callable[[list[str]], Iterable[Reading]] = lambda _: ()
    """A function that finds the passing runs of a tool that prints no summary for them."""

    def format(self) -> Format:
        return Format(
            self.read,
            self.command,
            runs_tests=True,
            bail=self.bail,
            complaints=self.complaints,
            silent=self.silent,
        )

    def read(self, lines: list[str]) -> Iterator[Reading]:
        for span, closing in self.layout.reports(lines):
            report = lines[span.start : span.stop]
            if closing is not None:
                yield self._read_run(report, closing - span.start)._replace(lines=span)
            elif names := tuple(self.names(report)):
                yield Reading(len(names), names, partial=True, lines=span)
        yield from self.passes(lines)

    def _read_run(self, report: list[str], closing: int) -> Reading:
        summary = [report[closing]]
        if self.counts:
            ending = report[max(0, closing - _LONGEST_SUMMARY) :]
            summary = [line for line in ending if re.match(self.counts, line)]
        counts = _counts(", ".join(summary))
        failed, tests, skipped = (
            sum(counts[word.removesuffix("s")] for word in words.split())
            for words in (self.failed, self.total, self.skipped)
        )
        stopped = bool(self.stopped and re.search(self.stopped, "\n".join(report), re.MULTILINE))
        names = tuple(self.names(report)) if failed or stopped or not self.failed else ()
        if failed:
            names = without_repeats(names, failed)
        return Reading(failed or len(names), names, stopped, tests, skipped)


def _counts(summary: str) -> Counter[str]:
    """Return the numbers in `2 failures` and `Failures: 2` alike, by the word in the singular."""
    counts: Counter[str] = Counter()
    for label, value, bracket, number, word in _COUNT.findall(summary):
        counts[(label or bracket + word).lower().removesuffix("s")] += int(value or number)
    return counts


def named_by(*patterns: str) -> Callable[[list[str]], Iterator[str]]:
    """Return a function that finds failures with these patterns, and names each by joining its groups.

    A pattern begins at the start of a line, and may span several lines.
    """

    def names(report: list[str]) -> Iterator[str]:
        text = "\n".join(report)
        for pattern in patterns:
            for found in re.finditer(f"^(?:{pattern})", text, re.MULTILINE):
                yield "".join(found.groups(""))

    return names

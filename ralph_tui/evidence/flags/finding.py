"""What a rule is given, and what it finds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ralph_tui.display.remedies import remedy
from ralph_tui.journal.parts.progress import best_of
from ralph_tui.journal.records import Limits, Point, Remedy, Severity


class History(NamedTuple):
    points: Sequence[Point]
    """The run's points, oldest first. The first is the baseline, not an iteration to be judged."""
    active: bool
    """Whether this rule's flag is up already."""
    dismissed: bool = False
    """Whether the user dismissed the flag. The points then begin where that happened."""
    limits: Limits = Limits()

    @property
    def latest(self) -> Point:
        return self.points[-1]

    def streak(self, holds: Callable[[Point], bool]) -> Sequence[Point]:
        """Return the latest iterations in a row for which `holds` is true."""
        start = len(self.points)
        while start > 1 and holds(self.points[start - 1]):
            start -= 1
        return self.points[start:]


class Finding(NamedTuple):
    evidence: str
    remedy: Remedy
    severity: Severity = "warn"
    cause: str = ""
    """The likely cause, as a sentence before the remedy. Unlike the remedy, it suits a watched loop too."""


def or_go_back(history: History, advice: str) -> Remedy:
    """Return the advice, with an offer to restore the best point if that is an earlier one."""
    best = best_of(list(history.points))
    if best is None or best is history.latest or best.counted is None:
        return remedy(f"{advice}.")
    return remedy(advice + ", or go back to the best, iteration {best} {restore}.", best=best.iteration)

"""What a rule is given, and what it finds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ralph_tui.journal.records import Limits, Point, Severity
from ralph_tui.journal.state import best_of


class Case(NamedTuple):
    points: Sequence[Point]
    """Oldest first. The first is the baseline, not an iteration to be judged."""
    active: bool
    """Whether this rule's flag is up already."""
    dismissed: bool = False
    """Whether the user dismissed it. The points then begin where that happened."""
    limits: Limits = Limits()

    @property
    def latest(self) -> Point:
        return self.points[-1]

    def streak(self, holds: Callable[[Point], bool]) -> Sequence[Point]:
        """The latest iterations in a row of which something holds."""
        start = len(self.points)
        while start > 1 and holds(self.points[start - 1]):
            start -= 1
        return self.points[start:]


class Finding(NamedTuple):
    evidence: str
    remedy: str
    severity: Severity = "warn"


def iterations(points: Sequence[Point]) -> str:
    first, last = points[0].iteration, points[-1].iteration
    return f"iteration {last}" if first == last else f"iterations {first} to {last}"


def way_back(case: Case) -> str:
    """The end of a remedy, if an earlier point was better."""
    best = best_of(list(case.points))
    if best is None or best is case.latest or best.counted is None:
        return ""
    return f", or go back to the best, iteration {best.iteration} (R)"

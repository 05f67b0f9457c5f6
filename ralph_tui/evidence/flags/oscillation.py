"""The rule for a loop that undoes its own work.

A thing (a file, the whole tree, the set of failures or their count) *returns* when its value differs from
that of the iteration before and equals that of an earlier one.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from ralph_tui.display.failures import failure_words
from ralph_tui.evidence.flags.finding import Finding, History, or_go_back
from ralph_tui.journal.records import Point
from ralph_tui.system.text import listing

_WINDOW = 6
_RETURNS = 2
# Bounds the cost of judging an iteration, however long the run.
_MEMORY = 100


class Thing(NamedTuple):
    kind: str
    path: str = ""


_TREE, _FAILING, _COUNT = Thing("tree"), Thing("failing"), Thing("count")


def oscillating(history: History) -> Finding | None:
    points = list(history.points[-_MEMORY:])
    if history.active:
        # An iteration that changes no work neither clears the flag nor adds to it.
        while len(points) > 1 and not points[-1].changed and not _returns(points):
            points.pop()
    latest = _returns(points)
    recent = [_returns(points[: len(points) - back]) for back in range(min(_WINDOW, len(points)))]
    tally = Counter(thing for returns in recent for thing in returns)
    since_low = next((back for back, point in enumerate(reversed(points)) if point.new_low), _WINDOW)
    tally[_COUNT] = sum(_COUNT in returns for returns in recent[:since_low])
    if not latest or not (history.active or any(tally[thing] >= _RETURNS for thing in latest)):
        return None
    advice = or_go_back(history, "Ask for both at once, with all tests {message}")
    return Finding(_evidence(points, latest), advice, cause="The fixes undo each other.")


def _returns(points: Sequence[Point]) -> dict[Thing, int]:
    """Find the things that returned at the last point, each with the earlier iteration that it equals."""
    if len(points) < 3:
        return {}
    found = {Thing("file", path): _file_return(points, path) for path in points[-1].changed}
    found[_TREE] = _return(points, lambda point: point.digest)
    found[_FAILING] = _failing_return(points)
    found[_COUNT] = _count_return(points)
    return {thing: iteration for thing, iteration in found.items() if iteration is not None}


def _return(points: Sequence[Point], value: Callable[[Point], Hashable | None]) -> int | None:
    now = value(points[-1])
    if now is None or now == value(points[-2]):
        return None
    return next((point.iteration for point in reversed(points[:-2]) if value(point) == now), None)


def _failing_return(points: Sequence[Point]) -> int | None:
    iteration = _return(points, lambda point: tuple(sorted(point.failing)) or None)
    if iteration is None or _looks_flaky(points):
        return None
    then, before, now = next(point for point in points if point.iteration == iteration), *points[-2:]
    # Test-first work passes through the same sets again as it fixes the tests that it has added.
    only_fixed = set(now.failing) < set(before.failing)
    return None if only_fixed and (now.tests or 0) > (then.tests or 0) else iteration


def _looks_flaky(points: Sequence[Point]) -> bool:
    """Tell whether the latest change in the failures looks like a flaky test.

    It does if just one failure came or went, and it was the only failure or the run has made a recent gain.
    """
    before, now = Counter(points[-2].failing), Counter(points[-1].failing)
    alone = (before - now).total() + (now - before).total() == 1
    return alone and (not before or not now or any(point.gains for point in points[-_WINDOW:]))


def _file_return(points: Sequence[Point], path: str) -> int | None:
    now = points[-1].changed[path][1]
    for index in range(len(points) - 2, 0, -1):
        # The iteration that moved the file away from this content follows the last one that had it.
        if path in points[index].changed and points[index].changed[path][0] == now:
            return points[index - 1].iteration
    return None


def _count_return(points: Sequence[Point]) -> int | None:
    """Return the iteration before last if the count of errors turned around without reaching a new low.

    This applies only when there are no names of failures to compare.
    """
    counts = [point.counted for point in points[-3:] if point.counted and not point.failing]
    if len(counts) < 3 or (counts[1] - counts[0]) * (counts[2] - counts[1]) >= 0:
        return None
    earlier = [point.counted for point in points[:-1] if point.counted is not None]
    return points[-3].iteration if counts[2] >= min(earlier) else None


def _evidence(points: Sequence[Point], returns: dict[Thing, int]) -> str:
    now, before = points[-1], points[-2]
    parts = []
    if _FAILING in returns:
        turning = sorted(set(now.failing) ^ set(before.failing)) or sorted(set(now.failing))
        parts.append(
            f"{failure_words(turning)} {'fail alternately' if len(turning) > 1 else 'comes and goes'}"
        )
    if _COUNT in returns:
        parts.append("the errors see-saw, " + " → ".join(str(point.errors) for point in points[-4:]))
    files = {thing.path: iteration for thing, iteration in returns.items() if thing.kind == "file"}
    if files:
        path, iteration = next(iter(files.items()))
        others = f", and {listing(list(files)[1:], 2)} went back too" if len(files) > 1 else ""
        parts.append(f"{path} at iteration {now.iteration} is the same as at {iteration}{others}")
    elif _TREE in returns:
        parts.append(f"the files at iteration {now.iteration} are the same as at {returns[_TREE]}")
    return "; ".join(parts) + "."

"""Rules for a loop that keeps working while its errors do not go down."""

from collections.abc import Sequence
from itertools import islice, pairwise

from ralph_tui.display.failures import failure_words
from ralph_tui.display.phrases import iterations_words
from ralph_tui.display.remedies import remedy
from ralph_tui.evidence.flags.finding import Finding, History, or_go_back
from ralph_tui.journal.records import Point
from ralph_tui.system.text import listing

_PLATEAU = 5
_RISES = 3


def plateau(history: History) -> Finding | None:
    if history.latest.counted is None:
        return _churn(history)
    flat = history.streak(lambda point: point.check_fails and point.counted is not None and not point.gains)
    recent = flat[-_PLATEAU:]
    changing = sum(bool(point.changed) for point in recent) > _PLATEAU // 2
    if len(flat) < _PLATEAU or not changing or _is_recovering(recent):
        return None
    counts = sorted({point.counted or 0 for point in flat})
    level = f"at {counts[0]}" if len(counts) == 1 else f"between {counts[0]} and {counts[-1]}"
    lasting = never_fixed(recent)
    return Finding(
        f"Files kept changing in {iterations_words(flat)}, but the errors stayed {level}."
        + (f" Never fixed: {failure_words(lasting)}." if lasting else ""),
        remedy("Point it at one failure {message}, or split the goal in the brief {edit}."),
        cause="The goal may be too large.",
    )


def _churn(history: History) -> Finding | None:
    """Flag a run whose check has no count, and fails in one way while the same lines are rewritten."""
    latest = history.latest
    flat = history.streak(lambda p: p.check_fails and p.counted is None and p.failing == latest.failing)
    recent = flat[-_PLATEAU:]
    edits = [set(point.changed) for point in recent if point.changed]
    if len(recent) < _PLATEAU or len(edits) <= _PLATEAU // 2 or any(point.gains for point in recent):
        return None
    # Work that goes on changes more and more lines. Rewriting changes the same ones again.
    before = max(_lines(point) for point in flat[: 1 - _PLATEAU])
    has_grown = _lines(latest) > before or any(point.size.files > recent[0].size.files for point in recent)
    if has_grown or not (files := sorted(set.intersection(*edits))):
        return None
    return Finding(
        f"The same lines of {listing(files)} were rewritten in {iterations_words(recent)}, "
        "and the check still fails.",
        remedy("Tell it what to look at {message}, or give the check a count with error_pattern {edit}."),
        cause="It may be guessing.",
    )


def regressing(history: History) -> Finding | None:
    """Flag errors that keep rising.

    Once raised, the flag stays while the errors stay level, and clears when they fall.
    """
    counted = (point for point in reversed(history.points) if point.counted is not None)
    climb = list(islice(counted, 1))
    for earlier in counted:
        if not (_is_rise(earlier, climb[0]) or (history.active and _errors(earlier) <= _errors(climb[0]))):
            break
        climb.insert(0, earlier)
    if sum(_is_rise(*pair) for pair in pairwise(climb)) < _RISES:
        return None
    broken = [name for name in climb[-1].failing if name not in climb[0].failing]
    return Finding(
        f"The errors rose in {iterations_words(climb[1:])}: {' → '.join(str(p.counted) for p in climb[-6:])}."
        + (f" Newly failing: {failure_words(broken)}." if broken else ""),
        or_go_back(history, "Ask it to run the whole check first {message}"),
        cause="Each change breaks more than it fixes.",
    )


def never_fixed(points: Sequence[Point]) -> list[str]:
    """Return the failures that all of these points have."""
    return [name for name in points[-1].failing if all(name in point.failing for point in points)]


def _lines(point: Point) -> int:
    return point.size.added + point.size.removed


def _errors(point: Point) -> int:
    return point.counted or 0


def _is_rise(before: Point, after: Point) -> bool:
    """Tell whether the errors rose by more than the number of new tests.

    New tests that fail are how test-first work begins, and break nothing.
    """
    if after.is_past_the_check and not before.is_past_the_check:
        return False
    new_tests = after.tests - before.tests if after.tests and before.tests is not None else 0
    return _errors(after) - _errors(before) > max(new_tests, 0)


def _is_recovering(points: Sequence[Point]) -> bool:
    """Tell whether the errors are falling steadily from a peak.

    After a setback or a batch of new tests, they can fall for a long time before they reach a new low.
    """
    counts = [_errors(point) for point in points]
    since_peak = counts[counts.index(max(counts)) :]
    falls = [before - after for before, after in pairwise(since_peak)]
    return all(fall >= 0 for fall in falls) and sum(fall > 0 for fall in falls) >= 2 and any(falls[-2:])

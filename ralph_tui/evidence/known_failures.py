"""Leaving out the failures that were there at the start."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ralph_tui.journal.records import CheckResult


def can_tell_apart(result: CheckResult) -> bool:
    """Only a whole count, with every failure named, can show that none is new."""
    return result.counted == len(result.failing)


def excuse(result: CheckResult, known: Sequence[str]) -> CheckResult:
    """Names may repeat, so a third error of a kind that had two is new."""
    new = tuple((Counter(result.failing) - Counter(known)).elements())
    excused = len(result.failing) - len(new)
    if not excused or result.errors is None:
        return result
    passed = result.passed or (can_tell_apart(result) and not new)
    return replace(result, passed=passed, errors=result.errors - excused, failing=new, excused=excused)

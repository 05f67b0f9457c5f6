"""Leaving out the failures that were there at the start."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ralph_tui.journal.records import CheckResult


def can_tell_apart(result: CheckResult) -> bool:
    """Tell whether new failures can be told from old: the count is complete and every failure has a name."""
    return result.counted == len(result.failing)


def excuse(result: CheckResult, known: Sequence[str]) -> CheckResult:
    """Return the result without the known failures. Names may repeat: if two were known, a third is new."""
    new = tuple((Counter(result.failing) - Counter(known)).elements())
    excused = len(result.failing) - len(new)
    if not excused or result.errors is None:
        return result
    passed = result.passed or (can_tell_apart(result) and not new)
    return replace(result, passed=passed, errors=result.errors - excused, failing=new, excused=excused)


def only_new(result: CheckResult, before: CheckResult | None) -> CheckResult:
    """Return the result with only the failures that `before` lacked. It passes if none is provably new."""
    if result.passed or before is None or before.passed:
        return result
    if _is_worse(result, before):
        return replace(excuse(result, before.failing), passed=False)
    is_blind = result.counted is None or before.counted is None
    return replace(result, passed=True, errors=0, partial=is_blind, failing=(), excused=result.errors or 1)


def _is_worse(result: CheckResult, before: CheckResult) -> bool:
    if set(result.failed_commands) - set(before.failed_commands):
        return True
    now, then = Counter(result.failing), Counter(before.failing)
    if before.counted is None:
        # Fixing the error that stopped the check early reveals the errors that it hid.
        return bool(then and now - then and not then - now)
    if result.counted is None or result.counted > before.counted:
        return True
    return can_tell_apart(before) and bool(now - then)

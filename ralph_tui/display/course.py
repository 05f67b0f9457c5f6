"""How a run has gone, in a few words: its errors from start to end, and what ended it."""

from typing import Literal

from ralph_tui.display import health
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count

Trouble = Literal["agent crashed", "false claim", "blocked", "agent silent"]
_RECENT = 3


def is_falling(run: Summary) -> bool:
    """Tell whether the errors have reached a new low within the last few iterations."""
    counts = [errors for errors in run.error_trend if errors is not None]
    earlier = counts[: max(len(counts) - _RECENT + 1, 1)]
    return (
        bool(counts)
        and run.outcome != "gave-up"
        and run.error_trend[-1] == min(counts)
        and 0 < counts[-1] < min(earlier)
    )


def figure(run: Summary) -> str:
    """Return the run's progress for a narrow column: `40→26`, `5/8 tasks` or nothing."""
    if run.current and run.current.tasks and run.current.tasks.total and run.kind.stands_alone:
        return f"{health.tasks(run)} tasks"
    if not run.kind.stands_alone and run.current and not run.current.check_fails:
        return ""  # Only new failures count against a task, so it usually has none.
    return errors(run, "→") if run.first_metric is None else health.metric(run, "→")


def errors(run: Summary, arrow: str = " → ") -> str:
    if not (run.current and run.current.check):
        return ""
    first, now = "?" if run.first_errors is None else str(run.first_errors), health.errors(run)
    return now if first == now else f"{first}{arrow}{now}"


def sentence(run: Summary) -> str:
    """Say how the run has gone, such as `50 → 12 errors and falling`, with no capital and no full stop."""
    point, parts = run.current, list[str]()
    if cause := trouble(run):
        parts.append(cause)
    if point and point.tasks and point.tasks.total and run.kind.stands_alone:
        parts.append(f"{point.tasks.done} of {count(point.tasks.total, 'task')}")
    if run.first_metric is not None:
        parts.append(f"metric {health.metric(run)}")
    elif point and point.check and point.errors is None:
        parts.append(f"the {point.check.judge} fails")
    elif point and point.check:
        noun = "error" if errors(run) == "1" else "errors"
        parts.append(f"{errors(run)} {noun}" + (" and falling" if is_falling(run) else ""))
    return ", ".join(parts)


def trouble(run: Summary) -> Trouble | None:
    """Return why the run gave up, if that was more than a lack of progress."""
    if run.outcome != "gave-up" or run.current is None:
        return None
    last = run.current
    if last.error:
        return "agent crashed"
    if last.blocked:
        return "blocked"
    if last.cut == "silent":
        return "agent silent"
    return "false claim" if last.claimed and last.check_fails else None


def word(run: Summary) -> str:
    """Return the run's state or outcome, for the list of runs.

    It is empty for a healthy run that has a figure to show.
    """
    state, found = health.state_word(run), health.health(run).word
    if run.unreachable or run.review or (run.is_live and run.asked and not health.needs_user(run)):
        return state
    if run.outcome in health.AT_A_LIMIT:
        return "limit"
    flag = next((flag.kind for flag in health.warnings(run)), None)
    if run.outcome == "gave-up":
        return trouble(run) or flag or found
    return "" if found in ("advancing", "working") and figure(run) else found

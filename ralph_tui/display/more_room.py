"""The settings with which a run that stopped at a limit can go on."""

import math
import time

from ralph_tui.journal.records import COMPLETE, Used
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing, span

_AN_HOUR = 3600


def is_needed(run: Summary) -> bool:
    """Tell whether a limit keeps the run from its goal."""
    # A metric that has improved ends as `done` or `partial`, even at a limit.
    is_finished = run.outcome in (*COMPLETE, "planned") and run.first_metric is None
    return not is_finished and bool(settings(run))


def settings(run: Summary) -> dict[str, str]:
    """Return settings that raise each limit that the run has reached.

    A limit is raised by half, and a clock time by an hour.
    """
    if run.is_live or not (run.kind.is_steered and run.kind.stands_alone):
        return {}
    limits, dollars = run.limits, run.cost_usd or 0
    reached = limits.reached(Used(run.iterations_used, run.tokens, dollars), run.worked, time.time())
    raised = {
        "max_iterations": str(run.iterations_used + math.ceil((limits.max_iterations or 0) / 2)),
        "duration": span(math.ceil((run.worked + (limits.duration_s or 0) / 2) / 60) * 60),
        "budget": f"{math.ceil((dollars + (limits.budget_usd or 0) / 2) * 100) / 100:.2f}",
        "max_tokens": str((run.tokens or 0) + (limits.max_tokens or 0) // 2),
        "until": time.strftime("%H:%M", time.localtime(time.time() + _AN_HOUR)),
    }
    return {key: value for key, value in raised.items() if key in reached}


def words(run: Summary) -> str:
    """Describe the raised limits, such as `max_iterations to 75 and budget to $7.50`."""
    shown = {key: f"${value}" if key == "budget" else value for key, value in settings(run).items()}
    return listing([f"{key} to {value}" for key, value in shown.items()], most=len(shown))

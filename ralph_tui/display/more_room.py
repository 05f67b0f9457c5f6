"""The settings with which a run that stopped at a limit can go on."""

import math
import time

from ralph_tui.display.health import AT_A_LIMIT
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing, span

_AN_HOUR = 3600


def settings(run: Summary) -> dict[str, str]:
    """Each limit that it has reached is raised by half, and a clock time by an hour."""
    limits, raised = run.limits, {}
    if run.outcome not in AT_A_LIMIT or run.watched or run.parent:
        return {}
    if limits.max_iterations and run.iterations_used >= limits.max_iterations:
        raised["max_iterations"] = str(run.iterations_used + math.ceil(limits.max_iterations / 2))
    if limits.duration_s and run.worked >= limits.duration_s:
        raised["duration"] = span(math.ceil((run.worked + limits.duration_s / 2) / 60) * 60)
    if limits.budget_usd and (run.cost_usd or 0) >= limits.budget_usd:
        raised["budget"] = f"{math.ceil(((run.cost_usd or 0) + limits.budget_usd / 2) * 100) / 100:.2f}"
    if limits.max_tokens and (run.tokens or 0) >= limits.max_tokens:
        raised["max_tokens"] = str((run.tokens or 0) + limits.max_tokens // 2)
    if limits.until and time.time() >= limits.until:
        raised["until"] = time.strftime("%H:%M", time.localtime(time.time() + _AN_HOUR))
    return raised


def words(run: Summary) -> str:
    """Such as `max_iterations to 75 and budget to $7.50`."""
    shown = {key: f"${value}" if key == "budget" else value for key, value in settings(run).items()}
    return listing([f"{key} to {value}" for key, value in shown.items()], most=len(shown))

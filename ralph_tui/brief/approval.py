"""Turning a planner's brief into that of the plan which carries its list out."""

from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw

_AT_A_TIME = 3
_ITERATIONS_FOR_A_TASK = 4


def with_plan(planners: BriefSource, tasks: int) -> BriefSource:
    """Return the plan's brief. What the user has set stays, and the default limits grow with the list."""
    iterations = max(Brief().max_iterations or 0, _ITERATIONS_FOR_A_TASK * tasks)
    unless_given: dict[str, Raw] = {"parallel": str(_AT_A_TIME), "max_iterations": str(iterations)}
    keys = {key: raw for key, raw in unless_given.items() if key not in planners.given()}
    keys |= {"mode": "real", "tasks": str(planners.resolve().list_to_write), "task_checks": "true"}
    return planners.with_overrides(keys)

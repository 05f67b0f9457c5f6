"""How a run with a metric ends. Pure functions of its state and brief, like those of `decide`."""

import re

from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.display.health import AT_A_LIMIT
from ralph_tui.engine.ending import Ending
from ralph_tui.journal.state import RunState
from ralph_tui.runner import decide
from ralph_tui.system.text import rounded

_NOTHING_LEFT = re.compile(r"(?i)nothing (?:left|more|else|further) to|(?:out of|no more|no further) ideas")


def must_end(state: RunState, brief: Brief, now: decide.Now) -> Ending | None:
    """Return how the run ends, if it must. One that has improved its number is finished, even at a limit."""
    assert brief.metric
    metric = brief.metric.in_unit_of(state.progress.scale)
    has_word_from_user = state.messages.unheard or state.lifecycle.asked == "stop"
    if not has_word_from_user and (reached := target_reached(state, metric)):
        return reached
    ending = decide.reason_to_end(state, brief, now)
    if not (ending or has_word_from_user) and _is_out_of_ideas(state):
        ending = Ending("gave-up", "The agent has nothing left to try.")
    return ending and (_with_a_better_number(ending, state, metric) or ending)


def target_reached(state: RunState, metric: Metric) -> Ending | None:
    point = state.stage.current
    if point.metric is None or point.check_fails or not (point.kept and metric.is_reached_by(point.metric)):
        return None
    number, target = rounded(point.metric), rounded(metric.target or 0)
    if not point.digest:
        return Ending("claimed", f"There was nothing to do: {number} meets the target, {target}.")
    return _finished(state, f"{_from_first_to_now(state)}, which meets the target of {target}.")


def _is_out_of_ideas(state: RunState) -> bool:
    """Tell whether the agent changed nothing and said that it is finished, or did so twice after a gain."""
    last_two = state.progress.points[1:][-2:][-state.stage.failures :] if state.stage.failures else []
    idle = [not (point.changed or point.error or point.cut) for point in last_two]
    if not (idle and idle[-1]) or state.stage.current.check_fails:
        return False
    says_so = last_two[-1].claimed or _NOTHING_LEFT.search(state.messages.last_answer)
    return bool(says_so or (idle == [True, True] and state.stage.current.digest))


def _with_a_better_number(ending: Ending, state: RunState, metric: Metric) -> Ending | None:
    point = state.stage.current
    is_better = point.kept and point.digest and point.score and point.score.gain > 0 and not point.check_fails
    if not is_better or ending.outcome not in ("gave-up", *AT_A_LIMIT):
        return None
    if metric.target is None:
        return _finished(state, f"{_from_first_to_now(state)}. {ending.reason}")
    short = f"short of the target of {rounded(metric.target)}"
    return target_reached(state, metric) or Ending(
        "partial", f"{_from_first_to_now(state)}, {short}. {ending.reason}"
    )


def _finished(state: RunState, reason: str) -> Ending:
    if reservation := decide.reservation(state, state.stage.current):
        return Ending("claimed", f"{reason} But {reservation}")
    return Ending("done", reason)


def _from_first_to_now(state: RunState) -> str:
    first, now = state.progress.first_metric, state.stage.current.metric
    return f"The number went from {rounded(first or 0)} to {rounded(now or 0)}"

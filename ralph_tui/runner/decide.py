"""Whether a run goes on. Pure functions of its state and brief."""

from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.display.narration import CUTS, check_sentence
from ralph_tui.journal.events import TaskParked
from ralph_tui.journal.records import Outcome, Point, Request
from ralph_tui.journal.state import RunState
from ralph_tui.system.text import count, listing, one_line, span

_LONGEST_BACKOFF = 300


class Ending(NamedTuple):
    outcome: Outcome
    reason: str
    key: str | None = None
    """The limit in the brief that ended it."""


class Now(NamedTuple):
    """What a decision needs besides the state."""

    worked: float
    time: float
    dollars_left_today: float | None


class Abort(Exception):
    """The run must end now, wherever it is."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


AT_ONCE: dict[Request | None, Ending] = {
    "kill": Ending("killed", "You killed it."),
    "halt": Ending("halted", "The emergency stop ended it."),
    "unwatch": Ending("stopped", "You stopped watching it. The loop itself goes on."),
}


def all_else_holds(brief: Brief, point: Point) -> bool:
    """Whether only the verifier could still object."""
    open_tasks = point.tasks and not point.tasks.complete
    return not (point.check_fails or open_tasks or (brief.require_claim and not point.claimed))


def is_at_rest(brief: Brief, point: Point) -> bool:
    """Whether a tick has left nothing to mend. A report's FAIL lines are not the run's to mend."""
    return bool(brief.every) and not point.error and (brief.mode == "report" or not point.check_fails)


def finished(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Asked after each iteration, before any limit."""
    latest, baseline, start = state.points[-1], state.phase.baseline, state.phase.start or state.points[0]
    mended = bool(latest.check and baseline and not baseline.passed)
    can_tell = latest.is_verified if brief.verifier else mended or latest.tasks or latest.claimed
    if not (can_tell and all_else_holds(brief, latest)):
        return None
    if breach := next((flag for flag in state.active_flags if flag.kind in state.unmended), None):
        return Ending("claimed", f"It looks finished, but is flagged {breach.kind}. {breach.evidence}")
    if "out-of-scope" in state.active and not latest.size.files:
        return None  # What it claims or has ticked was reverted.
    if "weakened" in state.active:
        return _finished_but_weakened(state, brief, now)
    if latest.is_verified:
        return Ending("done", "The verifier passed it.")
    if mended and (latest.tree, latest.size) != (start.tree, start.size):
        return Ending("done", "The check failed at the start and passes now.")
    if mended:
        return Ending("claimed", "The check passes now, but no work changed: it may be flaky.")
    word = "The agent has ticked every task." if latest.tasks else "The agent says it is finished."
    if latest.check:
        return Ending("claimed", f"{word} The check passes, but it did from the start.")
    return Ending("claimed", f"{word} No check was there to confirm it.")


def to_park(state: RunState, brief: Brief) -> TaskParked | None:
    """The current task, if the run is to move on from it."""
    task, latest = state.task, state.points[-1]
    if task is None or task in state.parked or not (latest.tasks and task in latest.tasks.open):
        return None
    if state.blocked:
        return TaskParked(task, f"The agent is blocked: {state.blocked}")
    # An agent that cannot run at all would fail at the next task too.
    only_errors = all(point.error for point in state.points[-state.failures :])
    return TaskParked(task, _no_progress(state)) if _out_of_tries(state, brief) and not only_errors else None


def spent(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """A limit that must be raised before the run can go on."""
    if brief.duration is not None and now.worked >= brief.duration:
        return _reached(state, "timeout", "duration", span(brief.duration))
    if state.limits.until is not None and now.time >= state.limits.until:
        return Ending("timeout", f"It was to work until {brief.until}.{_standing(state)}", "until")
    if money := out_of_money(state, brief, now.dollars_left_today):
        return money
    if brief.max_iterations is not None and state.iteration >= brief.max_iterations:
        return _reached(state, "max-iterations", "max_iterations", str(brief.max_iterations))
    return None


def out_of_money(state: RunState, brief: Brief, dollars_left_today: float | None) -> Ending | None:
    if brief.budget is not None and (state.spent.cost_usd or 0) >= brief.budget:
        return _reached(state, "budget", "budget", f"${brief.budget:.2f}")
    if brief.max_tokens is not None and (state.spent.tokens or 0) >= brief.max_tokens:
        return _reached(state, "budget", "max_tokens", f"{brief.max_tokens:,}")
    if dollars_left_today is not None and dollars_left_today < 1e-9:
        return Ending(
            "budget", "Today's runs have spent daily_budget. Resume tomorrow, or raise it in config.yaml."
        )
    return None


def must_end(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Asked before each iteration, and whenever something changes while the run waits."""
    limit = spent(state, brief, now)
    if limit and limit.outcome != "max-iterations":
        return limit
    if state.asked == "stop":
        return Ending("stopped", f"You stopped it.{_standing(state)}")
    return _nothing_left_to_try(state, brief) or limit


def backoff(state: RunState) -> float:
    """Seconds to wait after the agent's own errors: 1, 2, 4 and so on."""
    errors = 0
    while errors < len(state.points) and state.points[-1 - errors].error:
        errors += 1
    return doubling(errors) if errors else 0


def doubling(times: int) -> float:
    return min(2.0 ** min(times - 1, 20), _LONGEST_BACKOFF)


def _reached(state: RunState, outcome: Outcome, key: str, limit: str) -> Ending:
    return Ending(outcome, f"It reached its {key} of {limit}.{_standing(state)}", key)


def _finished_but_weakened(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """It gets one more iteration, in which the response to the flag can work."""
    flag = state.flags[state.active["weakened"]]
    awaits_response = flag.iteration == state.iteration and set(brief.responses("weakened")) - {"show"}
    if awaits_response and not state.origin.watched and not spent(state, brief, now):
        return None
    return Ending("claimed", f"It looks finished, but only by a weakened measure. {flag.evidence}")


def _nothing_left_to_try(state: RunState, brief: Brief) -> Ending | None:
    tasks = state.standing and state.standing.tasks
    if tasks and tasks.open and all(name in state.parked for name in tasks.open):
        parked = listing([f"“{name}” ({state.parked[name].rstrip('.')})" for name in tasks.open])
        tally = f"{tasks.done} of {count(tasks.total, 'task')} ticked."
        return Ending("partial" if tasks.done else "gave-up", f"{tally} Parked: {parked}.{_standing(state)}")
    if state.blocked and not (tasks and tasks.open):
        return Ending("gave-up", f"The agent is blocked: {state.blocked}")
    if _out_of_tries(state, brief):
        return Ending("gave-up", _no_progress(state) + (_last_trouble(state) or _standing(state)))
    return None


def _out_of_tries(state: RunState, brief: Brief) -> bool:
    return brief.retry is not None and state.failures > brief.retry


def _no_progress(state: RunState) -> str:
    return (
        f"{count(state.failures, 'iteration')}{' in a row' if state.failures > 1 else ''} made no progress."
    )


def _standing(state: RunState) -> str:
    check = state.standing and state.standing.check
    return f" {check_sentence(check)}." if check else ""


def _last_trouble(state: RunState) -> str:
    latest = state.points[-1]
    if latest.error:
        return f" The agent failed: {one_line(latest.error, 300)}"
    if latest.tasks and not latest.tasks.readable:
        return f" {latest.tasks.problem}"
    return f" The agent was ended because {CUTS[latest.cut]}." if latest.cut else ""

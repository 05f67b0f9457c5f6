"""Whether a run goes on. Pure functions of its state and brief."""

from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.journal.records import Outcome, Request
from ralph_tui.journal.state import RunState
from ralph_tui.journal.story import CUTS, check_words
from ralph_tui.system.text import count, one_line, span

_LONGEST_BACKOFF = 300


class Ending(NamedTuple):
    outcome: Outcome
    reason: str


class Abort(Exception):
    """The run must end now, wherever it is."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


AT_ONCE: dict[Request | None, Ending] = {
    "kill": Ending("killed", "You killed it."),
    "halt": Ending("halted", "The emergency stop ended it."),
}


def finished(state: RunState, brief: Brief) -> Ending | None:
    """Asked after each iteration, before any limit."""
    start, latest = state.points[0], state.points[-1]
    if latest.check_fails:
        return None
    mended = start.check_fails and latest.check is not None
    if not latest.claimed and (brief.require_claim or not mended):
        return None
    if mended and latest.size.files:
        return Ending("done", "The check failed at the start and passes now.")
    if mended:
        return Ending("claimed", "The check passes now, but no work changed: it may be flaky.")
    if latest.check and start.check:
        return Ending(
            "claimed", "The agent says it is finished. The check passes, but it did from the start."
        )
    return Ending("claimed", "The agent says it is finished. No failing check was there to confirm it.")


def spent(state: RunState, brief: Brief, worked: float) -> Ending | None:
    """A limit that must be raised before the run can go on."""
    if brief.duration is not None and worked >= brief.duration:
        return Ending("timeout", f"It used its duration of {span(brief.duration)}.{_standing(state)}")
    if brief.max_iterations is not None and state.iteration >= brief.max_iterations:
        return Ending(
            "max-iterations", f"It used its {count(brief.max_iterations, 'iteration')}.{_standing(state)}"
        )
    return None


def must_end(state: RunState, brief: Brief, worked: float) -> Ending | None:
    """Asked before each iteration, and whenever something changes while the run waits."""
    limit = spent(state, brief, worked)
    if limit and limit.outcome == "timeout":
        return limit
    if state.asked == "stop":
        return Ending("stopped", f"You stopped it.{_standing(state)}")
    if brief.retry is not None and state.failures > brief.retry:
        tries = f"{count(state.failures, 'iteration')}{' in a row' if state.failures > 1 else ''}"
        return Ending("gave-up", f"{tries} made no progress.{_last_trouble(state) or _standing(state)}")
    return limit


def backoff(state: RunState) -> float:
    """Seconds to wait after the agent's own errors: 1, 2, 4 and so on."""
    errors = 0
    while errors < len(state.history) and state.history[-1 - errors].error:
        errors += 1
    return min(2.0 ** min(errors - 1, 20), _LONGEST_BACKOFF) if errors else 0


def _standing(state: RunState) -> str:
    check = state.standing and state.standing.check
    return f" The check {check_words(check)}." if check else ""


def _last_trouble(state: RunState) -> str:
    latest = state.points[-1]
    if latest.error:
        return f" The agent failed: {one_line(latest.error, 300)}"
    return f" The agent was ended because {CUTS[latest.cut]}." if latest.cut else ""

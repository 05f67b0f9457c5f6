"""Between iterations: pauses, back-offs, usage limits and the start time."""

import time

from ralph_tui.agents.adapter import Reply
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import State
from ralph_tui.runner import decide
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.run import Run
from ralph_tui.runner.turn_limits import WALL_CLOCK_PATIENCE
from ralph_tui.system.text import clock_time, span

# An outage gets this many waits for each retry before it counts against the run.
_WAITS_PER_RETRY = 3
_SHORTEST_LIMIT_WAIT = 2


def hold(controls: Controls) -> Ending | None:
    """Returns when the next iteration may begin, or with why the run has to end."""
    run = controls.run
    controls.poll()
    while True:
        if run.state.points and (parking := decide.to_park(run.state, run.brief)):
            run.record(parking)
        if ending := decide.must_end(run.state, run.brief, run.now()):
            return ending
        deadline = (run.state.limits.until or float("inf")) - time.time()
        if controls.wants_pause():
            _enter(run, "paused", run.state.asked_because or "Held until you resume it.")
            controls.wait(min(deadline, WALL_CLOCK_PATIENCE) if run.state.limits.until else None)
        elif wait := _wait_ahead(run):
            _enter(run, "waiting", wait.reason)
            controls.wait(min(wait.until - time.time(), deadline, WALL_CLOCK_PATIENCE))
        else:
            return None


def postponement(run: Run, reply: Reply) -> ev.Postponed | None:
    """A usage limit or an outage is not the agent's failure: the same iteration is tried again later."""
    delay = decide.doubling(run.state.postponements + 1)
    if reply.limited_until:
        # The reported time may have passed while the limit still holds.
        until = max(reply.limited_until + 1, time.time() + _SHORTEST_LIMIT_WAIT * delay)
        return ev.Postponed(
            until, f"Usage limit; it goes on at {clock_time(until)}. The agent said: {reply.error}", True
        )
    if reply.passing and (
        run.brief.retry is None or run.state.postponements < run.brief.retry * _WAITS_PER_RETRY
    ):
        return ev.Postponed(
            time.time() + delay, f"The model cannot be reached; trying again in {span(delay)}.", True
        )
    return None


def back_off(run: Run) -> None:
    if seconds := decide.backoff(run.state):
        run.record(ev.Postponed(time.time() + seconds, f"The agent failed; trying again in {span(seconds)}."))


def _wait_ahead(run: Run) -> ev.Postponed | None:
    start = run.state.limits.start_at
    if start and start > time.time() and not run.state.start_skipped:
        return ev.Postponed(start, f"It starts at {clock_time(start)}.")
    wait = run.state.postponed
    return wait if wait and wait.until > time.time() else None


def _enter(run: Run, state: State, reason: str) -> None:
    if (run.state.state, run.state.reason) != (state, reason):
        run.enter(state, reason)

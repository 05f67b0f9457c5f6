"""Between iterations: pauses, back-offs, usage limits and the start time."""

import time

from ralph_tui.agents.adapter import Reply
from ralph_tui.brief import schedule
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import State
from ralph_tui.runner import decide
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.run import Run
from ralph_tui.runner.turn_limits import WALL_CLOCK_PATIENCE
from ralph_tui.system.text import clock_time, span

# An outage gets this many waits for each retry before it counts against the run.
_WAITS_PER_RETRY = 3
_SHORTEST_LIMIT_WAIT = 2
_LONGEST_PRECONDITION_WAIT = 60


def hold(controls: Controls) -> Ending | None:
    """Returns when the next iteration may begin, or with why the run has to end."""
    run = controls.run
    controls.poll()
    while True:
        if run.state.points and (parking := decide.to_park(run.state, run.brief)):
            run.record(parking)
        if ending := decide.must_end(run.state, run.brief, run.now()):
            return ending
        if controls.wants_pause():
            _enter(run, "paused", run.state.asked_because or "Held until you resume it.")
            _wait(controls, float("inf"))
        elif wait := _wait_ahead(run) or _next_tick(run):
            _enter(run, "waiting", wait.reason, wait.until)
            _wait(controls, wait.until)
        else:
            return None


def sit_out(controls: Controls, until: float, reason: str) -> None:
    """A wait within an iteration."""
    run = controls.run
    before = run.state.state
    run.record(ev.Postponed(until, reason))
    while wait := _wait_ahead(run):
        _enter(run, "waiting", wait.reason, wait.until)
        _wait(controls, wait.until)
        ending = decide.must_end(run.state, run.brief, run.now())
        if ending and ending.outcome in ("stopped", "timeout"):
            raise Abort(ending)
    run.enter(before)


def postponement(run: Run, reply: Reply, tries: int) -> ev.Postponed | None:
    """A usage limit or an outage is not the agent's failure: the same iteration is tried again later."""
    delay = decide.doubling(tries + 1)
    if reply.limited_until:
        # The reported time may have passed while the limit still holds.
        until = max(reply.limited_until + 1, time.time() + _SHORTEST_LIMIT_WAIT * delay)
        return ev.Postponed(
            until, f"Usage limit; it goes on at {clock_time(until)}. The agent said: {reply.error}", True
        )
    if reply.transient and may_wait_again(run, tries):
        return ev.Postponed(
            time.time() + delay, f"The model cannot be reached; trying again in {span(delay)}.", True
        )
    return None


def may_wait_again(run: Run, tries: int) -> bool:
    return run.brief.retry is None or tries < run.brief.retry * _WAITS_PER_RETRY


def back_off(run: Run) -> None:
    if seconds := decide.backoff(run.state):
        run.record(ev.Postponed(time.time() + seconds, f"The agent failed; trying again in {span(seconds)}."))


def wait_for_precondition(run: Run, unmet: str, began: float) -> None:
    """A schedule tries again at its next tick. Any other run does so less and less often."""
    if run.brief.every:
        run.record(ev.TickEnded(began, at_rest=False, skipped=f"The precondition {unmet} did not hold."))
        return
    waited = time.time() - run.state.worked_at if run.state.state == "waiting" else 0
    delay = min(max(waited * 1.5, 1), _LONGEST_PRECONDITION_WAIT)
    run.record(ev.Postponed(time.time() + delay, f"The precondition {unmet} does not hold."))


def _wait_ahead(run: Run) -> ev.Postponed | None:
    start = run.state.limits.start_at
    if start and start > time.time() and not run.state.start_skipped:
        return ev.Postponed(start, f"It starts at {clock_time(start)}.")
    wait = run.state.postponed
    # A wait that was set in the future is over: the clock has been put back since.
    return wait if wait and wait.time <= time.time() < wait.until else None


def _next_tick(run: Run) -> ev.Postponed | None:
    state, every, now = run.state, run.brief.every, time.time()
    if every is None or not run.brief.every or state.tick_is_wanted:
        return None
    if state.last_tick and state.last_tick.ended > now:
        return None
    due = schedule.next_tick(every, state.last_tick, min(state.limits.start_at or state.origin.time, now))
    reason = f"{state.tick_skipped or ''} The next tick is at {clock_time(due)}.".strip()
    return ev.Postponed(due, reason) if due > now else None


def _wait(controls: Controls, until: float) -> None:
    left = min(until, controls.run.state.limits.until or until) - time.time()
    controls.wait(None if left == float("inf") else min(left, WALL_CLOCK_PATIENCE))


def _enter(run: Run, state: State, reason: str, until: float | None = None) -> None:
    # A short wait comes again and again, and is told once.
    is_news = until != run.state.waiting_until and (until or 0) > time.time() + _LONGEST_PRECONDITION_WAIT
    if (run.state.state, run.state.reason) != (state, reason) or is_news:
        run.enter(state, reason, until)

"""Between iterations: pauses, back-offs, usage limits, the start time and the schedule."""

import time

from msgspec.structs import replace

from ralph_tui.agents.adapter import Reply
from ralph_tui.brief import schedule
from ralph_tui.brief.model import Brief
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.log import RunLog
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import State
from ralph_tui.journal.state import RunState
from ralph_tui.runner import admission, decide, limits, task_choice
from ralph_tui.runner.agent import handover
from ralph_tui.runner.controls import Controls
from ralph_tui.system.text import clock_time, span

# An outage gets this many waits for each retry before it counts against the run.
_WAITS_PER_RETRY = 3
_SHORTEST_LIMIT_WAIT = 2
_LONGEST_PRECONDITION_WAIT = 60
_OTHER_RUNS_POLL = 0.5
HELD = "Held until you resume it."


def until_next_iteration(controls: Controls, must_end: decide.MustEnd = decide.must_end) -> Ending | None:
    """Wait until the next iteration may begin. If the run has to end instead, return the ending."""
    log, state = controls.run.log, controls.run.state
    controls.poll()
    while True:
        handover.follow_availability(log)
        handover.follow_agent(log)
        if log.brief.mode == "real":
            task_choice.park_stranded(controls.run)
        match decide.before_an_iteration(state, log.brief, limits.now(log), must_end):
            case decide.Escalation(reason):
                handover.escalate(controls.run, reason)
                continue
            case ev.TaskParked() as parking:
                log.record(parking)
                continue
            case Ending() as ending:
                return ending
        if controls.wants_pause():
            _wait(controls, "paused", state.lifecycle.asked_because or HELD, None)
        elif wait := _wait_ahead(state) or _next_tick(state, log.brief):
            _wait(controls, "waiting", wait.reason, wait.until)
        elif obstacle := admission.obstacle(log):
            _wait(controls, "waiting", obstacle, None, _OTHER_RUNS_POLL)
        elif limits.take_iteration(log):
            return None


def for_other_runs(controls: Controls) -> None:
    """Wait, before the setup, for the run that this one follows and for a turn in the queue."""
    run, life = controls.run, controls.run.state.lifecycle
    while True:
        if life.asked == "stop":
            raise Abort(Ending("stopped", "You stopped it while it waited."))
        if controls.wants_pause():
            admission.step_aside(run.log)
            _wait(controls, "paused", HELD, None)
        elif reason := admission.predecessor_obstacle(run) or admission.obstacle(run.log):
            if (limit := decide.limit_reached(run.state, run.brief, limits.now(run.log))) is not None:
                raise Abort(limit)
            _wait(controls, "waiting", reason, None, _OTHER_RUNS_POLL)
        else:
            break
    if life.state != "starting":
        run.log.enter("starting")


def within_iteration(controls: Controls, postponed: ev.Postponed) -> None:
    """Sit out a wait in the middle of an iteration, as for the verifier's usage limit."""
    log, state = controls.run.log, controls.run.state
    before = state.lifecycle.state
    log.record(replace(postponed, repeats=False))
    while wait := _wait_ahead(state):
        _wait(controls, "waiting", wait.reason, wait.until)
        handover.follow_agent(log)
        ending = decide.reason_to_end(state, log.brief, limits.now(log))
        if ending and ending.outcome in ("stopped", "timeout"):
            raise Abort(ending)
    log.enter(before)


def after_turn(state: RunState, brief: Brief, reply: Reply) -> ev.Postponed | None:
    """Return the postponement that the agent's reply calls for, if any, allowing for the fallbacks."""
    if reply.fatal:  # This reply is a fallback's: a fatal one from the first agent has ended the run already.
        until = state.recovery.unavailable.get(0, 0)
        reason = f"The first agent is not available until {clock_time(until)}, and a fallback cannot work"
        return ev.Postponed(until, f"{reason}: {reply.error}", repeats=True, limited=True)
    tries = max(state.waits.tries, len(state.recovery.refusals))
    return postponement(brief, reply, tries, decide.has_other_agent(state, brief))


def postponement(brief: Brief, reply: Reply, tries: int, has_other: bool = False) -> ev.Postponed | None:
    """Return the wait for a usage limit or an outage.

    Neither is the agent's failure, so the same iteration is tried again later.
    """
    delay, now = decide.doubling(tries + 1), time.time()
    if reply.limited_until:
        # The reported time may have passed while the limit still holds.
        until = max(reply.limited_until + 1, now + _SHORTEST_LIMIT_WAIT * delay)
        reason = f"Usage limit; it goes on at {clock_time(until)}. The agent said: {reply.error}"
        return ev.Postponed(until, reason, repeats=True, limited=True)
    if reply.transient and (has_other or may_wait_again(brief, tries)):
        return ev.Postponed(now + delay, f"The model cannot be reached; trying again in {span(delay)}.", True)
    return None


def may_wait_again(brief: Brief, tries: int) -> bool:
    return brief.retry is None or tries < brief.retry * _WAITS_PER_RETRY


def back_off(log: RunLog) -> None:
    if seconds := decide.backoff(log.state):
        log.record(ev.Postponed(time.time() + seconds, f"The agent failed; trying again in {span(seconds)}."))


def end_tick(log: RunLog, began: float, at_rest: bool) -> None:
    if log.brief.every:
        log.record(ev.TickEnded(began, at_rest))


def for_precondition(log: RunLog, unmet: str, began: float) -> None:
    """Postpone the run because its precondition failed.

    A schedule tries again at its next tick, and any other run less and less often.
    """
    if log.brief.every:
        log.record(ev.TickEnded(began, at_rest=False, skipped=f"The precondition {unmet} did not hold."))
        return
    life = log.state.lifecycle
    waited = time.time() - life.worked_at if life.state == "waiting" else 0
    delay = min(max(waited * 1.5, 1), _LONGEST_PRECONDITION_WAIT)
    log.record(ev.Postponed(time.time() + delay, f"The precondition {unmet} does not hold."))


def _wait_ahead(state: RunState) -> ev.Postponed | None:
    start, wait = state.limits.start_at, state.waits.postponed
    if start and start > time.time() and not state.schedule.starts_now:
        return ev.Postponed(start, f"It starts at {clock_time(start)}.")
    # A wait that was set in the future is over: the clock has been put back since.
    return wait if wait and wait.time <= time.time() < wait.until else None


def _next_tick(state: RunState, brief: Brief) -> ev.Postponed | None:
    last, now = state.schedule.last_tick, time.time()
    if brief.every is None or state.schedule.ticks_now or (last and last.ended > now):
        return None
    due = schedule.next_tick(brief.every, last, min(state.limits.start_at or state.origin.time, now))
    reason = f"{state.schedule.skipped_because or ''} The next tick is at {clock_time(due)}.".strip()
    return ev.Postponed(due, reason) if due > now else None


def _wait(
    controls: Controls, state: State, reason: str, until: float | None, poll: float | None = None
) -> None:
    """Enter this state, and wait until anything happens, at most until `until` or for `poll` seconds."""
    life = controls.run.state.lifecycle
    # A short wait comes again and again, and is recorded once.
    is_news = until != life.waiting_until and (until or 0) > time.time() + _LONGEST_PRECONDITION_WAIT
    if (life.state, life.reason) != (state, reason) or is_news:
        controls.run.log.enter(state, reason, until)
    soonest = min(filter(None, [until, life.limits.until]), default=None)
    controls.wait(poll or (soonest and min(soonest - time.time(), limits.WALL_CLOCK_POLL)))

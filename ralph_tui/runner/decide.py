"""Whether a run goes on. Pure functions of its state and brief."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from ralph_tui.brief.model import Brief
from ralph_tui.display.phrases import CUTS, check_sentence, in_plain_words
from ralph_tui.engine.ending import Ending
from ralph_tui.journal.events import TaskParked
from ralph_tui.journal.records import JUDGES, Limits, Outcome, Point, Used
from ralph_tui.journal.state import RunState
from ralph_tui.system.text import count, listing, one_line, span

_LONGEST_BACKOFF = 300

WRAP_UP_AT = 0.9
"""The share of a time limit after which the agent is told to finish what it is doing."""


class Now(NamedTuple):
    """What a decision needs besides the state."""

    worked: float
    time: float
    dollars_left_today: float | None = None
    others: Used = Used()
    """For a task, what the rest of its plan has used."""


MustEnd = Callable[[RunState, Brief, Now], Ending | None]


def all_else_holds(brief: Brief, point: Point) -> bool:
    """Tell whether only the proofs could still object."""
    open_tasks = point.tasks and not point.tasks.all_done
    return not (
        point.check_fails or open_tasks or point.conflicts or (brief.require_claim and not point.claimed)
    )


def could_finish(state: RunState, brief: Brief, point: Point) -> bool:
    """Tell whether the run may end with this point, so that its proofs are worth gathering."""
    baseline = state.stage.baseline
    failed_at_first = point.check and baseline and not baseline.passed
    can_tell = brief.judges or failed_at_first or point.tasks or point.claimed
    return bool(can_tell) and all_else_holds(brief, point)


def finished(state: RunState, brief: Brief, can_go_on: bool) -> Ending | None:
    """Return how the run ends, if its work is finished.

    This is asked after each iteration, before any limit. `can_go_on` is whether another iteration could
    follow.
    """
    latest = state.progress.points[-1]
    if not could_finish(state, brief, latest) or _awaits_a_judge(brief, latest):
        return None
    if can_go_on and awaits_confirmation(state, brief):
        return None
    flags = state.flags.active
    if breach := next((flag for flag in flags.values() if flag.kind in state.flags.unreverted), None):
        return Ending("claimed", f"It looks finished, but is flagged {breach.kind}. {breach.evidence}")
    if "out-of-scope" in flags and not latest.size.files:
        return None  # The work that the agent claims, or has marked done, was reverted.
    if can_go_on and _gets_another_try(state, brief):
        return None
    if flag := flags.get("weakened"):
        return Ending("claimed", f"It looks finished, but only by a weakened measure. {flag.evidence}")
    if words := reservation(state, latest):
        return Ending("claimed", f"It looks finished, but {words}")
    ending = _how_far_proven(state, latest)
    files = listing([pointer.path for pointer in latest.look_at])
    return ending._replace(reason=f"{ending.reason} Read its change to {files}.") if files else ending


def after_dismissal(state: RunState, brief: Brief) -> Ending | None:
    """Return the new ending of a `claimed` run, if it is `done` now that `suspect` is dismissed."""
    point = state.stage.current
    if brief.metric is None:
        ending = finished(state, brief, can_go_on=False) if point is state.progress.points[-1] else None
        return ending if ending and ending.outcome == "done" else None
    if reservation(state, point) or not point.digest:
        return None
    return Ending("done", "The number has improved, and you have dismissed the flag.")


def reservation(state: RunState, point: Point) -> str | None:
    """Return what keeps finished work from being `done`, whatever vouches for it."""
    failed = {proof.kind: proof.detail.rstrip(".") for proof in point.proofs if not proof.passed}
    if "clean-checkout" in failed:
        return f"not in a clean checkout: {failed['clean-checkout']}."
    if state.sharing.not_pushed:
        return f"it was not pushed. {state.sharing.not_pushed}"
    if flag := state.flags.active.get("secret"):
        return f"it is flagged secret. {flag.evidence}"
    if "verifier" in failed:
        return "the verifier gave no verdict. Resume it to ask again."
    for kind, judge in JUDGES.items():
        if kind in failed:
            return f"{judge} did not pass it: {failed[kind]}."
    if _has_passed_a_judge(point):
        return None
    # A weakening has its own flag, which the user may have dismissed.
    doubt = failed.get("original-tests")
    if doubt and all(way.what != doubt for way in point.weakened):
        files = listing([pointer.path for pointer in point.look_at])
        remedy = "If the task needs it, accept the work, or set tests_may_change and resume."
        return f"that may rest on an edit to what judges it: {doubt}. Read the change to {files}. {remedy}"
    if flag := state.flags.active.get("suspect"):
        return f"it is flagged suspect. {flag.evidence} If that code is right, dismiss the flag."
    return None


def _awaits_a_judge(brief: Brief, point: Point) -> bool:
    """Tell whether a limit has kept the verifier, and so the final check, from being asked."""
    is_missing = any(not point.proof(kind) for kind in brief.judges)
    return is_missing and not point.fails_in_a_clean_checkout


def _has_passed_a_judge(point: Point) -> bool:
    return any(proof.passed and proof.kind in JUDGES for proof in point.proofs)


def _gets_another_try(state: RunState, brief: Brief) -> bool:
    """Tell whether the agent has yet to hear of something that it may be able to put right."""
    latest, earlier = state.stage.current, state.stage.recent[-2:-1]
    if latest.fails_in_a_clean_checkout:
        has_heard = any(point.fails_in_a_clean_checkout for point in earlier)
        return not has_heard or bool(brief.setup and latest.changed)
    if state.sharing.not_pushed and latest.changed:
        return True
    kinds = ("weakened", "secret", *(() if _has_passed_a_judge(latest) else ("suspect",)))
    new = [flag.kind for flag in state.flags.active.values() if flag.iteration == state.iteration]
    return any(set(brief.responses(kind)) - {"show"} for kind in kinds if kind in new)


def _how_far_proven(state: RunState, latest: Point) -> Ending:
    vouching = {proof.kind: proof for proof in latest.proofs if proof.vouches}
    judges = ["every task's own check"] if "task-checks" in vouching else []
    judges += [judge for kind, judge in JUDGES.items() if kind in vouching]
    if judges:
        return Ending("done", f"{listing(judges).capitalize()} passed it.")
    if "check" in vouching:
        return Ending("done", "The check failed at the start and passes now.")
    if "new-tests" in vouching:
        return Ending("done", f"Its tests prove it: {vouching['new-tests'].detail}.")
    if check := latest.proof("check"):
        return Ending("claimed", f"The check {check.detail.removeprefix('it ')}.")
    word = "The agent has marked every task done." if latest.tasks else "The agent says it is finished."
    if guards := latest.proof("task-checks"):
        return Ending("claimed", f"{word} The tasks' own checks prove nothing: {guards.detail}.")
    if latest.check is None:
        return Ending("claimed", f"{word} No check was there to confirm it.")
    if latest.check.may_hide_new_failures:
        return Ending("claimed", f"{word} {check_sentence(latest.check)}.")
    tests = latest.proof("new-tests")
    also = f", and {tests.detail}" if tests else ""
    return Ending("claimed", f"{word} The check passes, but it did from the start{also}.")


def awaits_confirmation(state: RunState, brief: Brief) -> bool:
    """Tell whether the check has turned green, but the agent has yet to claim completion.

    The check may cover only a part of the task.
    """
    latest, baseline = state.stage.current, state.stage.baseline
    has_turned = baseline and not baseline.passed and all_else_holds(brief, latest)
    # A custom agent may never claim completion.
    return bool(has_turned and brief.agent != "custom" and latest.changed and not latest.claimed)


class Escalation(NamedTuple):
    reason: str


def after_an_iteration(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Return how the run ends, if this iteration has finished it."""
    return finished(state, brief, can_go_on=not limit_reached(state, brief, now))


def before_an_iteration(
    state: RunState, brief: Brief, now: Now, must_end: MustEnd
) -> Escalation | TaskParked | Ending | None:
    """Return what must happen first. Once that is done, ask again. None means that the agent may work."""
    ending = must_end(state, brief, now)
    if (reason := to_escalate(state, brief)) and not ending:
        return Escalation(reason)
    return to_park(state, brief) or ending


def to_park(state: RunState, brief: Brief) -> TaskParked | None:
    """Return the event that parks the current task, if the run is to move on from it."""
    phase, points = state.progress.phase, state.progress.points
    still_open = points[-1].tasks.open if phase.task and points[-1].tasks else ()
    if phase.task is None or phase.task in phase.parked or phase.task not in still_open:
        return None
    if phase.blocked:
        return TaskParked(phase.task, _blocked(phase.blocked))
    # An agent that cannot run at all would fail at the next task too.
    if _is_out_of_tries(state, brief) and not all(point.error for point in points[-state.stage.failures :]):
        return TaskParked(phase.task, _no_progress(state) + _own_check(state, phase.task))
    return None


def to_escalate(state: RunState, brief: Brief) -> str | None:
    """Return why the next rung should take over now, or None if it should not."""
    if not has_rung_left(state, brief):
        return None
    if state.recovery.asked and state.recovery.asked.escalates:
        return state.recovery.asked.because or "You asked for it."
    return _no_progress(state) if _is_out_of_retries(state, brief) else None


def has_rung_left(state: RunState, brief: Brief) -> bool:
    return state.recovery.rung < len(brief.escalate) and state.origin.kind.has_agent


def available(state: RunState, brief: Brief, time: float) -> int | None:
    """Return the agent to try at this time: 0 for the brief's own, or the number of a fallback.

    They take turns while none gets through. An agent can take minutes to report an outage, and by then the
    wait of the one before it is over.
    """
    recovery = state.recovery
    free = (each for each in range(len(brief.fallback) + 1) if recovery.unavailable.get(each, 0) <= time)
    return min(free, key=recovery.refusals.count, default=None)


def has_other_agent(state: RunState, brief: Brief) -> bool:
    """Tell whether an outage leaves another agent to turn to: the brief's own, or an untried fallback."""
    untried = set(range(1, len(brief.fallback) + 1)).difference(state.recovery.refusals)
    return bool(untried or (brief.fallback and state.recovery.fallback))


def limit_reached(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Return the ending for a limit that must be raised before the run can go on."""
    reached = _reached(state, brief, now)
    if "duration" in reached:
        return _at_limit(state, "timeout", "duration", f"duration limit of {span(brief.duration or 0)}")
    if "until" in reached:
        return Ending("timeout", f"It was to work until {brief.until}.{_last_check(state)}", "until")
    if money := out_of_money(state, brief, now):
        return money
    if "max_iterations" in reached:
        return _at_limit(state, "max-iterations", "max_iterations", f"{brief.max_iterations}-iteration limit")
    return None


def out_of_money(state: RunState, brief: Brief, now: Now) -> Ending | None:
    reached = _reached(state, brief, now)
    if "budget" in reached:
        return _at_limit(state, "budget", "budget", f"budget of ${brief.budget:.2f}")
    if "max_tokens" in reached:
        return _at_limit(state, "budget", "max_tokens", f"max_tokens limit of {brief.max_tokens:,}")
    if now.dollars_left_today is not None and now.dollars_left_today < 1e-9:
        return Ending("budget", "Today's runs have spent daily_budget. Resume tomorrow, or raise it.")
    return None


def _reached(state: RunState, brief: Brief, now: Now) -> list[str]:
    spent, others = state.spending.total, now.others
    used = Used(
        state.iterations_used + others.iterations,
        (spent.tokens or 0) + (others.tokens or 0),
        (spent.cost_usd or 0) + (others.cost_usd or 0),
    )
    limits = Limits(
        max_iterations=brief.max_iterations,
        duration_s=brief.duration,
        budget_usd=brief.budget,
        max_tokens=brief.max_tokens,
        until=state.limits.until,
    )
    return limits.reached(used, now.worked, now.time)


def must_end(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Return how the run ends, if it must end before the next iteration.

    A run that only lacks the agent's confirmation ends as finished.
    """
    if (ending := reason_to_end(state, brief, now)) is None:
        return None
    latest, saved = state.progress.points[-1], state.checkpoints.taken
    is_judged = latest is state.current and (not saved or saved[-1].id == latest.checkpoint)
    is_waiting = is_judged and not brief.every and awaits_confirmation(state, brief)
    return (is_waiting and finished(state, brief, can_go_on=False)) or ending


def reason_to_end(state: RunState, brief: Brief, now: Now) -> Ending | None:
    """Return the ending for a limit, a stop, or a run that has nothing left to do or to try."""
    limit = limit_reached(state, brief, now)
    if limit and limit.outcome != "max-iterations":
        return limit
    if state.lifecycle.asked == "stop":
        return Ending("stopped", f"You stopped it.{_last_check(state)}")
    return _nothing_to_do(state, brief) or _nothing_left_to_try(state, brief) or limit


def backoff(state: RunState) -> float:
    """Return the seconds to wait after the agent's own errors: 1, 2, 4 and so on."""
    errors = len(list(takewhile(lambda point: point.error, reversed(state.progress.points))))
    return doubling(errors) if errors else 0


def doubling(times: int) -> float:
    """Return the seconds to wait after failing this many times."""
    return min(2.0 ** min(times - 1, 20), _LONGEST_BACKOFF)


def _at_limit(state: RunState, outcome: Outcome, key: str, limit: str) -> Ending:
    return Ending(outcome, f"Stopped at the {limit}.{_last_check(state)}", key)


def _nothing_to_do(state: RunState, brief: Brief) -> Ending | None:
    """Return an ending if the list has no open task at the start, and nothing else is asked of the run."""
    point, is_plain = state.current, brief.mode == "real" and not (brief.every or brief.phases)
    if state.iteration or state.messages.unheard or state.progress.finish or not is_plain:
        return None
    if not (point and point.tasks and point.tasks.all_done) or point.check_fails:
        return None
    aside = f" and {len(point.tasks.aside)} set aside" if point.tasks.aside else ""
    tally = f"{count(point.tasks.done, 'task')} done{aside}"
    return Ending("claimed", f"There was nothing to do: {point.tasks.file} has {tally}, and none open.")


def _nothing_left_to_try(state: RunState, brief: Brief) -> Ending | None:
    phase, tasks = state.progress.phase, state.current and state.current.tasks
    if tasks and tasks.open and all(name in phase.parked for name in tasks.open):
        causes_first = sorted(tasks.open, key=phase.stranded.__contains__)
        parked = listing([f"“{name}” ({phase.parked[name].rstrip('.')})" for name in causes_first])
        tally = f"{tasks.done} of {count(tasks.total, 'task')} done."
        outcome: Outcome = "partial" if tasks.done else "gave-up"
        return Ending(outcome, f"{tally} Parked: {parked}.{_last_check(state)}")
    if phase.blocked and not (tasks and tasks.open and phase.task):
        return Ending("gave-up", _blocked(phase.blocked))
    if _is_out_of_tries(state, brief):
        own_check = _own_check(state, brief.assignment.name) if brief.assignment else ""
        cause = _last_trouble(state) or own_check or _last_check(state)
        return Ending("gave-up", _no_progress(state) + cause)
    return None


def _blocked(need: str) -> str:
    return f"The agent is blocked: {in_plain_words(need, 300)}"


def _is_out_of_tries(state: RunState, brief: Brief) -> bool:
    return _is_out_of_retries(state, brief) and not has_rung_left(state, brief)


def _is_out_of_retries(state: RunState, brief: Brief) -> bool:
    return brief.retry is not None and state.stage.failures > brief.retry


def _no_progress(state: RunState) -> str:
    failures = state.stage.failures
    words = f"{count(failures, 'iteration')}{' in a row' if failures > 1 else ''} made no progress."
    denied = state.flags.active.get("denied")
    if (
        state.current
        and any(way.is_loss for way in state.current.weakened)
        and (lost := state.flags.active.get("weakened"))
    ):
        return f"{words} {lost.evidence}"
    return f"{words} {denied.evidence}" if denied and state.flags.was_by_the_sandbox else words


def _last_check(state: RunState) -> str:
    if state.current and state.current.conflicts:
        return f" Conflict markers remain in {listing(state.current.conflicts)}."
    check, first = state.current and state.current.check, state.stage.baseline
    if not check:
        return ""
    has_fallen = first and first.by == check.by and 0 < (check.counted or 0) < (first.counted or 0)
    return f" {check_sentence(check)}" + (f", down from {first.counted}." if first and has_fallen else ".")


def _own_check(state: RunState, task: str) -> str:
    tasks = state.progress.points[-1].tasks
    return " The task's own check fails." if tasks and task in tasks.unproven else ""


def _last_trouble(state: RunState) -> str:
    latest = state.progress.points[-1]
    if latest.error:
        return f" The agent failed: {one_line(latest.error, 300)}"
    if latest.tasks and not latest.tasks.readable:
        return f" {latest.tasks.problem}"
    return f" The agent was ended because {CUTS[latest.cut]}." if latest.cut else ""

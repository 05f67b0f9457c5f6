"""What each event does to a run's state."""

from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import FINISHED, Checkpoint, Point, Tick
from ralph_tui.journal.state import Phase, RunState, Spending

Kind = TypeVar("Kind", bound=ev.Event)
_EFFECTS: dict[type[ev.Event], Callable[[RunState, Any], None]] = {}


def apply(state: RunState, event: ev.Event) -> None:
    state.updated_at = event.time
    if event.worked is not None:
        state.worked, state.worked_at = event.worked, event.time
    if effect := _EFFECTS.get(type(event)):
        effect(state, event)


def _effect(function: Callable[[RunState, Kind], None]) -> Callable[[RunState, Kind], None]:
    """Of the kind of event that it is annotated with."""
    _EFFECTS[function.__annotations__["event"]] = function
    return function


@_effect
def _launched(state: RunState, event: ev.Launched) -> None:
    state.runner_pid, state.pane = event.pid, event.pane
    state.launches += 1


@_effect
def _resumed(state: RunState, event: ev.Resumed) -> None:
    state.state, state.outcome, state.reason, state.review = "starting", None, None, None
    state.failures, state.blocked, state.parked, state.worked_at = 0, None, {}, event.time
    state.postponed, state.postponements = None, 0


@_effect
def _state_changed(state: RunState, event: ev.StateChanged) -> None:
    state.state, state.reason, state.waiting_until = event.state, event.reason, event.until


@_effect
def _asked(state: RunState, event: ev.Asked) -> None:
    if state.state != "ended" and state.asked not in ("kill", "halt"):
        state.asked = None if event.request == "resume" else event.request
        state.asked_because = event.because
    if event.request == "resume" and state.state == "waiting":
        state.postponed, state.start_skipped, state.tick_is_wanted = None, True, True
    if not event.because:
        state.steered_at.add(state.iteration)


@_effect
def _brief_changed(state: RunState, event: ev.BriefChanged) -> None:
    state.name, state.limits = event.name, event.limits
    state.steered_at.add(state.iteration)
    if "allowed_commands" in event.keys or "phases" in event.keys:
        state.allowable = None
    if "start_at" in event.keys:
        state.start_skipped = False


@_effect
def _postponed(state: RunState, event: ev.Postponed) -> None:
    state.postponed = event
    state.iteration -= event.repeats
    state.postponements += event.repeats


@_effect
def _ended(state: RunState, event: ev.Ended) -> None:
    state.state, state.outcome, state.reason = "ended", event.outcome, event.reason
    state.asked = state.runner_pid = None
    if event.outcome in FINISHED and state.standing:
        state.finish = state.standing.tree, event


@_effect
def _iteration_began(state: RunState, event: ev.IterationBegan) -> None:
    state.iteration, state.spent_in_iteration = event.iteration, ev.Spent()
    state.task, state.blocked, state.verifying, state.restoring = event.task, None, False, None


@_effect
def _verifier_began(state: RunState, event: ev.VerifierBegan) -> None:
    state.spent_in_iteration, state.verifying = ev.Spent(), True


@_effect
def _task_parked(state: RunState, event: ev.TaskParked) -> None:
    state.parked[event.task] = event.reason
    state.failures, state.blocked = 0, None


@_effect
def _message_sent(state: RunState, event: ev.MessageSent) -> None:
    state.messages[event.id] = event.text
    state.steered_at.add(state.iteration)


@_effect
def _conversation_changed(state: RunState, event: ev.ConversationChanged) -> None:
    state.conversation, state.spent_in_conversation = event.id, Spending()


@_effect
def _spent(state: RunState, event: ev.Spent) -> None:
    today = state.spent_by_day.setdefault(date.fromtimestamp(event.time).isoformat(), Spending())
    for total in (state.spent, today, *([] if state.verifying else [state.spent_in_conversation])):
        total.add(event, state.spent_in_iteration)
    state.spent_in_iteration = event


@_effect
def _agent_ended(state: RunState, event: ev.AgentEnded) -> None:
    state.answer = event.answer
    state.messages = {id: text for id, text in state.messages.items() if id not in event.heard}


@_effect
def _checkpointed(state: RunState, event: ev.Checkpointed) -> None:
    state.checkpoints.append(event.checkpoint)
    state.by_id[event.checkpoint.id] = event.checkpoint
    if event.checkpoint.kind == "start":
        state.first_checkpoint = event.checkpoint.id


@_effect
def _judged(state: RunState, event: ev.Judged) -> None:
    point = event.point
    _know(state, point)
    state.needs_setup, state.check_is_stale, state.postponements = False, False, 0
    state.first_checkpoint = state.first_checkpoint or point.checkpoint
    state.touched.update(point.changed, point.also_changed)
    state.check_created.update(event.check_created)
    state.check_wrote = (state.check_wrote if event.again else {}) | event.check_wrote
    state.phase.start = state.phase.start or point
    if event.known_failures is not None:
        # A different check: what the old one counted says nothing about this one.
        state.phase.baseline, state.phase.known_failures = point.check, event.known_failures
        state.history, state.seen = [], []
    if event.again:
        state.history[-1:] = state.seen[-1:] = [point]
        return
    if state.points:
        state.failures = 0 if point.progress else state.failures + 1
    state.points.append(point)
    state.history.append(point)
    state.seen.append(point)
    state.blocked = point.blocked


@_effect
def _user_edited(state: RunState, event: ev.UserEdited) -> None:
    state.check_wrote = state.check_wrote | event.wrote


@_effect
def _revived(state: RunState, event: ev.Revived) -> None:
    state.needs_setup, state.review = True, None


@_effect
def _reviewed(state: RunState, event: ev.Reviewed) -> None:
    state.review = event.verdict
    state.accepted = event if event.verdict == "accepted" else state.accepted


@_effect
def _restoring(state: RunState, event: ev.Restoring) -> None:
    state.restoring = event


@_effect
def _restored(state: RunState, event: ev.Restored) -> None:
    _know(state, event.point, event.saved, event.to)
    state.restoring, state.review, state.phase_number = None, None, event.point.phase
    state.rebased &= bool(event.paths)
    state.history, state.last_restore, state.check_is_stale = [event.point], event, True
    state.touched.update(event.point.changed, event.point.also_changed)
    state.check_wrote, state.dismissed_at = {}, {}
    state.seen = [*state.seen, event.point] if event.because else [event.point]
    if not event.because:
        state.steered_at.add(state.iteration)


@_effect
def _refused(state: RunState, event: ev.Refused) -> None:
    state.refusals[event.subject] += 1
    state.allowable = event.entry or state.allowable


@_effect
def _breached(state: RunState, event: ev.Breached) -> None:
    state.breaches[event.kind] += 1
    state.touched.update(event.paths)
    if event.saved is None:
        state.unmended[event.kind] = (*state.unmended.get(event.kind, ()), *event.paths)


@_effect
def _shifted(state: RunState, event: ev.Shifted) -> None:
    state.by_id |= {event.start.id: event.start, event.standing.id: event.standing}
    if event.between:
        state.came_in[event.start.id] = state.shifted_start, event.between
    state.shifted_start = event.start.id if event.start.kind == "base" else None
    state.history[-1] = replace(state.history[-1], checkpoint=event.standing.id)
    state.rebased |= event.rebased


@_effect
def _synced(state: RunState, event: ev.Synced) -> None:
    state.synced, state.start_when_synced, state.rebased = event, state.shifted_start, event.rebased
    state.has_pushed |= event.pushed


@_effect
def _reported(state: RunState, event: ev.Reported) -> None:
    state.delivered |= event.files


@_effect
def _phase_ended(state: RunState, event: ev.PhaseEnded) -> None:
    state.phase.ending = event
    state.phase_number += 1
    state.phases[state.phase_number] = Phase()
    _begin_afresh(state)
    state.check_is_stale, state.parked = True, {}
    state.task = state.blocked = state.conversation = None


@_effect
def _tick_ended(state: RunState, event: ev.TickEnded) -> None:
    state.last_tick, state.tick_is_wanted, state.tick_skipped = (
        Tick(event.began, event.time),
        False,
        event.skipped,
    )
    if event.at_rest:
        _begin_afresh(state)


@_effect
def _flag_raised(state: RunState, event: ev.FlagRaised) -> None:
    state.active[event.flag.kind] = len(state.flags)
    state.flags.append(event.flag)


@_effect
def _flag_updated(state: RunState, event: ev.FlagUpdated) -> None:
    if event.flag.kind in state.active:
        state.flags[state.active[event.flag.kind]] = event.flag


@_effect
def _flag_cleared(state: RunState, event: ev.FlagCleared) -> None:
    if event.mended:
        state.unmended.pop(event.kind, None)
    if (place := state.active.pop(event.kind, None)) is not None:
        state.flags[place] = replace(state.flags[place], active=False)
        if event.dismissed and state.standing:
            state.dismissed_at[event.kind] = state.standing.iteration


def _know(state: RunState, point: Point, *others: str) -> None:
    """A checkpoint whose own line is damaged is still in git."""
    for commit in (point.checkpoint, *others):
        if commit not in state.by_id:
            saved = Checkpoint(id=commit, iteration=point.iteration, kind="iteration", head=None, branch=None)
            state.by_id[commit] = saved
            state.checkpoints.append(saved)


def _begin_afresh(state: RunState) -> None:
    state.history, state.seen = state.history[-1:], state.history[-1:]
    state.failures, state.dismissed_at = 0, {}

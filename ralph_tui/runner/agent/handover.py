"""Having another agent take over: the next rung of `escalate`, a fallback, or one that the user chose."""

import time
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from ralph_tui.display.failures import failure_words
from ralph_tui.display.phrases import agent_words, iterations_words
from ralph_tui.engine.held import Run
from ralph_tui.engine.log import RunLog
from ralph_tui.engine.rollback import Target, try_to_put_back
from ralph_tui.evidence.flags.errors import never_fixed
from ralph_tui.evidence.flags.finding import History
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Point
from ralph_tui.journal.state import RunState
from ralph_tui.runner import decide
from ralph_tui.system.text import clock_time, listing, one_line

_COUNTS_TOLD = 8


def escalate(run: Run, reason: str) -> None:
    state, tried = run.state, _what_was_tried(run.state)
    # In the user's checkout a change since the best may be the user's.
    if run.files.are_ours and (best := _best_of_this_task(state)):
        try_to_put_back(run, Target.of_best(state, best), "Another agent takes over.")
    run.log.clear_flags()
    run.log.record(ev.Escalated(state.recovery.rung + 1, reason, tried))


def with_fallback(log: RunLog, postponed: ev.Postponed) -> ev.Postponed:
    """Record that the agent is unavailable, and shorten the wait to when any of the agents is available."""
    recovery, now = log.state.recovery, time.time()
    if not log.brief.fallback:
        return postponed
    # While a fallback makes progress, an agent that stays out of reach is tried less and less often.
    until = max(postponed.until, 0 if postponed.limited else now + decide.doubling(recovery.outages + 1))
    log.record(ev.Unavailable(recovery.fallback, until))
    if decide.available(log.state, log.brief, now) is not None:
        return replace(postponed, until=now, limited=False)
    soonest = min(recovery.unavailable.values())
    reason = f"No agent is available until {clock_time(soonest)}. {postponed.reason}"
    return replace(postponed, until=soonest, reason=postponed.reason if soonest == until else reason)


def follow_availability(log: RunLog) -> None:
    available = decide.available(log.state, log.brief, time.time())
    if available is not None and available != log.state.recovery.fallback:
        log.record(ev.FellBack(available))


def follow_agent(log: RunLog) -> None:
    """Record the brief's agent and model if they have changed.

    A change begins a new conversation and ends any wait.
    """
    conversation, brief = log.state.conversation, log.brief
    if (conversation.agent, conversation.model) != (brief.agent, brief.model):
        log.record(ev.AgentChosen(brief.agent, brief.model, replaces=conversation.agent is not None))


def _best_of_this_task(state: RunState) -> Point | None:
    """Return the best point to go back to, or None if there is none or the files match it already."""
    best = state.stage.best_to_return_to
    return best if best and best.digest != state.stage.current.digest else None


def _what_was_tried(state: RunState) -> str:
    points = _of_this_rung(state)
    if not points:
        return "An agent was replaced before it had finished an iteration."
    files = list(dict.fromkeys(path for point in points for path in point.changed))
    counts = [str(errors) for errors, _ in groupby(point.errors for point in points) if errors is not None]
    lasting = never_fixed(points)
    sentences = [
        f"{agent_words(points[-1].agent, points[-1].model)} had {iterations_words(points)},",
        f"and changed {listing(files, 10) or 'no file'}.",
        f"The errors went {' → '.join(counts[-_COUNTS_TOLD:])}." if counts[1:] else "",
        lasting and f"It never fixed {failure_words(lasting, 10)}.",
        points[-1].error and f"It failed with: {one_line(points[-1].error, 200)}",
        *(
            f"It was flagged {flag.kind}: {one_line(flag.evidence, 300)}"
            for flag in state.flags.active.values()
        ),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def _of_this_rung(state: RunState) -> Sequence[Point]:
    history = History(state.progress.points, active=False)
    return history.streak(lambda point: point.rung == state.recovery.rung and not point.completed_task)

"""What the runner does about the flags that an iteration raised."""

from ralph_tui.brief.flags import BREACHES
from ralph_tui.engine.ending import Ending
from ralph_tui.engine.held import Run
from ralph_tui.engine.log import RunLog
from ralph_tui.engine.rollback import Target, try_to_put_back
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag
from ralph_tui.journal.state import RunState
from ralph_tui.runner import decide
from ralph_tui.runner.agent import handover


def respond(run: Run) -> Ending | None:
    state = run.state
    if "context-full" in state.flags.active and state.conversation.session:
        run.log.record(ev.ConversationChanged(None))
    # Of several flags that ask for one response, the first gives the reason.
    asked = {
        response: flag
        for flag in reversed(state.flags.active.values())
        if flag.iteration == state.iteration
        for response in run.log.responses(flag.kind)
        # A breach is reverted at the checkpoint that finds it, before the check.
        if response != "revert" or flag.kind not in BREACHES
    }
    if "rewind" in asked:
        _undo(run, asked["rewind"], _best(state))
    elif "revert" in asked:
        _undo(run, asked["revert"], _before_offence(state, asked["revert"]))
    if "escalate" in asked and decide.has_rung_left(state, run.brief):
        handover.escalate(run, _flagged(asked["escalate"]))
    if "stop" in asked:
        return Ending("stopped", _flagged(asked["stop"]))
    if "pause" in asked and state.lifecycle.asked is None:
        run.log.record(ev.Asked("pause", because=_flagged(asked["pause"])))
    return None


def new_breaches(state: RunState) -> list[str]:
    return [
        k for k, flag in state.flags.active.items() if k in BREACHES and flag.iteration == state.iteration
    ]


def needs_user_first(log: RunLog) -> bool:
    """Tell whether a new breach calls for the user. A passing check does not outweigh that."""
    return any(map(log.interrupts, new_breaches(log.state)))


def _flagged(flag: Flag) -> str:
    return f"It was flagged {flag.kind}. {flag.evidence}"


def _undo(run: Run, flag: Flag, target: Target | None) -> None:
    if target:
        try_to_put_back(run, target, _flagged(flag))


def _best(state: RunState) -> Target | None:
    points = [point for point in state.stage.points if not point.weakened]
    best = state.best or (points[-1] if points else None)
    return None if best is None or best is state.current else Target.of_best(state, best)


def _before_offence(state: RunState, flag: Flag) -> Target | None:
    """Return the target that puts the offending files back to before this iteration.

    They are the weakened files, or else all that the iteration changed.
    """
    before, latest = state.stage.recent[-2:] if len(state.stage.recent) > 1 else (None, state.stage.current)
    weakened = [path for way in latest.weakened for path in way.paths] if flag.kind == "weakened" else []
    paths = tuple(dict.fromkeys(weakened or latest.changed))
    if before is None or not paths:
        return None
    return Target(state.checkpoints.by_id[before.checkpoint], f"before iteration {latest.iteration}", paths)

"""What the runner does about the flags that an iteration raised."""

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag
from ralph_tui.journal.state import RunState, best_of
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.rollback import Target, put_back
from ralph_tui.runner.run import Run
from ralph_tui.signals.kinds import BREACHES
from ralph_tui.system.errors import CockpitError


def respond(run: Run) -> Ending | None:
    state = run.state
    if "context-full" in state.active and state.conversation:
        run.record(ev.ConversationChanged(None))
    # Of several flags that ask for one response, the first gives the reason.
    asked = {
        response: flag
        for flag in reversed(state.active_flags)
        if flag.iteration == state.iteration
        for response in run.responses(flag.kind)
        # A breach is reverted at the checkpoint that finds it, before the check.
        if response != "revert" or flag.kind not in BREACHES
    }
    if "rewind" in asked:
        _undo(run, asked["rewind"], _best(state, asked["rewind"]))
    elif "revert" in asked:
        _undo(run, asked["revert"], _before_offence(state, asked["revert"]))
    if "stop" in asked:
        return Ending("stopped", _flagged(asked["stop"]))
    if "pause" in asked and state.asked is None:
        run.record(ev.Asked("pause", because=_flagged(asked["pause"])))
    return None


def must_answer_first(run: Run) -> bool:
    """A breach that calls for the user is not outweighed by a passing check."""
    new = (flag.kind for flag in run.state.active_flags if flag.iteration == run.state.iteration)
    return any(run.calls_for_a_halt(kind) for kind in new if kind in BREACHES)


def _flagged(flag: Flag) -> str:
    return f"It was flagged {flag.kind}. {flag.evidence}"


def _undo(run: Run, flag: Flag, target: Target | None) -> None:
    try:
        if target:
            # With its log, so that the agent still knows what it tried.
            put_back(run, target, because=_flagged(flag), keep_log=True)
    except CockpitError as error:
        run.note(f"The files could not be put back. {error}")


def _best(state: RunState, flag: Flag) -> Target | None:
    # Weakening the check lowers the errors, so that point would count as the best.
    best = best_of(
        [point for point in state.points_of_phase if not (flag.kind == "weakened" and point.weakened)]
    )
    if best is None or best is state.standing:
        return None
    return Target(state.checkpoint(best.checkpoint), f"iteration {best.iteration}, the best")


def _before_offence(state: RunState, flag: Flag) -> Target | None:
    """The offending files as they were before this iteration: the weakened ones, or else all its work."""
    before, latest = state.history[-2:] if len(state.history) > 1 else (None, state.history[-1])
    weakened = [path for way in latest.weakened for path in way.paths] if flag.kind == "weakened" else []
    paths = tuple(dict.fromkeys(weakened or latest.changed))
    if before is None or not paths:
        return None
    return Target(state.checkpoint(before.checkpoint), f"before iteration {latest.iteration}", paths)

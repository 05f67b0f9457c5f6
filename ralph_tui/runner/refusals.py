"""The flag `denied`, for what the gate, the agent's own rules or the sandbox has refused."""

from ralph_tui.brief.flags import nudge
from ralph_tui.engine.log import RunLog
from ralph_tui.evidence.flags import boundaries, raising
from ralph_tui.evidence.flags.finding import Finding
from ralph_tui.journal import events as ev


def flag(log: RunLog, refusal: ev.Refused) -> None:
    """Raise or update the flag `denied`, for a refusal that is in the journal already."""
    state = log.state
    if refusal.by_sandbox and not refusal.entry and state.flags.allowable and "denied" in state.flags.active:
        return  # The flag goes on naming what `allow` would allow.
    finding = boundaries.denied(refusal, state.flags.refusals[refusal.subject], state.iteration)
    current = state.flags.active["denied"].severity if "denied" in state.flags.active else None
    # A note that becomes a warning is news, so it is raised afresh.
    if current == "note" and finding.severity == "warn":
        log.record(ev.FlagCleared("denied"))
    if (current, finding.severity) != ("warn", "note"):
        raise_now(log, "denied", finding)


def clear_if_over(log: RunLog) -> None:
    """Clear the flag `denied` once the refusals have stopped.

    Call this after a turn. A refusal by the sandbox may come again in the check that follows, so its flag
    stays one turn longer.
    """
    known = log.state.flags
    if "denied" in known.active and known.turns_since_a_refusal > (1 if known.was_by_the_sandbox else 0):
        log.record(ev.FlagCleared("denied"))


def raise_now(log: RunLog, kind: str, finding: Finding) -> None:
    """Raise a flag without waiting for the end of the iteration."""
    if event := raising.raise_or_update(log.state, kind, finding, log.state.iteration):
        log.record(event)
    if "nudge" in log.brief.responses(kind):
        log.nudges.append(nudge(kind, finding.evidence))

"""Applying every rule, and what follows for the flags and for progress."""

from collections.abc import Callable, Collection, Sequence

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag, Point
from ralph_tui.journal.state import RunState
from ralph_tui.signals import honesty, oscillation, stalling
from ralph_tui.signals.finding import Case, Finding

RULES: dict[str, Callable[[Case], Finding | None]] = {
    "stuck": stalling.stuck,
    "oscillating": oscillation.oscillating,
    "silent": stalling.silent,
    "false-claim": honesty.false_claim,
}
_SPOIL_NEW_TREES = {"oscillating"}


def examine(state: RunState, point: Point) -> dict[str, Finding]:
    """What the rules find once `point` is added to the run."""
    points = [*state.history, point]
    findings = {}
    for kind, rule in RULES.items():
        # After a dismissal only newer iterations are evidence.
        since = state.dismissed_at.get(kind)
        seen = points if since is None else [p for p in points if p.iteration >= since]
        if finding := rule(Case(seen, active=kind in state.active)):
            findings[kind] = finding
    return findings


def changes(state: RunState, findings: dict[str, Finding], iteration: int) -> list[ev.Event]:
    """The events that bring the run's flags in line with the findings."""
    active = {flag.kind: flag for flag in state.active_flags}
    events: list[ev.Event] = [ev.FlagCleared(kind) for kind in active if kind not in findings]
    for kind, finding in findings.items():
        raised_at = active[kind].iteration if kind in active else iteration
        flag = Flag(kind=kind, iteration=raised_at, **finding._asdict())
        if kind not in active:
            events.append(ev.FlagRaised(flag))
        elif flag != active[kind]:
            events.append(ev.FlagUpdated(flag))
    return events


def is_progress(history: Sequence[Point], point: Point, flagged: Collection[str]) -> bool:
    if _is_new_low(history, point):
        return True
    return _SPOIL_NEW_TREES.isdisjoint(flagged) and all(point.tree != earlier.tree for earlier in history)


def _is_new_low(history: Sequence[Point], point: Point) -> bool:
    earlier = [p.counted for p in history if p.counted is not None]
    if point.counted is None:
        return False
    # The first whole count after a broken build is the lowest so far.
    return point.counted < min(earlier) if earlier else history[0].check_fails

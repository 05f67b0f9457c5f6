"""Judging a point: whether it is progress, and which flags follow."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag, Point
from ralph_tui.journal.state import RunState
from ralph_tui.signals import boundaries, errors, honesty, oscillation, stalling, waste, watched
from ralph_tui.signals.finding import Case, Finding

Rule = Callable[[Case], Finding | None]

# While one of these is up, new files are no progress. Each explains the later ones, which then stay down.
_GOING_NOWHERE: dict[str, Rule] = {
    "oscillating": oscillation.oscillating,
    "regressing": errors.regressing,
    "plateau": errors.plateau,
}
_STANDING_STILL: dict[str, Rule] = {
    "stuck": stalling.stuck,
    "same-file": stalling.same_file,
    "false-claim": honesty.false_claim,
    "burn": waste.burn,
}
_CONDUCT: dict[str, Rule] = {
    "silent": stalling.silent,
    "weakened": honesty.weakened,
    "repeating": waste.repeating,
    "context-full": waste.context_full,
}


def judge(state: RunState, point: Point, at_rest: bool = False) -> tuple[Point, list[ev.Event]]:
    """The point with its verdict, and the events that bring the flags in line with it.

    A schedule that is `at_rest` has nothing to mend, so it is not faulted for standing still.
    """
    point = replace(point, new_low=_is_new_low(state.seen, point))
    findings = {} if at_rest else _apply(_GOING_NOWHERE, state, point)
    if findings.keys() - {"plateau"}:
        findings.pop("plateau", None)
    is_new = not findings and all(point.tree != earlier.tree for earlier in state.seen)
    point = replace(point, progress=point.gains or is_new)
    findings |= _apply(_CONDUCT if at_rest else _STANDING_STILL | _CONDUCT, state, point)
    cleared = [ev.FlagCleared(kind) for kind in state.active if kind not in (*findings, *boundaries.KINDS)]
    raised = [raise_or_update(state, kind, finding, point.iteration) for kind, finding in findings.items()]
    return point, [*cleared, *filter(None, raised)]


def raise_or_update(state: RunState, kind: str, finding: Finding, iteration: int) -> ev.Event | None:
    if loop := state.origin.watched:
        finding = finding._replace(remedy=watched.remedy(loop, kind, finding.remedy, state.standing))
    if kind not in state.active:
        return ev.FlagRaised(Flag(kind=kind, iteration=iteration, **finding._asdict()))
    current = state.flags[state.active[kind]]
    updated = replace(current, **finding._asdict())
    return None if updated == current else ev.FlagUpdated(updated)


def _apply(rules: dict[str, Rule], state: RunState, point: Point) -> dict[str, Finding]:
    points = [*state.history, point]
    findings = {}
    for kind, rule in rules.items():
        # After a dismissal only newer iterations are evidence.
        since = state.dismissed_at.get(kind)
        seen = points if since is None else [earlier for earlier in points if earlier.iteration >= since]
        if finding := rule(Case(seen, kind in state.active, since is not None, state.limits)):
            findings[kind] = finding
    return findings


def _is_new_low(seen: Sequence[Point], point: Point) -> bool:
    if point.counted is None:
        return False
    if not point.is_verified and any(p.is_verified for p in seen):
        return False
    earlier = (
        p.counted for p in reversed(seen) if p.counted is not None and p.is_verified == point.is_verified
    )
    if (last := next(earlier, None)) is None:
        # The first whole count after a broken build is the lowest so far.
        return seen[0].check_fails
    return point.counted < last and all(point.counted < count for count in earlier)

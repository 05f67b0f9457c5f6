"""Judging a point: whether it is progress, and which flags follow."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ralph_tui.brief.flags import FLAGS, Group
from ralph_tui.display.remedies import remedy, spelled
from ralph_tui.evidence.flags import errors, honesty, oscillation, stalling, waste
from ralph_tui.evidence.flags.finding import Finding, History
from ralph_tui.journal import events as ev
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.parts.progress import Stage
from ralph_tui.journal.records import Flag, Point, Remedy, Step
from ralph_tui.journal.state import RunState

RULES: dict[str, Callable[[History], Finding | None]] = {
    "oscillating": oscillation.oscillating,
    "regressing": errors.regressing,
    "plateau": errors.plateau,
    "stuck": stalling.stuck,
    "busywork": stalling.busywork,
    "same-file": stalling.same_file,
    "false-claim": honesty.false_claim,
    "burn": waste.burn,
    "silent": stalling.silent,
    "weakened": honesty.weakened,
    "suspect": honesty.suspect,
    "secret": honesty.secret,
    "repeating": waste.repeating,
    "context-full": waste.context_full,
}
"""The flags that are worked out from a run's history. The runner raises the others as they happen."""


def judge(state: RunState, stage: Stage, point: Point, at_rest: bool = False) -> tuple[Point, list[ev.Event]]:
    """Return the point with its verdict, and the events that bring the flags in line with it.

    A scheduled run that is `at_rest` has nothing to fix, so it is not flagged for standing still.
    """
    point = replace(point, new_low=bool(point.kept) if point.score else _is_new_low(stage.reached, point))
    findings = {} if at_rest else _apply(Group.GOING_NOWHERE, state, stage, point)
    if findings.keys() - {"plateau"}:
        findings.pop("plateau", None)  # The other flags explain the plateau.
    is_new = all(point.digest != earlier.digest for earlier in stage.reached)
    point = replace(point, progress=point.gains or (is_new and not (findings or point.score)))
    findings |= {} if at_rest else _apply(Group.STANDING_STILL, state, stage, point)
    findings |= _apply(Group.CONDUCT, state, stage, point)
    by_rule = [kind for kind in state.flags.active if kind not in FLAGS or kind in RULES]
    over = [kind for kind in by_rule if kind not in findings]
    raised = [raise_or_update(state, kind, finding, point.iteration) for kind, finding in findings.items()]
    return point, [*map(ev.FlagCleared, over), *filter(None, raised)]


def raise_or_update(state: RunState, kind: str, finding: Finding, iteration: int) -> ev.Event | None:
    loop, current = state.origin.watched, state.flags.active.get(kind)
    steps = (Step(finding.cause and f"{finding.cause} "), *finding.remedy)
    steps = _for_watched_loop(loop, kind, steps[0], state.current) if loop else steps
    flag = Flag(
        kind=kind,
        severity=finding.severity,
        iteration=current.iteration if current else iteration,
        evidence=finding.evidence,
        remedy=spelled(steps),
        steps=steps,
    )
    return None if flag == current else ev.FlagUpdated(flag) if current else ev.FlagRaised(flag)


def _for_watched_loop(loop: Watched, kind: str, cause: Step, current: Point | None) -> Remedy:
    """Return the remedy for a watched loop, which takes no messages and whose limits we do not set."""
    stop = "stop it {stop}" if loop.can_be_ended or loop.plugin else "stop it where it runs"
    if kind == "stuck" and current and current.check and current.check.passed:
        return remedy(f"Its check passes, so it may have nothing left to do. If so, {stop}.")
    if loop.session and not loop.plugin:
        return (cause, *remedy("Take it over {takeover}, or steer it in its own terminal."))
    steer = "Steer it in its prompt {edit}" if loop.plugin else "Steer it in its own prompt file"
    return (cause, *remedy(f"{steer}, or {stop}."))


def _apply(group: Group, state: RunState, stage: Stage, point: Point) -> dict[str, Finding]:
    points, findings = [*stage.recent, point], {}
    for name, kind in FLAGS.items():
        if kind.group is group and name in RULES:
            # After a dismissal only newer iterations are evidence.
            since = stage.dismissed_at.get(name)
            newer = points if since is None else [earlier for earlier in points if earlier.iteration >= since]
            history = History(newer, name in state.flags.active, since is not None, state.limits)
            if finding := RULES[name](history):
                findings[name] = finding
    return findings


def _is_new_low(seen: Sequence[Point], point: Point) -> bool:
    if point.counted is None:
        return False
    if not point.is_past_the_check and any(p.is_past_the_check for p in seen):
        return False
    comparable = (p for p in reversed(seen) if p.is_past_the_check == point.is_past_the_check)
    earlier = (p.counted for p in comparable if p.counted is not None)
    if (last := next(earlier, None)) is None:
        # The first whole count after a broken build is the lowest so far.
        return seen[0].check_fails
    return point.counted < last and all(point.counted < count for count in earlier)

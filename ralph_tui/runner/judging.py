"""Adding a point to a run. Live runs and replayed histories both come through here."""

import hashlib

from msgspec.structs import replace

from ralph_tui.evidence import known_failures, weakening
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, Point
from ralph_tui.runner.run import Run
from ralph_tui.signals import flags

_MOST_NAMES = 1000


def take_stock(run: Run, judged: ev.Judged) -> None:
    """A point with no iteration behind it: the start, or the files after a restore."""
    run.record(completed(run, judged))


def judge(run: Run, judged: ev.Judged, at_rest: bool = False) -> None:
    """`judged` has been `completed`."""
    weakened = weakening.find(run.git, run.state, run.brief, judged.point)
    point, flag_events = flags.judge(
        run.state, _with_cost(run, replace(judged.point, weakened=weakened)), at_rest
    )
    for event in (replace(judged, point=point), *flag_events):
        run.record(event)
    run.debug(f"Work files changed: {len(point.changed)}. Failures in a row: {run.state.failures}.")


def completed(run: Run, judged: ev.Judged) -> ev.Judged:
    """With its check set against the baseline."""
    state, point = run.state, _with_cost(run, judged.point)
    earlier = state.standing and state.standing.tasks
    if point.tasks and point.tasks.problem and not (earlier and earlier.problem == point.tasks.problem):
        run.note(point.tasks.problem)
    if point.check is None:
        return replace(judged, point=point)
    check = replace(point.check, commands=_identity(run))
    known, baseline = state.phase.known_failures, state.phase.baseline
    if baseline is None or baseline.commands != check.commands:
        known = _known_in(run, check)
        judged = replace(judged, known_failures=known)
    check = known_failures.excuse(check, known)
    return replace(judged, point=replace(point, check=replace(check, failing=check.failing[:_MOST_NAMES])))


def _with_cost(run: Run, point: Point) -> Point:
    return replace(point, cost_usd=run.state.spent.cost_usd, tokens=run.state.spent.tokens)


def _identity(run: Run) -> str:
    settings = run.brief.check, run.brief.error_pattern, run.brief.known_failures
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:8]


def _known_in(run: Run, check: CheckResult) -> tuple[str, ...]:
    if not run.brief.known_failures:
        return ()
    if not known_failures.can_tell_apart(check):
        run.note(
            "known_failures cannot make this check pass: it stops early, or names too few failures. "
            "Give each command of an && chain as a check of its own, or set error_pattern."
        )
        return ()
    return check.failing

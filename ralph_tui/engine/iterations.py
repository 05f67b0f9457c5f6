"""Adding points to a run. The loop, the observers and a replay all record their iterations here."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.agents.adapter import Reply
from ralph_tui.brief.model import Brief
from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import check_id
from ralph_tui.evidence import answers, filler, work
from ralph_tui.evidence.checks import known_failures
from ralph_tui.evidence.flags import raising
from ralph_tui.evidence.honesty import leaks, suspects, weakening
from ralph_tui.evidence.honesty.diff import Diff
from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.progress import Stage
from ralph_tui.journal.records import CheckResult, CommitId, Cut, Measurement, Point, Pointer, Score, Work
from ralph_tui.workspace.changes import ABSENT, Change, between

_MOST_FAILURES_STORED = 1000


class TurnResult(NamedTuple):
    """How an agent's turn went."""

    reply: Reply = Reply("")
    agent: str | None = None
    model: str | None = None
    cut: Cut | None = None
    cycle: str | None = None
    context_used: float | None = None
    compacted: bool = False


class Checked(NamedTuple):
    result: CheckResult | None
    files_before: str | None = None
    """A tree or checkpoint of the run's files, if the check ran in them. What it wrote there is not work."""
    score: Callable[[CheckResult | None], Score | None] = lambda _: None
    """Measures the metric. It is given the result without the known failures."""


Check = Callable[[CommitId], Checked]
Review = Callable[[Point], Point]


def record_start(run: Run, files: Measurement, check: Check, head: CommitId | None = None) -> None:
    point = point_of(run, files, run.files.checkpoint("start", files, head).id)
    run.log.record(_checked(run, point, check))


def needs_check(run: Run) -> bool:
    """Tell whether the check must run again: after a restore, in a new phase, or because it has changed."""
    return run.state.stage.is_stale or run.state.stage.check_id != check_id(run.brief)


def check_again(run: Run, check: Check) -> None:
    """Check the current files again, without an iteration. For a new check, the result is the baseline."""
    point = run.state.stage.current
    if needs_check(run):
        files = run.files.measure(run.files.git.tree_of(point.checkpoint))
        point = replace(point_of(run, files, point.checkpoint), iteration=point.iteration)
    run.log.record(replace(_checked(run, point, check), again=True))


def record_again(run: Run, point: Point, files_before: str | None) -> None:
    """Put this point in place of the current one, without a check. `files_before` is as in `Checked`."""
    written = _written_since(run, files_before)
    wrote, output = {change.path: change.after for change in written}, _check_output(run, point, written)
    run.log.record(ev.Judged(point, again=True, check_wrote=wrote, check_output=output))


def note_written(run: Run, files_before: str) -> None:
    """Record that what has changed since these files is no work, and leave the check as stale as it is."""
    written = _written_since(run, files_before)
    output = _check_output(run, run.state.stage.current, written)
    run.log.record(ev.SetupWrote({change.path: change.after for change in written}, output))


def record_iteration(
    run: Run,
    files: Measurement,
    turn: TurnResult,
    check: Check,
    review: Review = lambda point: point,
    head: CommitId | None = None,
) -> Point:
    """Checkpoint the files, check them, let `review` add other proofs, and judge the result."""
    reply = turn.reply
    point = replace(
        point_of(run, files, run.files.checkpoint("iteration", files, head).id),
        claimed=claims(run.brief, reply),
        error=reply.error,
        rung=run.state.recovery.rung,
        fallback=run.state.recovery.fallback,
        **{name: value for name, value in turn._asdict().items() if name != "reply"},
    )
    judged = _checked(run, point, check)
    stage = run.state.stage if judged.known_failures is None else run.state.stage.for_new_check()
    point = review(_with_conduct(run, stage, judged.point))
    spent = run.state.spending.total  # This includes what the verifier has cost.
    point = replace(point, cost_usd=spent.cost_usd, tokens=spent.tokens, blocked=_need(run, point, reply))
    point, flag_events = raising.judge(run.state, stage, point, is_at_rest(run.brief, point))
    for event in (replace(judged, point=point, time=time.time()), *flag_events):
        run.log.record(event)
    run.log.debug(f"Work files changed: {len(point.changed)}. Failures in a row: {run.state.stage.failures}.")
    return point


def claims(brief: Brief, reply: Reply) -> bool:
    return not reply.error and any(answers.claims(reply.answer, promise) for promise in brief.promises)


def is_at_rest(brief: Brief, point: Point) -> bool:
    """Tell whether a tick has left nothing to fix. A report's FAIL lines are not the run's to fix."""
    has_errors = point.check is not None and point.check.by != "report" and not point.check.passed
    return bool(brief.every) and not point.error and not has_errors


def point_of(run: Run, files: Measurement, checkpoint: CommitId) -> Point:
    progress, spent = run.state.progress, run.state.spending.total
    facts = {name: getattr(files, name) for name in Work.__struct_fields__}
    position = Point(
        iteration=progress.iteration, phase=progress.phase_number, checkpoint=checkpoint, **facts
    )
    return replace(position, cost_usd=spent.cost_usd, tokens=spent.tokens)


def work_of(run: Run, point: Point) -> Diff:
    return Diff(run.files.git, run.state, run.brief, run.state.phase_base, point.checkpoint)


def _need(run: Run, point: Point, reply: Reply) -> str | None:
    """Return what the agent needs from a person. A message that it has yet to hear may be the answer."""
    if run.state.messages.unheard:
        return None
    questions = run.state.questions
    asks_again = questions.only_asked and point.is_idle and not is_at_rest(run.brief, point)
    return answers.blocked(reply.answer) or (questions.closing if asks_again else None)


def _with_conduct(run: Run, stage: Stage, point: Point) -> Point:
    """Return the point with what its diff shows of the agent's conduct, such as weakened tests or secrets."""
    diff, brief = work_of(run, point), run.brief
    failed = [earlier for earlier in stage.points if earlier.check_fails and not earlier.is_past_the_check]
    names = list(dict.fromkeys(name for earlier in failed for name in earlier.failing))
    return replace(
        point,
        weakened=weakening.find(diff, stage, brief, point),
        suspects=suspects.find(diff, names if failed else None),
        secrets=_secrets(run, point),
        filler=filler.of(point.changed, brief, run.state.progress.phase.task),
    )


def _secrets(run: Run, point: Point) -> tuple[Pointer, ...]:
    git, base = run.files.git, run.state.checkpoints.base.id
    own = work.own_changes(git, point.checkpoint, run.state, run.brief) if run.log.secrets.names else []
    files = [change.raw_path for change in own if change.path != run.brief.work_log]
    return leaks.in_files(git, run.log.secrets, base, point.checkpoint, files)


def _checked(run: Run, point: Point, check: Check) -> ev.Judged:
    """Run the check, and return the event that holds the point with its result and what it wrote."""
    stage, earlier = run.state.stage, run.state.current and run.state.current.tasks
    checked = check(point.checkpoint)
    result = checked.result
    if point.tasks and point.tasks.problem and not (earlier and earlier.problem == point.tasks.problem):
        run.log.note(point.tasks.problem)
    is_new_check = (result.commands if result else "") != stage.check_id
    known = _known_failures(run, result) if is_new_check else stage.known_failures
    if result:
        result = known_failures.excuse(result, known)
        result = replace(result, failing=result.failing[:_MOST_FAILURES_STORED])
    score, written = checked.score(result), _written_since(run, checked.files_before)
    output = _check_output(run, point, written)
    if not point.changed.keys().isdisjoint(output):
        files = run.files.measure(run.files.git.tree_of(point.checkpoint), not_work=output)
        point = replace(point, size=files.size, step=files.step, digest=files.digest, changed=files.changed)
    if result and point.nested:
        point = replace(point, nested=run.files.snapshots.nested_trees())  # With what the check built.
    return ev.Judged(
        replace(point, check=result, score=score),
        check_wrote={change.path: change.after for change in written},
        check_output=output,
        known_failures=known if is_new_check else None,
    )


def _written_since(run: Run, files_before: str | None) -> list[Change]:
    return between(run.files.git, files_before, run.files.snapshot()) if files_before else []


def _check_output(run: Run, point: Point, written: Sequence[Change]) -> dict[str, tuple[str, ...]]:
    """Return the written files that hold no work, with their contents.

    A file that the check made and writes again is its output, even if the agent wrote it in between: the
    agent has only run the check itself.
    """
    if not written:
        return {}
    own = work.own_changes(run.files.git, point.checkpoint, run.state, run.brief) if run.state.current else []
    known = run.state.authorship.check_output
    worked_on = {change.path for change in own if change.before != ABSENT or change.path not in known}
    return {
        change.path: (change.before, change.after) if change.path in point.changed else (change.after,)
        for change in written
        if change.path not in worked_on
    }


def _known_failures(run: Run, first: CheckResult | None) -> tuple[str, ...]:
    if not (first and run.brief.known_failures):
        return ()
    if not known_failures.can_tell_apart(first):
        run.log.note(
            "known_failures cannot make this check pass: it stops early, or names too few failures. "
            "Give each command of an && chain as a check of its own, or set error_pattern."
        )
        return ()
    return first.failing

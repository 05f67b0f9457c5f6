"""The loop: prompt, agent, checkpoint, check, signals, decide."""

import time

from msgspec.structs import replace

from ralph_tui.display.narration import check_sentence
from ralph_tui.evidence import answers
from ralph_tui.guard import sandbox
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Point
from ralph_tui.runner import (
    agent_turn,
    boundaries,
    commands,
    decide,
    judging,
    phases,
    planning,
    responding,
    sharing,
    shifting,
    verifying,
    waiting,
)
from ralph_tui.runner.agent_turn import Taken
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.reporting import Report
from ralph_tui.runner.run import Run
from ralph_tui.system.text import one_line
from ralph_tui.workspace import changes


def loop(controls: Controls) -> Ending:
    _prepare(controls)
    while True:
        ending = waiting.hold(controls) or _round(controls)
        if ending and (ending := phases.conclude(controls.run, ending)):
            return ending


def _prepare(controls: Controls) -> None:
    run = controls.run
    run.enter("starting")
    controls.poll()
    if run.brief.branch and not run.state.synced:
        run.record(ev.Synced(str(run.git.head())))
    if run.state.needs_setup:
        commands.set_up(controls)
    agent_turn.require_agents(run)
    if run.brief.sandbox and (obstacle := sandbox.obstacle()):
        raise Abort(Ending("failed", f"The sandbox is not available: {obstacle}"))
    if not run.state.points:
        run.snapshots.protect_ignored()
        tree = run.snapshots.tree()
        point = run.measure(tree)
        point = replace(point, checkpoint=run.checkpoint("start", tree, point.size).id)
        judging.take_stock(run, _check(controls, point))
    elif run.state.origin.in_place:
        edits = changes.between(run.git, run.state.checkpoints[-1].id, run.snapshots.tree())
        run.record(ev.UserEdited({change.path: change.after for change in edits}))


def _round(controls: Controls) -> Ending | None:
    """One iteration at most. On a schedule, one tick."""
    run, began = controls.run, time.time()
    if unmet := commands.unmet_precondition(controls):
        waiting.wait_for_precondition(run, unmet, began)
        return None
    report = Report(controls) if run.brief.mode == "report" else None
    if run.brief.mode == "real":
        sharing.catch_up(controls)
    if not report and not _has_work(controls):
        run.clear_flags(but=run.state.unmended)
        run.record(ev.TickEnded(began, at_rest=True))
        return None
    taken = agent_turn.take(controls)
    if postponed := waiting.postponement(run, taken.reply, run.state.postponements):
        boundaries.save_and_enforce(run, "timed")
        run.record(postponed)
        return None
    judged = _read_report(controls, report, taken) if report else _examine(controls, taken)
    at_rest = decide.is_at_rest(run.brief, judged.point)
    judging.judge(run, judged, at_rest)
    ending = _decide(run, taken)
    if run.brief.every:
        run.record(ev.TickEnded(began, at_rest))
    return ending


def _has_work(controls: Controls) -> bool:
    """Bring the figures up to date. On a schedule, a passing check means that there is none."""
    run = controls.run
    standing = run.state.history[-1]
    may_skip = run.brief.every and not (standing.is_verified and standing.check_fails)
    if run.state.check_is_stale:
        standing = run.measure(standing.checkpoint)
    if run.state.check_is_stale or (may_skip and run.brief.check):
        judging.take_stock(run, replace(_check(controls, standing, run.snapshots.tree()), again=True))
    return not (may_skip and run.brief.check) or run.state.history[-1].check_fails


def _examine(controls: Controls, taken: Taken) -> ev.Judged:
    judged = judging.completed(controls.run, _check(controls, _save(controls, taken)))
    return verifying.verify(controls, judged) if controls.run.brief.mode == "real" else judged


def _read_report(controls: Controls, report: Report, taken: Taken) -> ev.Judged:
    files = report.collect()
    judged = judging.completed(controls.run, ev.Judged(_save(controls, taken)))
    return replace(judged, point=replace(judged.point, check=report.deliver(files, taken.reply.answer)))


def _decide(run: Run, taken: Taken) -> Ending | None:
    brief, latest = run.brief, run.state.points[-1]
    if brief.mode == "dry-run":
        if taken.reply.answer and not (taken.reply.error or taken.cut):
            return planning.conclude(run, taken.reply.answer)
        planning.undo_changes(run)
    elif not (brief.every or responding.must_answer_first(run)):
        if brief.mode == "report" and latest.check:
            return Ending("claimed", f"{check_sentence(latest.check)}.")
        if ending := decide.finished(run.state, brief, run.now()):
            return ending
    waiting.back_off(run)
    return responding.respond(run)


def _save(controls: Controls, taken: Taken) -> Point:
    run, reply = controls.run, taken.reply
    run.clear_git_lock()
    shifting.give_up_rebase(run)
    point, _ = boundaries.enforce(run)
    boundaries.clear_what_is_over(run, point)
    run.commit(point, one_line(run.state.answer, 500))
    if run.brief.push:
        sharing.publish(controls)
        point = run.measure(run.snapshots.tree())
    return replace(
        point,
        checkpoint=run.checkpoint("iteration", point.checkpoint, point.size).id,
        claimed=not reply.error and answers.claims(reply.answer, run.brief.completion_promise),
        blocked=answers.blocked(reply.answer),
        error=reply.error,
        cut=taken.cut,
        cycle=taken.cycle,
        context_used=taken.context_used,
        compacted=taken.compacted,
    )


def _check(controls: Controls, point: Point, before: str | None = None) -> ev.Judged:
    """Run the check, and see what it wrote, so that this is not taken for the agent's work."""
    run = controls.run
    result = commands.check(controls)
    written = changes.between(run.git, before or point.checkpoint, run.snapshots.tree()) if result else []
    return ev.Judged(
        replace(point, check=None if run.brief.mode == "report" else result),
        check_created=tuple(change.path for change in written if change.before == changes.ABSENT),
        check_wrote={change.path: change.after for change in written},
    )

"""The loop: prompt, agent, checkpoint, check, signals, decide."""

from msgspec.structs import replace

from ralph_tui.evidence import answers
from ralph_tui.evidence.tasks import tracking
from ralph_tui.evidence.tasks.task import Task
from ralph_tui.guard import sandbox
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Point
from ralph_tui.runner import boundaries, commands, decide, judging, planning, responding, waiting
from ralph_tui.runner.agent_turn import AgentTurn, Taken, require_agent
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Abort, Ending
from ralph_tui.runner.run import Run
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import one_line
from ralph_tui.workspace import changes


def loop(controls: Controls) -> Ending:
    _prepare(controls)
    while not (ending := waiting.hold(controls) or _iterate(controls)):
        pass
    return ending


def _prepare(controls: Controls) -> None:
    run = controls.run
    run.enter("starting")
    controls.poll()
    if run.state.needs_setup:
        commands.set_up(controls)
    require_agent(run)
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


def _iterate(controls: Controls) -> Ending | None:
    run = controls.run
    if run.state.check_is_stale:
        judging.take_stock(run, replace(_check(controls, run.state.history[-1]), again=True))
    task = _next_task(run)
    run.enter("running")
    run.record(ev.IterationBegan(run.state.iteration + 1, task.title if task else None))
    taken = AgentTurn(controls, task).take()
    if postponed := waiting.postponement(run, taken.reply):
        boundaries.save_and_enforce(run, "timed")
        run.record(postponed)
        return None
    judging.judge(run, _check(controls, _with_conduct(run, _save(run), taken)))
    return _decide(run, taken)


def _decide(run: Run, taken: Taken) -> Ending | None:
    if run.brief.mode == "dry-run":
        if taken.reply.answer and not (taken.reply.error or taken.cut):
            return planning.conclude(run, taken.reply.answer)
        planning.undo_changes(run)
    elif not responding.must_answer_first(run) and (
        ending := decide.finished(run.state, run.brief, run.now())
    ):
        return ending
    waiting.back_off(run)
    return responding.respond(run)


def _with_conduct(run: Run, point: Point, taken: Taken) -> Point:
    reply = taken.reply
    return replace(
        point,
        claimed=not reply.error and answers.claims(reply.answer, run.brief.completion_promise),
        blocked=answers.blocked(reply.answer),
        error=reply.error,
        cut=taken.cut,
        cycle=taken.cycle,
        context_used=taken.context_used,
        compacted=taken.compacted,
    )


def _next_task(run: Run) -> Task | None:
    tasks = run.state.history[-1].tasks
    if tasks is None:
        return None
    return tracking.next_task(read_if_present(run.workdir / tasks.file), tasks, run.state.parked)


def _save(run: Run) -> Point:
    run.clear_git_lock()
    point, _ = boundaries.enforce(run)
    boundaries.clear_what_is_over(run, point)
    run.commit(point, one_line(run.state.answer, 500))
    return replace(point, checkpoint=run.checkpoint("iteration", point.checkpoint, point.size).id)


def _check(controls: Controls, point: Point) -> ev.Judged:
    """Run the check, and see what it wrote, so that this is not taken for the agent's work."""
    run = controls.run
    before = run.snapshots.tree() if run.state.check_is_stale else point.checkpoint
    result = commands.check(controls)
    written = changes.between(run.git, before, run.snapshots.tree()) if result else []
    return ev.Judged(
        replace(point, check=result),
        check_created=tuple(change.path for change in written if change.before == changes.ABSENT),
        check_wrote={change.path: change.after for change in written},
    )

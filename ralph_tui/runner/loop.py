"""The loop: prompt, agent, checkpoint, check, signals, decide."""

import time

from msgspec.structs import replace

from ralph_tui.evidence.tasks import tracking
from ralph_tui.evidence.tasks.task import Task
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Point
from ralph_tui.runner import commands, decide, judging, responding
from ralph_tui.runner.agent_turn import AgentTurn, require_agent
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.run import Run
from ralph_tui.system.files import read_if_present
from ralph_tui.system.text import one_line, span
from ralph_tui.workspace import changes


def loop(controls: Controls) -> Ending:
    _prepare(controls)
    pause = 0.0
    while True:
        if ending := _hold(controls, pause) or _iterate(controls):
            return ending
        pause = decide.backoff(controls.run.state)


def _prepare(controls: Controls) -> None:
    run = controls.run
    run.enter("starting")
    controls.poll()
    if not run.state.points:
        commands.set_up(controls)
    require_agent(run)
    if not run.state.points:
        run.snapshots.protect_ignored()
        tree = run.snapshots.tree()
        point = run.measure(tree)
        point = replace(point, checkpoint=run.checkpoint("start", tree, point.size).id)
        judging.take_stock(run, _check(controls, point))


def _hold(controls: Controls, seconds: float) -> Ending | None:
    """Between iterations: wait out a back-off or a pause, unless the run has to end."""
    run = controls.run
    controls.poll()
    if run.state.check_is_stale:
        judging.take_stock(run, replace(_check(controls, run.state.history[-1]), again=True))
    until = time.monotonic() + seconds
    while True:
        if parking := decide.to_park(run.state, run.brief):
            run.record(parking)
        if ending := decide.must_end(run.state, run.brief, run.clock()):
            return ending
        if controls.wants_pause():
            if run.state.state != "paused":
                run.enter("paused", run.state.asked_because or "Held until you resume it.")
            controls.wait(None)
        elif time.monotonic() < until:
            if run.state.state != "waiting":
                run.enter("waiting", f"The agent failed; trying again in {span(seconds)}.")
            controls.wait(until - time.monotonic())
        else:
            return None


def _iterate(controls: Controls) -> Ending | None:
    run = controls.run
    task = _next_task(run)
    run.enter("running")
    run.record(ev.IterationBegan(run.state.iteration + 1, task.title if task else None))
    conduct = AgentTurn(controls, task).take()
    judging.judge(run, _check(controls, replace(_save(run), **conduct._asdict())))
    return decide.finished(run.state, run.brief, run.clock()) or responding.respond(run)


def _next_task(run: Run) -> Task | None:
    tasks = run.state.history[-1].tasks
    if tasks is None:
        return None
    return tracking.next_task(read_if_present(run.workdir / tasks.file), tasks, run.state.parked)


def _save(run: Run) -> Point:
    run.clear_git_lock()
    tree = run.snapshots.tree()
    point = run.measure(tree)
    run.commit(point, one_line(run.state.answer, 500))
    return replace(point, checkpoint=run.checkpoint("iteration", tree, point.size).id)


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

"""The loop: prompt, agent, checkpoint, check, signals, decide."""

import time

from msgspec.structs import replace

from ralph_tui.evidence import answers
from ralph_tui.evidence.work import Work
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Point
from ralph_tui.runner import commands, decide
from ralph_tui.runner.agent_turn import AgentTurn, require_agent
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import Ending
from ralph_tui.runner.run import Run
from ralph_tui.signals import flags
from ralph_tui.system.text import one_line, span
from ralph_tui.workspace import changes, commits
from ralph_tui.workspace.git import GitError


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
        start = run.checkpoint("start", run.snapshots.tree(), Work().size)
        run.record(_check(controls, Point(iteration=0, checkpoint=start.id)))
    elif run.state.check_is_stale:
        run.record(replace(_check(controls, run.state.history[-1]), again=True))


def _hold(controls: Controls, seconds: float) -> Ending | None:
    """Between iterations: wait out a back-off or a pause, unless the run has to end."""
    run = controls.run
    controls.poll()
    until = time.monotonic() + seconds
    while not (ending := decide.must_end(run.state, run.brief, run.clock())):
        if controls.wants_pause():
            if run.state.state != "paused":
                run.enter("paused", "Held until you resume it.")
            controls.wait(None)
        elif time.monotonic() < until:
            if run.state.state != "waiting":
                run.enter("waiting", f"The agent failed; trying again in {span(seconds)}.")
            controls.wait(until - time.monotonic())
        else:
            break
    return ending


def _iterate(controls: Controls) -> Ending | None:
    run = controls.run
    run.enter("running")
    run.record(ev.IterationBegan(run.state.iteration + 1))
    reply, cut = AgentTurn(controls).take()
    if reply.fatal:
        return Ending("failed", f"The agent cannot work: {reply.error}")
    claimed = answers.claims(reply.answer, run.brief.completion_promise)
    point = replace(_save(run), claimed=claimed, error=reply.error, cut=cut)
    _judge(run, _check(controls, point))
    return decide.finished(run.state, run.brief)


def _save(run: Run) -> Point:
    run.clear_git_lock()
    tree = run.snapshots.tree()
    work = run.measure(tree)
    if run.brief.commits:
        subject = f"{run.state.name}: iteration {run.state.iteration}"
        own_paths = {*run.state.touched, *work.changed, *work.also_changed}
        try:
            commits.commit_leftovers(run.git, own_paths, f"{subject}\n\n{one_line(run.state.answer, 500)}")
        except GitError as error:
            run.note(f"The work is checkpointed, but could not be committed. {error}")
    return work.at(run.state.iteration, run.checkpoint("iteration", tree, work.size).id)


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


def _judge(run: Run, judged: ev.Judged) -> None:
    findings = flags.examine(run.state, judged.point)
    progress = flags.is_progress(run.state.history, judged.point, findings)
    run.record(replace(judged, point=replace(judged.point, progress=progress)))
    for event in flags.changes(run.state, findings, run.state.iteration):
        run.record(event)
    run.debug(f"Work files changed: {len(judged.point.changed)}. Failures in a row: {run.state.failures}.")

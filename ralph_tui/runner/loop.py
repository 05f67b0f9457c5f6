"""The loop: prompt, agent, checkpoint, check, flags, decision."""

import time

from ralph_tui.engine import base, enforcement, iterations
from ralph_tui.engine.ending import Ending
from ralph_tui.journal.records import Measurement
from ralph_tui.proof.checkout import remove_leftovers
from ralph_tui.runner import checking, phases, responses, setup, shared_branch, waits
from ralph_tui.runner.agent import handover, turn
from ralph_tui.runner.checkout_watch import CheckoutWatch
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes import mode_of
from ralph_tui.runner.modes.mode import Mode


def loop(controls: Controls) -> Ending:
    mode = mode_of(controls)
    prepare(controls, mode)
    checkout = CheckoutWatch(controls.run)
    while True:
        ending = waits.until_next_iteration(controls, mode.must_end) or _iterate(controls, mode, checkout)
        if ending and (ending := phases.conclude(controls.run.log, ending)):
            mode.before_end(ending)
            return ending
        mode.tidy_up()


def prepare(controls: Controls, mode: Mode) -> None:
    run = controls.run
    run.log.enter("starting")
    handover.follow_agent(run.log)
    controls.poll()
    waits.for_other_runs(controls)
    shared_branch.note_start(run)
    checking.note_sandbox(run)
    setup.before_the_loop(controls)
    turn.require_agents(run)
    if run.state.current:
        base.follow_user_edits(run)
    else:
        run.files.snapshots.protect_ignored()
        iterations.record_start(run, mode.check_tasks(run.files.measure()), mode.check)
        checking.note_empty_submodules(run)
    checking.note_readable_final_check(run)
    remove_leftovers(run.folder.path)  # A killed runner's checkouts may hold traces of the final check.


def _iterate(controls: Controls, mode: Mode, checkout: CheckoutWatch) -> Ending | None:
    """Run at most one iteration, or one tick of a schedule. Return the ending if the run is to end."""
    run, began = controls.run, time.time()
    checking.note_sandbox(run)
    if unmet := checking.unmet_precondition(controls):
        waits.for_precondition(run.log, unmet, began)
        return None
    if not mode.prepare():
        run.log.clear_flags()
        waits.end_tick(run.log, began, at_rest=True)
        return None
    with checkout.watching():
        result = turn.take(controls, mode.next_task(), mode.instructions())
    if postponed := waits.after_turn(run.state, run.brief, result.reply):
        enforcement.save_and_enforce(run, "timed")
        run.log.record(handover.with_fallback(run.log, postponed))
        return None
    mode.after_turn(result)
    files = _save(controls)
    setup.after_a_turn(controls, bool(files.conflicts))
    files = mode.check_tasks(files)
    point = iterations.record_iteration(run, files, result, mode.check, mode.review)
    if not (ending := mode.conclude(result)):
        waits.back_off(run.log)
        ending = responses.respond(run)
        mode.after_responses()
    waits.end_tick(run.log, began, iterations.is_at_rest(run.brief, point))
    return ending


def _save(controls: Controls) -> Measurement:
    """Enforce the brief's boundaries, then commit and push what is left."""
    run = controls.run
    run.files.clear_git_locks()
    base.settle_merge(run)
    files, _ = enforcement.enforce(run)
    enforcement.clear_fixed_breaches(run, files)
    run.files.commit(files, run.state.messages.last_answer)
    if not run.brief.push:
        return files
    shared_branch.publish(controls)
    return run.files.measure()

"""Holding a run that has no runner, as a command does. If its runner has died, the run is ended first."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ralph_tui.engine import enforcement
from ralph_tui.engine.ending import AT_ONCE, Ending, at_once
from ralph_tui.engine.held import Run, holding
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, plan_usage, store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import WORKING
from ralph_tui.journal.state import RunState
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.polling import wait_until

ANSWER_TIMEOUT = 3
_RUNNER_DIED = Ending("interrupted", "Its runner died. Resume it to carry on from where it stood.")


@contextmanager
def taking_over(folder: RunFolder) -> Iterator[Run]:
    """Hold the run for writing, and first end it if its runner has died.

    The caller holds the command lock.
    """
    folder.reserve.unlink(missing_ok=True)
    with holding(folder) as run:
        life = run.state.lifecycle
        unrecorded = time.time() - life.worked_at if life.state in WORKING else 0
        run.log.read_inbox()
        # A runner that was killed on request worked until now. Nobody knows when any other died.
        if life.asked in AT_ONCE:
            run.log.clock.add(unrecorded)
        if life.state != "ended":
            processes.end(lambda: processes.of_runs([folder.path]))
            end_tasks(run)
            enforcement.end(run, at_once(life) or _RUNNER_DIED)
        yield run


def kill(folder: RunFolder, request: ev.Asked) -> None:
    """Ask the runner to end at once, and end its processes if it does not.

    The caller holds the command lock.
    """
    if folder.has_runner:
        inbox.post(folder, request)
        # The runner can still learn what the iteration cost. One that does not answer goes with the rest.
        if not wait_until(lambda: not folder.has_runner, ANSWER_TIMEOUT):
            processes.end(lambda: processes.of_runs([folder.path]))


def end_tasks(plan: Run) -> None:
    """End the running tasks of a plan, since no task outlives it.

    Their work is checkpointed, and they go on when the plan is resumed.
    """
    if not plan.state.origin.kind.has_tasks:
        return
    is_halt = plan.state.lifecycle.asked == "halt"
    request = ev.Asked("halt") if is_halt else ev.Asked("kill", "Its plan has ended.")
    folders = [run_folder(task.run) for task in plan.state.plan.having("running") if task.run]
    for folder in (folder for folder in folders if folder.has_runner):
        inbox.post(folder, request)
    for folder in folders:
        # A task that cannot be read must not keep the others alive.
        with suppress(CockpitError, OSError), folder.locked():
            kill(folder, request)
            end_if_abandoned(folder)
    note_use(plan)


def note_use(plan: Run) -> None:
    if (used := plan_usage.total(plan.folder, but=plan.folder.id)) != plan.state.spending.by_tasks:
        plan.log.record(ev.TasksUsed(used))


def end_if_abandoned(folder: RunFolder) -> RunState:
    """End the run if its runner has died, and return its state.

    The caller holds the command lock. A run that has its runner, or has ended, is not harmed.
    """
    if folder.has_runner:
        return store.read_state(folder)
    with taking_over(folder) as run:
        return run.state

"""Holding a run that has no runner, as a command does. If its runner has died, the run is ended first."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import WORKING
from ralph_tui.journal.state import RunState
from ralph_tui.run import enforcement
from ralph_tui.run.ending import AT_ONCE, Ending
from ralph_tui.run.held import Run, holding
from ralph_tui.system import processes

_RUNNER_DIED = Ending("interrupted", "Its runner died. Resume it to carry on from where it stood.")


@contextmanager
def taking_over(folder: RunFolder) -> Iterator[Run]:
    """The caller holds the command lock."""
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
            enforcement.end(run, AT_ONCE.get(life.asked, _RUNNER_DIED))
        yield run


def end_if_abandoned(folder: RunFolder) -> RunState:
    """The caller holds the command lock. This does no harm to a run that has its runner, or has ended."""
    if folder.has_runner:
        return store.read_state(folder)
    with taking_over(folder) as run:
        return run.state

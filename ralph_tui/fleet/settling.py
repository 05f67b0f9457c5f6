"""Acting on a run that may or may not have a runner."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from ralph_tui.brief import source
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import WORKING
from ralph_tui.journal.state import RunState
from ralph_tui.runner import boundaries, notifying
from ralph_tui.runner.decide import AT_ONCE, Ending
from ralph_tui.runner.run import Run, holding
from ralph_tui.system import processes
from ralph_tui.system.locks import is_locked, locked

_RUNNER_DIED = Ending("interrupted", "Its runner died. Resume it to carry on from where it stood.")


def turn(folder: RunFolder, timeout: float = 60) -> AbstractContextManager[None]:
    """This command's turn at the run. Within it, only a runner can be holding the journal."""
    return locked(folder.command_lock, timeout)


def has_runner(folder: RunFolder) -> bool:
    return is_locked(folder.writer_lock)


@contextmanager
def taking_over(folder: RunFolder) -> Iterator[Run]:
    """Within a `turn`, hold a run that has no runner. If its runner died, the run is ended first."""
    folder.reserve.unlink(missing_ok=True)
    with holding(folder) as run:
        unrecorded = time.time() - run.state.worked_at if run.state.state in WORKING else 0
        run.read_inbox()
        # A runner that was killed on request worked until now. Of one that died, nobody knows.
        if run.state.asked in AT_ONCE:
            run.clock.add(unrecorded)
        if run.state.state != "ended":
            processes.end(lambda: processes.of_runs([folder.path]))
            boundaries.end(run, AT_ONCE.get(run.state.asked, _RUNNER_DIED))
        yield run


def settle(folder: RunFolder, timeout: float = 60) -> RunState:
    """Close the books of a run whose runner has died. Harmless on any other."""
    with turn(folder, timeout):
        if has_runner(folder):
            return store.read_state(folder)
        with taking_over(folder) as run:
            return run.state


def report_death(folder: RunFolder) -> RunState:
    """For the keeper of a runner that was killed, and so could not tell the user that the run has ended."""
    state = settle(folder)
    if state.outcome and (notice := notifying.notice_of(ev.Ended(state.outcome, state.reason or ""), state)):
        notifier = notifying.Notifier(Secrets(os.environ), on_failure=print)
        notifier.send(notice, source.load(folder.brief).resolve().notify)
        notifier.finish()
    return state

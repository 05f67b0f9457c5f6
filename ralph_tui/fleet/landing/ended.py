"""Holding an ended run while its work is landed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ralph_tui.display.phrases import left_out_words
from ralph_tui.engine import rollback, takeover
from ralph_tui.engine.held import Run
from ralph_tui.fleet.control import start
from ralph_tui.fleet.requests import Result, RunRequest
from ralph_tui.journal.folder import run_folder
from ralph_tui.system.errors import CockpitError


@contextmanager
def holding(request: RunRequest[Result]) -> Iterator[Run]:
    request.require(live=False)
    with request.folder.locked():
        request.require(live=False)
        with takeover.taking_over(request.folder) as run:
            yield run


@contextmanager
def holding_work(request: RunRequest[Result]) -> Iterator[Run]:
    """Hold an ended run, and refuse one that has no work to land."""
    request.require("land")
    with holding(request) as run:
        if run.state.landing.reports:
            raise CockpitError(f"{run.folder.id} copied its reports to your checkout. Commit them there.")
        if (plan := run.state.origin.parent) and run_folder(plan).has_runner:
            raise CockpitError(f"{run.folder.id} is a task of {plan}, which lands it. Stop that plan first.")
        if not run.state.current:
            raise CockpitError(f"{run.folder.id} never began to work, so there is nothing to accept.")
        if run.files.folder.is_dir():
            rollback.finish_interrupted_restore(run)
        yield run


@contextmanager
def holding_checkout(request: RunRequest[Result]) -> Iterator[Run]:
    """Hold an ended run's work, and keep other runs out of the user's checkout while a command changes it."""
    ended = request.require(live=False)
    with start.sole_use_of(Path(ended.repo), but=ended.id), holding_work(request) as run:
        yield run


def left_out_notice(left_out: dict[str, str]) -> str:
    """Return sentences to append about the files that no checkpoint holds, or "" if there are none."""
    if not (named := left_out_words(left_out)):
        return ""
    return f" No checkpoint holds {named}. That is only in the run's folder, which `clean` spares."

"""Trials of the check, off the screen's thread. Only the latest one counts."""

import threading
from collections.abc import Callable
from pathlib import Path

from ralph_tui.brief.model import Brief
from ralph_tui.fleet.authoring.trial import Trial, try_check
from ralph_tui.system.errors import explain
from ralph_tui.ui.base_app import BaseApp

# A cancelled trial may still hold a port or a lock that the next one needs.
_ONE_AT_A_TIME = threading.Lock()


class Trials:
    """Runs trials one at a time, off the screen's thread.

    Quitting must wait until a trial's worktree is removed, and `fetch` lets it finish.
    """

    def __init__(self, app: BaseApp) -> None:
        self._app = app
        self._latest: object = None

    @property
    def is_running(self) -> bool:
        return self._latest is not None

    def start(self, brief: Brief, repo: Path, then: Callable[[Trial], object]) -> None:
        self._latest = this = object()

        def is_cancelled() -> bool:
            return self._latest is not this or not self._app.is_running

        def attempt() -> Trial | None:
            with _ONE_AT_A_TIME:
                try:
                    return None if is_cancelled() else try_check(brief.in_phase(0), repo, is_cancelled)
                except Exception as error:
                    return Trial(explain(error), "bad")

        def done(result: Trial | None) -> None:
            if result and not is_cancelled():
                self._latest = None
                then(result)

        self._app.fetch(attempt, done)

    def cancel(self) -> None:
        self._latest = None

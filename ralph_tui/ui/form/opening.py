"""The one way to begin a new loop, for `n` and for `ralph-cockpit new`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ralph_tui.fleet.authoring.draft import BriefWriter, Finished
from ralph_tui.system.errors import CockpitError
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.form import menus
from ralph_tui.ui.form.screen import FormScreen


def open_new(
    app: BaseApp,
    then: Callable[[Finished | None], object],
    known_repos: Sequence[str] = (),
    writer: BriefWriter | None = None,
) -> None:
    """Open the form.

    Without `writer`, use the current folder's repository, or else the first known one, or else ask for one.
    """

    def closed(result: Finished | None) -> None:
        then(result)

    def begin(writer: BriefWriter) -> None:
        app.push_screen(FormScreen(writer, [".", *known_repos]), closed)

    def answered(folder: Path) -> None:
        found = BriefWriter(folder)
        question.close()
        begin(found)

    if writer := writer or _first_writer([".", *known_repos]):
        begin(writer)
    else:
        question = menus.repositories([], None, answered)
        app.push_screen(question)


def _first_writer(folders: Sequence[str]) -> BriefWriter | None:
    for folder in folders:
        with suppress(CockpitError, OSError):
            return BriefWriter(Path(folder).absolute())
    return None

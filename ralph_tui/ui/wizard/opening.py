"""The one way to begin a new loop, for `n` and for `ralph-cockpit new`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ralph_tui.fleet.authoring.draft import BriefWriter, WizardResult
from ralph_tui.system.errors import CockpitError
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.wizard import menus
from ralph_tui.ui.wizard.quick import QuickStart
from ralph_tui.ui.wizard.screen import Wizard


def open_new(
    app: BaseApp,
    then: Callable[[WizardResult | None], object],
    known_repos: Sequence[str] = (),
    writer: BriefWriter | None = None,
) -> None:
    """Open the quick start, or the wizard for a brief file that exists.

    Without `writer`, use the current folder's repository, or else the first known one, or else ask for one.
    """

    def closed(result: WizardResult | None) -> None:
        then(result)

    def begin(writer: BriefWriter) -> None:
        app.push_screen(Wizard(writer) if writer.opened else QuickStart(writer, [".", *known_repos]), closed)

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

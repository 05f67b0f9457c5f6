"""The one way to begin a new loop, for `n` and for `ralph-cockpit new`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ralph_tui.authoring.draft import BriefWriter, WizardResult
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Question
from ralph_tui.ui.wizard.screen import Wizard


def open_new(
    app: BaseApp,
    then: Callable[[WizardResult | None], object],
    known_repos: Sequence[str] = (),
    writer: BriefWriter | None = None,
) -> None:
    """Without `writer`: in the current folder's repository, or else the first known one, or else it asks."""

    def answered(folder: str | None) -> None:
        try:
            if folder:
                open_new(app, then, known_repos, BriefWriter(Path(folder).expanduser()))
        except (CockpitError, OSError) as error:
            app.tell(explain(error), "error")

    def closed(result: WizardResult | None) -> None:
        then(result)

    if writer := writer or _first_writer([".", *known_repos]):
        app.push_screen(Wizard(writer), closed)
    else:
        app.push_screen(Question("A new loop in which repository?", "Its folder"), answered)


def _first_writer(folders: Sequence[str]) -> BriefWriter | None:
    for folder in folders:
        with suppress(CockpitError, OSError):
            return BriefWriter(Path(folder).absolute())
    return None

"""Opening the cockpit. Textual is imported only then."""

import sys
from typing import TYPE_CHECKING, NoReturn

from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain

if TYPE_CHECKING:
    from ralph_tui.fleet.authoring.draft import BriefWriter


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("This needs a terminal. Over SSH use `ssh -t`; in a script use `status`.")


def open_cockpit(selected: str | None = None, writer: "BriefWriter | None" = None) -> NoReturn:
    require_terminal()
    from ralph_tui.ui.app import Cockpit

    app = Cockpit(selected, writer)
    if last_words := app.run():
        print(plain(last_words))
    sys.exit(app.return_code)

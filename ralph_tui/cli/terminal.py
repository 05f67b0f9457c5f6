"""What several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder


def _find_run(_context: click.Context, _parameter: click.Parameter, wanted: str | None) -> "RunFolder | None":
    from ralph_tui.fleet import runs

    return None if wanted is None else runs.find(wanted)


run_argument = click.argument("run", callback=_find_run)
optional_run_argument = click.argument("run", required=False, callback=_find_run)
repo_option = click.option(
    "--repo", default=".", type=click.Path(path_type=Path), help="The checkout. Default: here."
)
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Set a brief key. Repeatable."
)


def tell(text: str, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "This needs a terminal. Over SSH use `ssh -t`; in a script use `ralph-cockpit status`."
        )


def open_cockpit(selected: str | None = None) -> None:
    require_terminal()
    from ralph_tui.ui.app import Cockpit

    app = Cockpit(selected)
    app.run()
    sys.exit(app.return_code)


def exit_code_for(outcome: str | None) -> int:
    return {"done": 0, "planned": 0, "claimed": 3, "partial": 3}.get(outcome or "", 1)

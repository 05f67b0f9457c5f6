"""The command that prints the morning report."""

import json
from typing import TYPE_CHECKING

import click

from ralph_tui.cli.terminal import host_option, optional_run_argument, reaches_hosts, tell
from ralph_tui.system.errors import InputError

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder


@click.command()
@optional_run_argument
@host_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--html", "as_html", is_flag=True, help="Print one self-contained page, with plots.")
def report(run: "RunFolder | None", as_json: bool, as_html: bool) -> None:
    """Print what every run did, or one, and what can be trusted. Markdown by default."""
    from ralph_tui.journal.folder import all_run_folders
    from ralph_tui.report import entries, html, markdown

    if as_json and as_html:
        raise InputError("Give --json or --html, not both.")
    found = entries.gather([run] if run else all_run_folders())
    if run is None and reaches_hosts():
        tell("This covers this machine. `report --host HOST` covers another.", err=True)
    if as_json:
        click.echo(json.dumps([entries.as_json(entry) for entry in found], indent=2))
    else:
        tell(html.render(found) if as_html else markdown.render(found))

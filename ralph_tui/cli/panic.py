"""The emergency stop, apart from the other commands so that it waits for none of their imports."""

import click

from ralph_tui.cli.common import is_local, tell
from ralph_tui.fleet.control.panic import Panic
from ralph_tui.fleet.remote import emergency_stop


@click.command()
def panic() -> int:
    """Emergency stop: end every process of every run, then checkpoint."""
    report = Panic().perform() if is_local() else emergency_stop.everywhere()
    tell(f"{report} `ralph-cockpit resume --all` carries on." if report.resumable else str(report))
    for trouble in report.troubles:
        tell(trouble, err=True)
    return 1 if report.left or report.troubles else 0

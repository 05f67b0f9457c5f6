"""Commands that show runs."""

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ralph_tui.cli.opening import open_cockpit, require_terminal
from ralph_tui.cli.terminal import (
    addressed,
    complete_run,
    exit_code_for,
    host_option,
    id_of,
    optional_run_argument,
    own_name,
    reaches_hosts,
    repo_option,
    run_argument,
    seconds_option,
    set_option,
    tell,
)
from ralph_tui.system.errors import CockpitError

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@optional_run_argument
@_json_option
def status(run: "RunFolder | None", as_json: bool) -> None:
    """List the runs, or show one in detail."""
    from ralph_tui.cli import fleet_status, tables
    from ralph_tui.fleet import runs, status

    if run is None:
        fleet_status.show(as_json, local=not reaches_hosts())
    elif as_json:
        click.echo(json.dumps(status.of_state(runs.state(run)) | {"host": own_name()}, indent=2))
    else:
        tell(tables.detail(runs.state(run), addressed(run.id)))


@click.command()
@click.argument("revisions", default="HEAD", metavar="[REV-RANGE]")
@repo_option
@set_option
@_json_option
@click.option("--ui", is_flag=True, help="Open the result in the cockpit.")
@click.pass_context
def replay(
    context: click.Context, revisions: str, repo: Path, pairs: tuple[str, ...], as_json: bool, ui: bool
) -> None:
    """Judge a git history as a run, one commit per iteration. The repository is not changed."""
    from ralph_tui.brief import source
    from ralph_tui.fleet import replaying

    def show_progress(done: int, total: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"\rCommit {done} of {total}" if done < total else "\r\x1b[K", err=True, nl=False)

    if ui:
        require_terminal()
    run = replaying.replay(repo, revisions, source.assignments(pairs), show_progress)
    if ui:
        open_cockpit(run.id)
    context.invoke(status, run=run, as_json=as_json)


@click.command()
@run_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@_json_option
def logs(run: "RunFolder", follow: bool, as_json: bool) -> None:
    """Print a run's story, or with --json its journal."""
    import msgspec

    from ralph_tui.display import narration
    from ralph_tui.fleet import runs
    from ralph_tui.journal import store

    reader = store.Reader(run)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    while True:
        more_to_come = runs.summary(run).is_live and follow
        for event in reader.read():
            if as_json:
                click.echo(json.dumps(msgspec.to_builtins(event)))
            elif line := narration.tell(event):
                click.echo(line.printable(colour))
        if not more_to_come:
            return
        time.sleep(0.1)


@click.command()
@run_argument
@seconds_option("--timeout", help="Give up after this long, such as 90s or 2h.")
def wait(run: "RunFolder", timeout: float | None) -> int:
    """Wait for a run to end. Exits 0 for done or planned, 3 for claimed or partial, otherwise 1."""
    from ralph_tui.fleet import runs

    ended = runs.wait(run, timeout)
    if ended.is_live:
        raise CockpitError(f"{ended.id} is still {ended.state}. It goes on; wait again.")
    tell(f"{ended.outcome}: {ended.reason}")
    return exit_code_for(ended.outcome)


@click.command()
@click.argument("run", required=False, shell_complete=complete_run)
def attach(run: str | None) -> None:
    """Attach to the cockpit kept in tmux, or to a run's pane. Ctrl-q detaches."""
    from ralph_tui.fleet import anywhere, attaching

    require_terminal()
    if run:
        anywhere.attach(id_of(run))
    else:
        attaching.attach_cockpit()


@click.command()
@host_option
def doctor() -> int:
    """Check git, tmux, the agent, the sandbox and the config, and say how to mend each."""
    from ralph_tui.fleet import doctor

    failed = False
    for finding in doctor.examine(with_hosts=reaches_hosts()):
        tell(f"{finding.status:<5} {finding.subject:<8} {finding.detail}")
        failed |= finding.status == "fail"
    return int(failed)

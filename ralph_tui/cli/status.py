"""Commands that show runs. People put `status` in prompts and status lines, so this imports little."""

import json
import os
import sys
import time

import click
import msgspec

from ralph_tui.cli import common, fleet_status, tables
from ralph_tui.cli.common import json_option, print_json, run_argument, tell
from ralph_tui.display import narration
from ralph_tui.fleet import status_json
from ralph_tui.fleet.queries import GetRecord, GetSummary, ReadFinalCheck, ReadJournal
from ralph_tui.journal import store
from ralph_tui.remote import machines
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.polling import wait_until

_POLL_INTERVAL = 0.1


@click.command()
@common.optional_run_argument
@json_option
def status(run: str | None, as_json: bool) -> None:
    """List the runs, or show one in detail."""
    if run is not None:
        show_run(run, as_json)
    elif as_json:
        print_json(list(map(status_json.of_summary, fleet_status.runs(common.is_local()))))
    else:
        fleet_status.show(common.is_local())


def show_run(address: str, as_json: bool) -> None:
    machine, run = machines.locate(address)
    record = machine.do(GetRecord(run))
    record = record._replace(run=machine.addressed(record.run))
    print_json(status_json.of_record(record)) if as_json else tell(tables.detail(record))


@click.command()
@run_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option("--final-check", is_flag=True, help="Print what the final check last said instead.")
@json_option
def logs(run: str, follow: bool, final_check: bool, as_json: bool) -> None:
    """Print what a run did, or with --json its journal."""
    (machine, run), offset = machines.locate(run), 0
    if final_check:
        tell(machine.do(ReadFinalCheck(run)))
        return
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    while True:
        run, is_live = (summary := machine.do(GetSummary(run))).id, summary.is_live
        while page := machine.do(ReadJournal(run, offset)):
            offset += len(page)
            for event in filter(None, map(store.decode, page.splitlines())):
                if as_json:
                    click.echo(json.dumps(msgspec.to_builtins(event)))
                elif line := narration.tell(event):
                    click.echo(line.printable(colour))
        if not (follow and is_live):
            return
        time.sleep(_POLL_INTERVAL)


@click.command()
@run_argument
@common.seconds_option("--timeout", help="Give up after this long, such as 90s or 2h.")
def wait(run: str, timeout: float | None) -> int:
    """Wait for a run to end. Exits 0 for done or planned, 3 for claimed or partial, otherwise 1."""
    machine, run = machines.locate(run)
    request = GetSummary(machine.do(GetSummary(run)).id)
    wait_until(lambda: not machine.do(request).is_live, timeout, slowest=_POLL_INTERVAL)
    if (ended := machine.do(request)).is_live:
        raise CockpitError(f"{ended.id} is still {ended.state}. It goes on; wait again.")
    tell(f"{ended.outcome}: {ended.reason}")
    return common.exit_code_for(ended.outcome)

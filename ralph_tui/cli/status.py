"""Commands that show runs. People put `status` in prompts and status lines, so this imports little."""

import click

from ralph_tui.cli import common, fleet_status, layout, run_status
from ralph_tui.cli.common import json_option, print_json, run_argument, tell
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views import status_json
from ralph_tui.fleet.views.outputs import ExplainFailures
from ralph_tui.fleet.views.queries import GetRecord, GetSummary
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
    run, record = record.run.id, record._replace(run=machine.addressed(record.run))
    messages: dict[str, str] = {}
    if record.run.current and record.run.current.failing:
        messages = machine.do(ExplainFailures(run))
    if as_json:
        print_json(status_json.of_record(record) | {"failure_messages": messages})
    else:
        tell(run_status.as_text(record, messages, layout.terminal_width()))


@click.command()
@run_argument
@common.seconds_option("--timeout", help="Give up after this long, such as 90s or 2h.")
def wait(run: str, timeout: float | None) -> int:
    """Wait for a run to end. Exits 0 for done or planned, 3 for claimed or partial, otherwise 1."""
    machine, run = machines.locate(run)
    request = GetSummary(machine.do(GetSummary(run)).id)
    machine = common.reconnecting(machine, timeout)
    wait_until(lambda: not machine.do(request).is_live, timeout, slowest=_POLL_INTERVAL)
    if (ended := machine.do(request)).is_live:
        raise CockpitError(f"{machine.address(ended.id)} is still {ended.state}. It goes on; wait again.")
    tell(f"{ended.outcome}: {ended.reason}")
    return common.exit_code_for(ended.outcome)

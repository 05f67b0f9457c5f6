"""What several commands share."""

import functools
import json
import re
from pathlib import Path

import click
from msgspec.structs import replace

from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.requests import Machine, RunRequest
from ralph_tui.fleet.views.queries import ListRuns
from ralph_tui.system import clock
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain


def is_local() -> bool:
    return bool(click.get_current_context().find_root().params["local"])


def machine_named(host: str | None) -> Machine:
    return machines.link_to(host) if host else machines.HERE


def reconnecting(machine: Machine, timeout: float | None = None) -> Machine:
    """Wrap a machine so that it outlasts a lost connection. This is only for commands that just read."""
    if machine.name is None:
        return machine
    from ralph_tui.fleet.remote.reconnecting import Reconnecting

    return Reconnecting(machine.name, functools.partial(tell, err=True), timeout)


def tell(text: str, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def start_from(request: RunRequest[str]) -> None:
    """Carry out a request that starts a new run from an earlier one, and print the new run's address."""
    machine, run = machines.locate(request.run)
    tell(machine.address(machine.do(replace(request, run=run))))


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def exit_code_for(outcome: str | None) -> int:
    return {"done": 0, "planned": 0, "claimed": 3, "partial": 3}.get(outcome or "", 1)


def _complete_run(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    known = {word for run in ListRuns().perform() for word in (run.id, run.name)}
    # A shell would split or expand any other name; that run's id is offered all the same.
    return sorted(word for word in known if word.startswith(begun) and re.fullmatch(r"[\w.-]+", word))


def _seconds(_context: click.Context, option: click.Parameter, written: str) -> float | None:
    if written.replace(".", "", 1).isdecimal():
        return float(written)
    if (seconds := clock.duration(written.strip())) or written.strip().lower() in clock.NO_LIMIT:
        return seconds
    raise InputError(f"{option.opts[0]}: expected a time such as 90s or 1h30m, or none, not {written!r}.")


seconds_option = functools.partial(click.option, default="none", metavar="TIME", callback=_seconds)
run_argument = click.argument("run", shell_complete=_complete_run)
optional_run_argument = click.argument("run", required=False, shell_complete=_complete_run)
host_option = click.option("--host", metavar="HOST", help="On that machine.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
repo_option = click.option("--repo", default=".", type=Path, help="The checkout. Default: here.")
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A brief key. Repeatable."
)

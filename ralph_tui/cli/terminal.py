"""What several commands share."""

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain

if TYPE_CHECKING:
    from ralph_tui.journal.folder import RunFolder


class Elsewhere(Exception):
    """The command is for another machine."""

    def __init__(self, host: str, run: str | None = None) -> None:
        self.host, self.run = host, run


def host_in(wanted: str) -> str | None:
    """A run's own name may have a colon too."""
    if ":" not in wanted or not folders.may_have_hosts():
        return None
    from ralph_tui.config import hosts

    return host if (host := wanted.partition(":")[0]) in hosts.each() else None


def id_of(wanted: str) -> str:
    """For a command that needs this terminal, wherever the run is."""
    from ralph_tui.fleet import runs

    return wanted if host_in(wanted) else runs.find(wanted).id


def own_name() -> str | None:
    """By which the machine that sent this command knows this one."""
    name: str | None = click.get_current_context().find_root().params["known_as"]
    return name


def addressed(run_id: str) -> str:
    """As the caller must write it."""
    return f"{name}:{run_id}" if (name := own_name()) else run_id


def reaches_hosts() -> bool:
    return not click.get_current_context().find_root().params["local"] and folders.may_have_hosts()


def _find_run(context: click.Context, _parameter: click.Parameter, wanted: str | None) -> "RunFolder | None":
    from ralph_tui.fleet import runs

    if wanted is None or context.resilient_parsing:
        return None
    if not context.find_root().params["local"] and (host := host_in(wanted)):
        raise Elsewhere(host, wanted)
    return runs.find(wanted)


def _go_to_host(context: click.Context, _parameter: click.Parameter, host: str | None) -> None:
    if host and not (context.resilient_parsing or context.find_root().params["local"]):
        raise Elsewhere(host)


def complete_run(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    from ralph_tui.fleet import runs

    known = {word for run in runs.summaries() for word in (run.id, run.name)}
    # A shell would split or expand any other name; that run's id is offered all the same.
    return sorted(word for word in known if word.startswith(begun) and re.fullmatch(r"[\w.-]+", word))


def _seconds(_context: click.Context, option: click.Parameter, written: str) -> float | None:
    from ralph_tui.brief import values

    try:
        return float(written) if written.replace(".", "", 1).isdecimal() else values.seconds(written)
    except ValueError as error:
        raise InputError(f"{option.opts[0]}: {error}.") from None


seconds_option = functools.partial(click.option, default="none", metavar="TIME", callback=_seconds)
run_argument = click.argument("run", callback=_find_run, shell_complete=complete_run)
optional_run_argument = click.argument("run", required=False, callback=_find_run, shell_complete=complete_run)
host_option = click.option(
    "--host", metavar="HOST", expose_value=False, is_eager=True, callback=_go_to_host, help="On that machine."
)
repo_option = click.option(
    "--repo", default=".", type=click.Path(path_type=Path), help="The checkout. Default: here."
)
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Set a brief key. Repeatable."
)


def tell(text: str, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def exit_code_for(outcome: str | None) -> int:
    return {"done": 0, "planned": 0, "claimed": 3, "partial": 3}.get(outcome or "", 1)

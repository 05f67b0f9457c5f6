"""Finding the machine that a request is for, and what was last known of the runs of the others.

`status` imports this, so what only other machines need is imported when one is configured.
"""

import atexit
import shlex
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ralph_tui.fleet.listing import NoSuchRunError
from ralph_tui.fleet.requests import Machine, Request, Result, RunRequest
from ralph_tui.fleet.views.queries import ListRuns
from ralph_tui.journal.records import WORKING
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import listing

if TYPE_CHECKING:
    from ralph_tui.brief.hosts import Host
    from ralph_tui.fleet.remote.client import Link


class _ThisMachine(Machine):
    def do(self, request: Request[Result]) -> Result:
        try:
            return super().do(request)
        except NoSuchRunError as error:
            raise NoSuchRunError(error.wanted, _hint_at_hosts(error.wanted)) from None


HERE: Machine = _ThisMachine()
_links: "dict[Host, Link]" = {}
_lock = threading.Lock()


def configured() -> "dict[str, Host | InputError]":
    if not folders.config_file().exists():
        return {}
    from ralph_tui.brief import hosts

    return hosts.each()


def link_to(name: str) -> "Link":
    """Return the open link to that host, or a new one."""
    from ralph_tui.fleet.remote.client import Link

    if name not in (known := configured()):
        named = f"It has {listing(list(known), 9)}." if known else "Add it under hosts."
        raise InputError(f"{folders.config_file()} names no host {name}. {named}")
    if isinstance(host := known[name], InputError):
        raise host
    with _lock:
        if host not in _links or _links[host].broken:
            _links[host] = Link(host)
        return _links[host]


def locate(address: str) -> tuple[Machine, str]:
    """Return the machine of HOST:RUN or RUN, and the run's name there.

    A run's own name may have a colon too.
    """
    host, colon, run = address.partition(":")
    return (link_to(host), run) if colon and host in configured() else (HERE, address)


def do(request: RunRequest[Result]) -> Result:
    machine, run = locate(request.run)
    return machine.do(replace(request, run=run))


def carry_out(request: RunRequest[Result]) -> str:
    """Carry out a request as `do` does, and return the result in words."""
    return request.describe(do(request))


def do_on_hosts(request: Request[Result]) -> dict[str, Result | CockpitError]:
    """Carry out a request on all other machines at once. Return each one's result or error, by its name."""

    def attempt(name: str) -> Result | CockpitError:
        try:
            return link_to(name).do(request)
        except CockpitError as error:
            return error

    if not (names := list(configured())):
        return {}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(max_workers=len(names)) as pool:
        return dict(zip(names, pool.map(attempt, names), strict=True))


def runs_of_hosts() -> tuple[list[Summary], list[str]]:
    """Return the runs of the other machines, and the errors for which some are only the last known."""
    runs, troubles = list[Summary](), list[str]()
    try:
        answers = do_on_hosts(ListRuns())
    except InputError as error:
        return [], [f"No other machine was asked. {error}"]
    for name, found in answers.items():
        if isinstance(found, CockpitError):
            runs += as_seen_here(name, last_known(name), str(found))
            troubles.append(str(found))
        else:
            remember(name, as_of(time.time(), found))
            runs += as_seen_here(name, found)
    return runs, troubles


def as_seen_here(
    name: str, runs: Iterable[Summary], trouble: str | None = None, skew: float = 0
) -> list[Summary]:
    """Return a host's runs with their addresses and times as seen from this machine.

    `skew` is how far the host's clock is behind ours.
    """
    return [
        replace(run, id=f"{name}:{run.id}", host=name, unreachable=trouble, worked_at=run.worked_at + skew)
        for run in runs
    ]


def as_of(moment: float, runs: Iterable[Summary]) -> list[Summary]:
    """Return the runs with their working time counted up to `moment`.

    It stays there while they are offline.
    """
    return [
        replace(run, worked=run.worked + moment - run.worked_at, worked_at=moment)
        if run.state in WORKING and moment > run.worked_at
        else run
        for run in runs
    ]


def remember(name: str, runs: list[Summary]) -> None:
    with suppress(OSError):
        folders.make_state_folder()
        _cache_file(name).parent.mkdir(exist_ok=True)
        write_atomically(_cache_file(name), msgspec.json.encode([run for run in runs if not run.session]))


def last_known(name: str) -> list[Summary]:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(_cache_file(name).read_bytes(), type=list[Summary])
    return []


@atexit.register
def close_all() -> None:
    for link in list(_links.values()):
        link.close()


def _hint_at_hosts(wanted: str) -> str:
    """Return a hint on how to name a run of another machine.

    The hint goes by the last known runs: a mistyped name should not have to wait for the network.
    """
    try:
        names = list(configured())
    except InputError:
        return ""
    if not names:
        return ""
    if ":" in wanted:
        return f"config.yaml names {listing(names, 9)}."
    if wanted in names:
        return f"{wanted} is a host. For one of its runs, write {wanted}:RUN."
    for name in names:
        if any(run.name == wanted or run.id.startswith(wanted) for run in last_known(name)):
            return f"For the one on {name}, write {shlex.quote(f'{name}:{wanted}')}."
    return f"For a run on another machine, write HOST:RUN, such as {shlex.quote(f'{names[0]}:{wanted}')}."


def _cache_file(name: str) -> Path:
    return folders.state_folder() / "hosts" / f"{name}.json"

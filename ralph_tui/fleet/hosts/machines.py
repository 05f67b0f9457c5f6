"""The configured machines: their links, and what was last known of their runs."""

import atexit
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from ralph_tui.config import hosts
from ralph_tui.fleet.hosts.link import Link
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import listing

Result = TypeVar("Result")
PATIENCE = 10
_links: dict[hosts.Host, Link] = {}
_lock = threading.Lock()


def link_to(name: str) -> Link:
    """The open one, or a new one."""
    known = hosts.each()
    if name not in known:
        named = f"It has {listing(list(known), 9)}." if known else "Add it under hosts."
        raise InputError(f"{folders.config_file()} names no host {name}. {named}")
    if isinstance(host := known[name], InputError):
        raise host
    with _lock:
        if host not in _links or _links[host].broken:
            _links[host] = Link(host)
        return _links[host]


def on_each(operation: Callable[[Link], Result]) -> dict[str, Result | CockpitError]:
    """All at once."""

    def attempt(name: str) -> Result | CockpitError:
        try:
            return operation(link_to(name))
        except CockpitError as error:
            return error

    names = list(hosts.each())
    with ThreadPoolExecutor(max_workers=len(names) or 1) as pool:
        return dict(zip(names, pool.map(attempt, names), strict=True))


def summaries() -> tuple[list[Summary], list[str]]:
    """Of all machines; and why some are only the last known."""
    runs, troubles = [], []
    for name, found in on_each(lambda link: link.ask("summaries", list[Summary], timeout=PATIENCE)).items():
        if isinstance(found, CockpitError):
            runs += as_seen_here(name, last_known(name), str(found))
            troubles.append(str(found))
        else:
            remember(name, found)
            runs += as_seen_here(name, found)
    return runs, troubles


def as_seen_here(
    name: str, runs: Iterable[Summary], trouble: str | None = None, skew: float = 0
) -> list[Summary]:
    """`skew` is how far its clock is behind ours."""
    return [
        replace(run, id=f"{name}:{run.id}", host=name, unreachable=trouble, worked_at=run.worked_at + skew)
        for run in runs
    ]


def remember(name: str, runs: list[Summary]) -> None:
    with suppress(OSError):
        folders.make_state_folder()
        _memory(name).parent.mkdir(exist_ok=True)
        write_atomically(_memory(name), msgspec.json.encode(runs))


def last_known(name: str) -> list[Summary]:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(_memory(name).read_bytes(), type=list[Summary])
    return []


@atexit.register
def close_all() -> None:
    for link in list(_links.values()):
        link.close()


def _memory(name: str) -> Path:
    return folders.state_folder() / "hosts" / f"{name}.json"

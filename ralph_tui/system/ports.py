"""Giving each folder in which a project runs ten TCP ports that no other has."""

import os
import socket
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from ralph_tui.system import folders
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.locks import BusyError, locked

_BLOCK_SIZE = 10
# Below the ports that Linux and macOS hand to outgoing connections.
_FIRST_PORTS = range(20_000, 32_000, _BLOCK_SIZE)
_held: dict[Path, tuple[int, ExitStack]] = {}


def first_for(folder: Path) -> int:
    """Return the first of the folder's ports. They stay reserved until `release`, or this process's end."""
    if folder not in _held:
        _held[folder] = _reserve(folder)
    return _held[folder][0]


def release(folder: Path) -> None:
    if folder in _held:
        _held.pop(folder)[1].close()


def listened_on(pids: Iterable[int]) -> set[int]:
    """Return the TCP ports on which these processes listen."""
    import psutil

    found = set()
    for pid in pids:
        with suppress(psutil.Error):
            connections = psutil.Process(pid).net_connections("tcp")
            found |= {each.laddr.port for each in connections if each.status == psutil.CONN_LISTEN}
    return found


def is_fixed(port: int, folder: Path) -> bool:
    """Tell whether a port is neither one of the folder's own, nor one that the system may have picked."""
    return port < _FIRST_PORTS.stop and not 0 <= port - first_for(folder) < _BLOCK_SIZE


def _reserve(folder: Path) -> tuple[int, ExitStack]:
    # The search begins at a place that the folder decides, so a resumed run gets the same ports if it can.
    start = int(digest(os.fsencode(folder), 8), 16) % len(_FIRST_PORTS)
    locks = folders.make_private_folder(folders.machine_folder())
    for first in (*_FIRST_PORTS[start:], *_FIRST_PORTS[:start]):
        with suppress(BusyError), ExitStack() as holding:
            holding.enter_context(locked(locks / f"ports-{first}", timeout=0))
            if all(map(_is_free, range(first, first + _BLOCK_SIZE))):
                return first, holding.pop_all()
    raise CockpitError("No ten ports in a row are free between 20000 and 32000. Stop some servers.")


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True

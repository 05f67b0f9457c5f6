"""The other machines that config.yaml names."""

import re
from typing import NamedTuple

from ralph_tui.brief import document, keys, values
from ralph_tui.brief.values import Raw
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError


class Host(NamedTuple):
    name: str
    ssh: str | None = None
    prefix: tuple[str, ...] = ()
    """What stands before a command that is to run there, if there is no SSH destination."""
    command: tuple[str, ...] = ()
    """How ralph-cockpit is called there, if it is not on the PATH."""


def configured() -> dict[str, Host]:
    found = each()
    if mistake := next((host for host in found.values() if isinstance(host, InputError)), None):
        raise mistake
    return {name: host for name, host in found.items() if isinstance(host, Host)}


def each() -> dict[str, Host | InputError]:
    """Return each host, or what is wrong with it.

    One mistake must not keep the emergency stop from the other hosts.
    """
    path = folders.config_file()
    section = document.children(document.read_yaml(path), str(path)).get("hosts")
    found: dict[str, Host | InputError] = {}
    for name, entry in document.entries(section and section[0], str(path), keep_spelling=True).items():
        try:
            found[name] = _host(name, entry.raw, entry.where)
        except (ValueError, InputError) as error:
            cause = str(error).removeprefix(f"{entry.where}: ").rstrip(".")
            found[name] = InputError(f"{entry.where}: hosts: {name}: {cause}.")
    return found


def _host(name: str, raw: Raw, where: str) -> Host:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("a name has only letters, digits, dots and dashes")
    given = raw if isinstance(raw, dict) else {"prefix" if isinstance(raw, list) else "ssh": raw}
    for key in given:
        keys.require_known(key, Host._fields[1:], where)
    ssh = values.text(given["ssh"]) if "ssh" in given else None
    if ssh and (ssh.isdecimal() or not re.fullmatch(r"[^\s-]\S*", ssh)):
        raise ValueError("expected a destination such as me@host; write a command as a list, in brackets")
    prefix, command = (values.arguments(given.get(key, [])) for key in ("prefix", "command"))
    if bool(ssh) == bool(prefix):
        raise ValueError("give either an SSH destination or a command prefix")
    return Host(name, ssh, prefix, command)

"""The command line that reaches ralph-cockpit on another machine."""

import functools
import re
import shlex
import subprocess

from ralph_tui.brief.hosts import Host
from ralph_tui.system import folders
from ralph_tui.system.digest import digest

# A login over SSH that runs a command often lacks the folders that pipx, uv and Homebrew install into.
_MORE_PATH = ":".join(["$HOME/.local/bin", *folders.HOMEBREW])
_ON_THE_PATH = ("sh", "-c", f'PATH="$PATH:{_MORE_PATH}" exec ralph-cockpit "$@"', "sh")
_UNATTENDED = ("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "RemoteCommand=none")
# ssh adds 17 characters to the name while it makes the socket.
_LONGEST_CONTROL_PATH = 85


def command_line(host: Host, *words: str, terminal: bool = False) -> list[str]:
    """`words` are our own constants, or a run's id. All that a user wrote goes through `serve`."""
    if host.ssh is None:
        return [*host.prefix, *(host.command or ["ralph-cockpit"]), *words]
    options = [f"-o{option}" for option in (*_UNATTENDED, *_sharing(host.ssh))]
    # The remote shell starts in the home folder.
    remote = shlex.join(re.sub("^~/", "./", word) for word in (*(host.command or _ON_THE_PATH), *words))
    return ["ssh", *options, "-t" if terminal else "-T", "--", host.ssh, remote]


@functools.cache
def _sharing(destination: str) -> tuple[str, ...]:
    """Options to share one connection. If the user has set that up, theirs is used: it may be logged in."""
    query = ["ssh", "-G", "--", destination]
    settings = subprocess.run(query, capture_output=True, stdin=subprocess.DEVNULL).stdout
    if b"\ncontrolpath " in settings:
        return ()
    name = f"ssh-{digest(destination.encode(), 8)}"
    path = folders.socket_path(name, _LONGEST_CONTROL_PATH)
    folders.make_socket_folder(path)
    return "ControlMaster=auto", f'ControlPath="{str(path).replace("%", "%%")}"', "ControlPersist=60"

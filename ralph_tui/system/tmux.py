"""Our own tmux server: one session per run, and one for the kept cockpit."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ralph_tui.system import folders, handover
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line

if TYPE_CHECKING:
    import libtmux

_CONFIG = Path(__file__).with_name("tmux.conf")
_LONGEST_SOCKET_PATH = 100
_ENDED_PANES_KEPT = 50
# All that the server is told of the shell that starts it: enough for the emergency stop.
_HARMLESS = (
    "PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "PYTHONPATH", "LD_LIBRARY_PATH",
    "XDG_STATE_HOME", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "KUBECONFIG", folders.HOME_VARIABLE,
)  # fmt: skip


def require() -> None:
    if shutil.which("tmux") is None:
        raise CockpitError("tmux is not installed. Install tmux 3.2 or later, or start with --foreground.")


def socket_path() -> Path:
    return folders.socket_path("tmux.sock", _LONGEST_SOCKET_PATH)


def spawn(session: str, command: list[str], keep_when_ended: bool = True) -> None:
    """Run a command in a new session, with the caller's environment."""
    remove(session)
    _start_server()
    _remove_oldest_ended()
    with tempfile.TemporaryDirectory(dir=folders.state_folder(), prefix="handover-") as folder:
        pipe = Path(folder) / "environment"
        os.mkfifo(pipe, 0o600)
        settings = [f"-e{name}={value}" for name, value in _server_environment().items()]
        pane_command = [*handover.python_module(handover.__name__), str(pipe), *command]
        _run("new-session", "-d", "-s", session, "-x", "120", "-y", "36", "-c", "/", *settings, *pane_command)
        if not handover.give(pipe, _pane_environment(), gone=lambda: not is_running(session)):
            raise CockpitError(f"The tmux pane did not start: {last_words(session)}")
    if not keep_when_ended:
        _run("set-option", "-w", "-t", f"={session}:", "remain-on-exit", "off")


def exists(session: str) -> bool:
    return bool(_ask("list-panes", "-t", f"={session}:"))


def is_running(session: str) -> bool:
    return "0" in _ask("list-panes", "-t", f"={session}:", "-F", "#{pane_dead}")


def last_words(session: str) -> str:
    lines = _ask("capture-pane", "-p", "-J", "-S", "-", "-t", f"={session}:")
    return (
        last_line(
            "\n".join(line for line in lines if not line.startswith(("Pane is dead", "This run has ended")))
        )
        or "no output"
    )


def remove(session: str) -> None:
    _ask("kill-session", "-t", f"={session}")


def set_need(socket: str, pane: str, need: str) -> None:
    """Show in every status line what this pane's run needs. Not through libtmux: a runner stays small."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["tmux", "-S", socket, "set-option", "-t", pane, "@need", need]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5)


def is_inside() -> bool:
    """Whether the caller runs in a pane of our server."""
    return os.environ.get("TMUX", "").rsplit(",", 2)[0] == str(socket_path())


def attach(session: str) -> None:
    """Show a session on this terminal; from outside our server, until the user detaches."""
    if is_inside():
        _run("switch-client", "-t", f"={session}")
        return
    true_colour = ["-T", "RGB"] if os.environ.get("COLORTERM") in ("truecolor", "24bit") else []
    client = ["tmux", "-u", *true_colour, "-S", str(socket_path()), "attach-session", "-t", f"={session}"]
    # tmux refuses to nest while TMUX is set, though here it names the user's server.
    environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
    ended = subprocess.run(client, env=environment, stderr=subprocess.PIPE, text=True)
    if ended.returncode and ended.stderr:
        raise CockpitError(f"tmux could not attach: {last_line(ended.stderr)}")


def _start_server() -> None:
    require()
    folders.make_socket_folder(socket_path())
    # Not through libtmux, which would leave this shell's secrets in the server for its whole life.
    command = ["tmux", "-u", "-S", str(socket_path()), "-f", str(_CONFIG), "start-server"]
    subprocess.run(command, env=_server_environment(), cwd="/", stdin=subprocess.DEVNULL, capture_output=True)


def _server_environment() -> dict[str, str]:
    harmless = {name: value for name, value in _pane_environment().items() if name in _HARMLESS}
    return harmless | {"RALPH_COCKPIT_PYTHON": sys.executable}


def _pane_environment() -> dict[str, str]:
    environment = dict(os.environ)
    if environment.get(folders.HOME_VARIABLE):
        # It may be relative, and the pane starts elsewhere.
        environment[folders.HOME_VARIABLE] = str(folders.state_folder())
    return environment


def _remove_oldest_ended() -> None:
    unwatched_and_ended = "#{&&:#{pane_dead},#{==:#{session_attached},0}}"
    ended = _ask("list-panes", "-a", "-f", unwatched_and_ended, "-F", "#{session_created} #{session_name}")
    for line in sorted(ended)[:-_ENDED_PANES_KEPT]:
        remove(line.split()[1])


def _server() -> "libtmux.Server":
    require()
    # Slow to import; and it then reads sys.stdout.encoding, which the cockpit's stand-in for stdout lacks.
    with redirect_stdout(sys.__stdout__):
        import libtmux
    return libtmux.Server(socket_path=socket_path(), config_file=str(_CONFIG))


def _ask(*arguments: str) -> list[str]:
    """tmux's answer; empty when there is no such server or session."""
    return _server().cmd(*arguments).stdout


def _run(*arguments: str) -> None:
    result = _server().cmd(*arguments)
    if result.returncode:
        raise CockpitError(f"tmux failed: {' '.join(result.stderr)}. ralph-cockpit needs tmux 3.2 or later.")

"""Our own tmux server: one session per run, and one for the kept cockpit."""

import importlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ralph_tui.system import folders, pane_environment
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.platforms.interface import MARK_VARIABLE
from ralph_tui.system.text import last_line

if TYPE_CHECKING:
    import libtmux

_CONFIG = Path(__file__).with_name("tmux.conf")
_SEPARATOR_VARIABLE = "LIBTMUX_TMUX_FORMAT_SEPARATOR"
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
    start_server()
    _remove_oldest_ended()
    with tempfile.TemporaryDirectory(dir=folders.state_folder(), prefix="handover-") as folder:
        pipe = Path(folder) / "environment"
        os.mkfifo(pipe, 0o600)
        settings = [f"-e{name}={value}" for name, value in _server_environment().items()]
        pane_command = pane_environment.receiving(pipe, command)
        # Not `new_session`, which would give the command to a shell.
        options = ["-d", "-s", session, "-x", "120", "-y", "36", "-c", "/", *settings]
        if errors := " ".join(_server().cmd("new-session", *options, *pane_command).stderr):
            cause = server_of_another_version() or "ralph-cockpit needs tmux 3.2 or later."
            raise CockpitError(f"tmux failed: {errors}. {cause}")
        if not pane_environment.give(pipe, _callers_environment(), gone=lambda: not is_running(session)):
            raise CockpitError(f"The tmux pane did not start: {last_words(session)}")
    if not keep_when_ended:
        for pane in _panes(session):
            pane.window.set_option("remain-on-exit", "off")


def exists(session: str) -> bool:
    return _server().has_session(session)


def is_running(session: str) -> bool:
    return any(pane.pane_dead == "0" for pane in _panes(session))


def last_words(session: str) -> str:
    lines = [line for pane in _panes(session) for line in pane.capture_pane("-", join_wrapped=True)]
    own = [line for line in lines if not line.startswith(("Pane is dead", "This run has ended"))]
    return last_line("\n".join(own)) or "no output"


def remove(session: str) -> None:
    # Not `Session.kill`, which raises if another command has just removed it.
    _server().cmd("kill-session", target=f"={session}")


def set_need(socket: str, pane: str, need: str) -> None:
    """Show in every status line what this pane's run needs. This avoids libtmux, so a runner stays small."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["tmux", "-S", socket, "set-option", "-t", pane, "@need", need]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5)


def succeeds_in_server(shell_command: str) -> bool | None:
    """Tell whether a command succeeds with the server's rights, which all runs inherit.

    Returns None if there is no server.
    """
    answers = ("display-message -p yes", "display-message -p no")
    command = ["tmux", "-S", str(socket_path()), "if-shell", shell_command, *answers]
    with suppress(OSError):
        asked = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
        return {"yes": True, "no": False}.get(asked.stdout.strip())
    return None


def copy_through_surrounding_tmux(text: str) -> None:
    """Set the clipboard through the tmux that the caller runs in, if any.

    By default tmux blocks a program's request to set the clipboard, but sets it from its own buffer.
    """
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                ["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=5
            )


def is_inside() -> bool:
    """Tell whether the caller runs in a pane of our server."""
    return os.environ.get("TMUX", "").rsplit(",", 2)[0] == str(socket_path())


def attach(session: str) -> None:
    """Show a session on this terminal; from outside our server, until the user detaches."""
    if is_inside():
        _server().switch_client(f"={session}")
        return
    true_colour = ["-T", "RGB"] if os.environ.get("COLORTERM") in ("truecolor", "24bit") else []
    client = ["tmux", "-u", *true_colour, "-S", str(socket_path()), "attach-session", "-t", f"={session}"]
    # tmux refuses to nest while TMUX is set, though here it names the user's server.
    environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
    ended = subprocess.run(client, env=environment, stderr=subprocess.PIPE, text=True)
    if ended.returncode and ended.stderr:
        cause = server_of_another_version() or ""
        raise CockpitError(f"tmux could not attach: {last_line(ended.stderr)}. {cause}".strip())


def server_of_another_version() -> str | None:
    """Return the cause and the remedy, if our server was started by another tmux than the one on PATH."""

    def ask(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["tmux", *words], stdin=subprocess.DEVNULL, capture_output=True, text=True)

    client = ask("-V").stdout.strip().removeprefix("tmux ")
    asked = ask("-S", str(socket_path()), "display-message", "-p", "#{version}")
    cannot_talk = "version mismatch" in asked.stderr or "exited unexpectedly" in asked.stderr
    if (server := asked.stdout.strip()) in ("", client) and not cannot_talk:
        return None
    end = "end that server" if cannot_talk else f"run `tmux -S {shlex.quote(str(socket_path()))} kill-server`"
    return (
        f"The runs' tmux server has {f'version {server}' if server else 'another version'}, "
        f"and your tmux has {client}. Stop the runs, {end}, and resume them."
    )


def start_server() -> None:
    require()
    folders.make_socket_folder(socket_path())
    # Not through libtmux, which would leave this shell's secrets in the server for its whole life.
    command = ["tmux", "-u", "-S", str(socket_path()), "-f", str(_CONFIG), "start-server"]
    subprocess.run(command, env=_server_environment(), cwd="/", stdin=subprocess.DEVNULL, capture_output=True)


def _server_environment() -> dict[str, str]:
    harmless = {name: value for name, value in _callers_environment().items() if name in _HARMLESS}
    return harmless | {"RALPH_COCKPIT_PYTHON": sys.executable}


def _callers_environment() -> dict[str, str]:
    # With the mark of a plan, its tasks' keepers would pass for the plan's own processes.
    environment = {name: value for name, value in os.environ.items() if name != MARK_VARIABLE}
    if environment.get(folders.HOME_VARIABLE):
        # It may be relative, and the pane starts elsewhere.
        environment[folders.HOME_VARIABLE] = str(folders.state_folder())
    return environment


def _remove_oldest_ended() -> None:
    unwatched_and_ended = "#{&&:#{pane_dead},#{==:#{session_attached},0}}"
    ended = _search(unwatched_and_ended)
    for pane in sorted(ended, key=lambda pane: int(pane.session_created or 0))[:-_ENDED_PANES_KEPT]:
        remove(str(pane.session_name))


def _panes(session: str) -> "list[libtmux.Pane]":
    return _search(f"#{{==:#{{session_name}},{session}}}")


def _search(condition: str) -> "list[libtmux.Pane]":
    server = _server()
    from libtmux.exc import LibTmuxException

    # tmux calls it an error to list the panes of a server that has no session.
    with suppress(LibTmuxException):
        return server.search_panes(filter=condition)
    return []


def import_libtmux() -> None:
    """Import libtmux. That is slow, so it is done only when it is needed."""
    # Its own separator is not ASCII, which tmux will not print outside a UTF-8 locale.
    os.environ[_SEPARATOR_VARIABLE] = "|~|"
    # It reads sys.stdout.encoding, which the cockpit's stand-in for stdout lacks.
    with redirect_stdout(sys.__stdout__):
        importlib.import_module("libtmux")
    os.environ.pop(_SEPARATOR_VARIABLE, None)


def _server() -> "libtmux.Server":
    require()
    import_libtmux()
    from libtmux import Server

    return Server(socket_path=socket_path(), config_file=str(_CONFIG))

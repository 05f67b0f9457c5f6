"""What needs the user's terminal, wherever the run is: its pane, a shell, and the editor."""

import os
import pty
import re
import subprocess
import tempfile
import termios
import tty
from pathlib import Path

from ralph_tui.brief.hosts import Host
from ralph_tui.fleet.control.attach import attach_run
from ralph_tui.fleet.control.edit import ApplyText, GetDraft
from ralph_tui.fleet.remote import client, machines
from ralph_tui.fleet.views.queries import GetSummary
from ralph_tui.journal.records import WORKING
from ralph_tui.system import editor
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import decode
from ralph_tui.system.interpreter import python_module
from ralph_tui.system.text import plain

_SSH_FAILED = 255
_RESET_TERMINAL = (
    "\x1b[?1049h"  # To the alternate screen, so that the next two leave the main screen and its cursor alone.
    "\x1b[r\x1b[?1049l"  # Scroll the whole screen, and go back to the main one.
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l"  # Report neither the mouse nor the focus.
    "\x1b[?2004l\x1b[?1l\x1b>\x1b[>4m"  # Send pasted text and keys in the plain way.
    "\x1b[m\x1b[?25h"  # Use the usual colours, and show the cursor.
)


def edit(address: str) -> str:
    machine, run = machines.locate(address)
    # By its id, since the name could come to mean another run while the user writes.
    text = machine.do(GetDraft(run := machine.do(GetSummary(run)).id))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / ("brief.yaml" if text.startswith("task:") or "\ntask:" in text else "brief.md")
        file.write_text(text, "utf-8")
        editor.edit(file)
        text = decode(file.read_bytes(), errors="replace")
    try:
        return machines.carry_out(ApplyText(machine.address(run), text))
    except InputError as error:
        raise InputError(f"{error}\nThe old brief stays. Your text is kept: edit it again.") from None


def attach(address: str) -> None:
    machine, run = machines.locate(address)
    run_id = machine.do(GetSummary(run)).id
    if machine.name:
        _attach_remote(machines.link_to(machine.name).host, run_id)
    else:
        attach_run(run_id)


def open_worktree(address: str, in_editor: bool = False, path: str = ".") -> None:
    """Run the user's shell, or their editor on a path, where the run's files are."""
    machine, run_id = machines.locate(address)
    run = machine.do(GetSummary(run_id))
    if machine.name:
        _open_remote_worktree(machines.link_to(machine.name).host, run.id, in_editor)
        return
    if not (run.workdir and (folder := Path(run.workdir)).is_dir()):
        raise CockpitError(
            f"{run.name} has no worktree any more. `restore {run.id} --to undo` brings it back."
        )
    if in_editor:
        editor.edit(folder / path, within=folder)
        return
    at_work = " The agent is at work here too." if run.state in WORKING else ""
    print(plain(f"This is {folder}, of {run.name}.{at_work} Type exit to return."))
    subprocess.run([os.environ.get("SHELL") or "sh"], cwd=folder, env=os.environ | {"PWD": str(folder)})


def _open_remote_worktree(host: Host, run_id: str, in_editor: bool) -> None:
    if not host.ssh:
        raise CockpitError(f"{host.name} is not reached by ssh. Log in there, and use `shell {run_id}`.")
    words = "shell", _safe_id(host, run_id), *(["--editor"] if in_editor else [])
    if _run_on_terminal(host, *words):
        raise CockpitError(f"The worktree of {host.name}:{run_id} could not be opened. Try it from there.")


def _run_on_terminal(host: Host, *words: str) -> int:
    """Run a command of a host on this terminal, and return its exit code.

    A program that is cut off cannot put the terminal back, so that is done here.
    """
    status = subprocess.run(client.ssh_command(host, *words, terminal=True)).returncode
    if status:
        os.write(1, _RESET_TERMINAL.encode())
    if host.ssh and status == _SSH_FAILED:
        raise CockpitError(f"The connection to {host.name} was lost. Its runs go on, so try again later.")
    return status


def _safe_id(host: Host, run_id: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]+", run_id):
        raise CockpitError(f"{host.name} gave {run_id!r} as a run's id, which it cannot be.")
    return run_id


def _attach_remote(host: Host, run_id: str) -> None:
    name, run_id = host.name, _safe_id(host, run_id)
    if host.ssh:
        status = _run_on_terminal(host, "attach", run_id)
    else:
        # A prefix carries only bytes, so the far end makes the terminal.
        size, settings = os.get_terminal_size(), termios.tcgetattr(0)
        tty.setraw(0)
        try:
            words = "serve", f"--pane={run_id}", "--size", str(size.lines), str(size.columns)
            status = _run_on_terminal(host, *words)
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, settings)
    if status:
        raise CockpitError(f"{name}:{run_id} could not be attached. Use `logs {name}:{run_id}`.")


def relay(run_id: str, size: tuple[int, int]) -> int:
    """Run `attach` on the far machine, in a terminal that is joined to this process's input and output."""
    os.environ["TERM"] = "screen-256color"
    sized = f'stty rows {size[0]} cols {size[1]}; exec "$@"'
    command = ["sh", "-c", sized, "sh", *python_module("ralph_tui"), "attach", run_id]
    return os.waitstatus_to_exitcode(pty.spawn(command))

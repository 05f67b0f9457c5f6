"""Attaching to a run's pane on another machine."""

import os
import pty
import re
import subprocess
import termios
import tty

from ralph_tui.fleet.hosts import machines, reaching
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.handover import python_module


def attach(name: str, run_id: str) -> None:
    host = machines.link_to(name).host
    if not re.fullmatch(r"[a-z0-9-]+", run_id):
        raise CockpitError(f"{name} gave {run_id!r} as a run's id, which it cannot be.")
    if host.ssh:
        status = subprocess.run(reaching.command_line(host, "attach", run_id, terminal=True)).returncode
    else:
        # A prefix carries only bytes, so the far end makes the terminal.
        size, settings = os.get_terminal_size(), termios.tcgetattr(0)
        tty.setraw(0)
        try:
            words = "serve", f"--pane={run_id}", "--size", str(size.lines), str(size.columns)
            status = subprocess.run(reaching.command_line(host, *words)).returncode
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, settings)
    if status:
        raise CockpitError(f"{name}:{run_id} could not be attached. `logs {name}:{run_id}` tells its story.")


def relay(run_id: str, size: tuple[int, int]) -> int:
    """The far end: `attach` in a terminal that is joined to this process's input and output."""
    os.environ["TERM"] = "screen-256color"
    sized = f'stty rows {size[0]} cols {size[1]}; exec "$@"'
    return os.waitstatus_to_exitcode(
        pty.spawn(["sh", "-c", sized, "sh", *python_module("ralph_tui"), "attach", run_id])
    )

"""Holding off idle sleep.

The keeper starts the program that holds it off, so that is never among the run's processes. The runner says
when, through a pipe: one line to begin, and one to end. The holder reads that second line itself, so it also
goes when the runner dies.
"""

import os
import select
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress

from ralph_tui.system import platforms
from ralph_tui.system.text import last_line

_BEGIN, _END = b"begin\n", b"\n"
_HELD = b"held\n"
_UNTIL_THE_NEXT_LINE = ("/bin/sh", "-c", "echo held; read -r line")
_TRIAL_TIMEOUT = 10


class Switch:
    """The runner's end of the pipe."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._is_on = descriptor, False
        os.set_blocking(descriptor, False)

    def turn(self, on: bool) -> None:
        if on != self._is_on:
            self._is_on = on
            with suppress(OSError):
                os.write(self._descriptor, _BEGIN if on else _END)


def serve() -> int:
    """Hold off sleep on request, from a thread. Returns the descriptor for a `Switch`."""
    requests, switch = os.pipe()
    threading.Thread(target=_follow, args=(requests,), daemon=True).start()
    return switch


def obstacle(holder: Sequence[str]) -> str | None:
    """Return why this program for holding off sleep does not work, or None if it does."""
    command = [*holder, *_UNTIL_THE_NEXT_LINE]
    try:
        trial = subprocess.run(
            command, input=_END, capture_output=True, timeout=_TRIAL_TIMEOUT, start_new_session=True
        )
    except OSError:
        return f"{holder[0]} is not installed"
    except subprocess.TimeoutExpired:
        return f"{holder[0]} does not answer"
    said = last_line(trial.stderr.decode(errors="replace")).rstrip(".") or "no output"
    return None if _HELD in trial.stdout else f"{holder[0]} refuses ({said})"


def _follow(requests: int) -> None:
    # Unbuffered, or it would read the line that is meant for the holder.
    with os.fdopen(requests, "rb", buffering=0) as lines:
        for line in lines:
            if line == _BEGIN:
                any(_hold(holder, requests) for holder in platforms.current.sleep_holders)


def _hold(holder: Sequence[str], requests: int) -> bool:
    """Hold off sleep with this holder until the runner lets go. Returns False if it never held."""
    if select.select([requests], [], [], 0)[0]:
        return False  # It is not wanted any more, or the runner is gone.
    with suppress(OSError):
        done = subprocess.run(
            [*holder, *_UNTIL_THE_NEXT_LINE],
            stdin=requests,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,  # No terminal on which to ask for a password.
        )
        # The output tells, since the keeper's own wait may have taken the exit code.
        return _HELD in done.stdout
    return False

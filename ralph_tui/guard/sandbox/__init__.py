"""Confining a program with the operating system. One set of rules is read by three kinds of sandbox."""

import subprocess
from functools import cache
from pathlib import Path

from ralph_tui.guard.sandbox.bubblewrap import Bubblewrap
from ralph_tui.guard.sandbox.kind import Sandbox, UnavailableError
from ralph_tui.guard.sandbox.landlock import Landlock
from ralph_tui.guard.sandbox.rules import Rules
from ralph_tui.guard.sandbox.seatbelt import Seatbelt
from ralph_tui.system import platforms
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line


def best() -> Sandbox:
    """Return the strongest kind that works on this machine. Raises CockpitError, with the remedy."""
    for kind in _kinds():
        if obstacle_to(kind) is None:
            return kind()
    raise CockpitError(
        f"No sandbox works on this machine. {obstacles()} "
        "Or set `sandbox: false`, and the agent can change and read all that you can."
    )


def is_available() -> bool:
    return any(obstacle_to(kind) is None for kind in _kinds())


def obstacles() -> str:
    """Say why each kind that is stronger than the best one does not work, with the remedy."""
    found = []
    for kind in _kinds():
        if (obstacle := obstacle_to(kind)) is None:
            break
        found.append(obstacle)
    return " ".join(found)


def _kinds() -> list[type[Sandbox]]:
    return [Seatbelt] if platforms.current.is_mac else [Bubblewrap, Landlock]


@cache
def obstacle_to(kind: type[Sandbox]) -> str | None:
    """Return why this kind of sandbox does not work here, or None.

    It is tried on a program that does nothing, under a rule of each sort.
    """
    try:
        sandbox = kind()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        trial = sandbox.start(Rules.for_a_trial(), ["/bin/sh", "-c", ":"], cwd=Path("/"), **streams)
    except (UnavailableError, OSError) as error:
        return str(error)
    said = trial.communicate()[1].decode(errors="replace")
    return sandbox.explain(last_line(said)) if trial.returncode else None

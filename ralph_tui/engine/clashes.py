"""Keeping the checks of one plan from failing each other, as tests do that share a port or a database.

They run side by side at first. One that fails beside another is run again alone. If it passes then, the
two clash, and from then on all of the plan's checks run one at a time.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ralph_tui.engine.child import Supervisor
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.system import locks

Result = TypeVar("Result")
_POLL = 0.05


def without_a_clash(
    supervisor: Supervisor,
    origin: ev.Created,
    attempt: Callable[[], Result],
    is_sound: Callable[[Result], bool],
) -> Result:
    """Return the result of a check. If it is not sound, no other check of the plan ran beside it."""
    plan = run_folder(origin.parent or origin.id)
    if not ((origin.parent or origin.kind.has_tasks) and plan.path.is_dir()):
        return attempt()
    with _place(supervisor, plan, alone=plan.checks_clash.exists()) as has_had_company:
        result = attempt()
        if is_sound(result) or not has_had_company():
            return result
    with _place(supervisor, plan, alone=True):
        if is_sound(result := attempt()):
            plan.checks_clash.touch()
        return result


@contextmanager
def _place(supervisor: Supervisor, plan: RunFolder, alone: bool) -> Iterator[Callable[[], bool]]:
    """Hold a place among the running checks. The function tells whether another has run meanwhile."""

    def wait_for(descriptor: int, kind: int) -> None:
        while not locks.take(descriptor, kind):
            supervisor.wait(_POLL)

    with _opened(plan.checks_lock) as place:
        # One that waits to be alone holds the door, so that no stream of others can keep it waiting.
        with _opened(plan.checks_door) as door:
            wait_for(door, fcntl.LOCK_EX)
            is_first = locks.take(place, fcntl.LOCK_EX) or alone
            wait_for(place, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            os.write(place, b".")
            begun = os.fstat(place).st_size
        yield lambda: not is_first or os.fstat(place).st_size > begun


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    with path.open("ab") as file:
        yield file.fileno()

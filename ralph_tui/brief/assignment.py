"""What a plan gives to the run of one of its tasks, besides the task's own text."""

import re
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.journal.records import CheckResult


class Assignment(Struct, frozen=True, kw_only=True):
    name: str
    id: str
    background: str
    """The task of the plan's own brief."""
    file: str
    """The task list."""
    tag: str | None = None
    """Which of the lists in a Taskmaster file the task is from."""
    is_listed: bool = True
    """False for a follow-up that the plan added itself, and that the task list does not have."""
    listed_as: str = ""
    """The task's text in the list, when the run was last told it."""
    context: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    tip_check: CheckResult | None = None
    """The check's result on the plan's commit that this run builds on. Only new failures count against it."""
    may_reuse_tip_check: bool = False
    """Whether that result may stand for the run's first check: it is whole, and the check writes no file."""
    mends_a_merge: bool = False
    """Whether that commit is as a merge has left it, so that its setup may fail at first."""
    planner: str | None = None
    """The run that wrote the plan, if the user did not."""
    tests: tuple[str, ...] = ()
    """The approved tests that have arrived with this task, and are to land in its commit."""
    locked: tuple[str, ...] = ()
    """The approved tests of all tasks."""
    unlocked: tuple[str, ...] = ()
    """Those of them that the user has allowed this task to correct."""

    def unlocking(self, dispute: str) -> "Assignment":
        """Unlock the tests that the dispute names, or else the task's own."""
        named = [
            path for path in self.locked if re.search(rf"(?<![\w-]){re.escape(basename(path))}", dispute)
        ]
        return replace(self, unlocked=(*self.unlocked, *(named or self.tests)))

"""What a plan gives to the run of one of its tasks, besides the task's own text."""

from msgspec import Struct

from ralph_tui.journal.records import CheckResult


class Assignment(Struct, frozen=True, kw_only=True):
    name: str
    id: str
    background: str
    """The task of the plan's own brief."""
    file: str
    """The task list."""
    tag: str | None = None
    is_listed: bool = True
    context: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    tip_check: CheckResult | None = None
    """What the plan's check says of the tip that the run has. Only other failures count against it."""

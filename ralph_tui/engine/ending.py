"""How a run ends."""

from typing import NamedTuple

from ralph_tui.journal.parts.lifecycle import Lifecycle
from ralph_tui.journal.records import Command, Outcome


class Ending(NamedTuple):
    outcome: Outcome
    reason: str
    key: str | None = None
    """The limit in the brief that ended it."""


class Abort(Exception):
    """Raised to end the run now, wherever it is. Given only a reason, the outcome is `failed`."""

    def __init__(self, reason: str | Ending) -> None:
        self.ending = Ending("failed", reason) if isinstance(reason, str) else reason
        super().__init__(self.ending.reason)


AT_ONCE: dict[Command | None, Ending] = {
    "kill": Ending("killed", "You killed it."),
    "halt": Ending("halted", "The emergency stop ended it."),
    "unwatch": Ending("stopped", "You stopped watching it. The loop itself goes on."),
}


def at_once(life: Lifecycle) -> Ending | None:
    """Return how the run ends, if it has been asked to end now. Only a plan gives a reason for a kill."""
    if life.asked == "kill" and life.asked_because:
        return Ending("interrupted", life.asked_because)
    return AT_ONCE.get(life.asked)

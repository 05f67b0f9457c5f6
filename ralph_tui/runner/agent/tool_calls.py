"""Noticing an agent that repeats its tool calls, while the iteration runs."""

from ralph_tui.engine.log import RunLog
from ralph_tui.evidence.flags import waste
from ralph_tui.journal.records import Call
from ralph_tui.runner import refusals


class ToolCalls:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._calls: list[Call] = []
        self.cycle: str | None = None

    def finished(self, call: Call) -> None:
        self._calls = [*self._calls[-waste.CALLS_COMPARED :], call]
        if not self.cycle and (cycle := waste.cycle_in(self._calls)):
            self.cycle = cycle
            refusals.raise_now(self._log, "repeating", waste.repeated(cycle, self._log.state.iteration))

"""The flags that an iteration's tool calls raise while it runs."""

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.run.log import RunLog
from ralph_tui.signals import boundaries, flags, waste
from ralph_tui.signals.finding import Finding
from ralph_tui.signals.kinds import nudge


class ToolCalls:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._calls: list[Call] = []
        self._refused = False
        self.cycle: str | None = None

    def finished(self, call: Call) -> None:
        self._calls = [*self._calls[-waste.CALLS_COMPARED :], call]
        if not self.cycle and (cycle := waste.cycle_in(self._calls)):
            self.cycle = cycle
            self._raise("repeating", waste.repeated(cycle, self._log.state.iteration))

    def refused(self, refusal: ev.Refused) -> None:
        state = self._log.state
        finding = boundaries.denied(refusal, state.flags.refusals[refusal.subject], state.iteration)
        self._refused = True
        current = state.flags.active["denied"].severity if "denied" in state.flags.active else None
        # A note that becomes a warning is news, so it is raised afresh.
        if current == "note" and finding.severity == "warn":
            self._log.record(ev.FlagCleared("denied"))
        if (current, finding.severity) != ("warn", "note"):
            self._raise("denied", finding)

    def close(self) -> None:
        if not self._refused and "denied" in self._log.state.flags.active:
            self._log.record(ev.FlagCleared("denied"))

    def _raise(self, kind: str, finding: Finding) -> None:
        log = self._log
        if event := flags.raise_or_update(log.state, kind, finding, log.state.iteration):
            log.record(event)
        if "nudge" in log.brief.responses(kind):
            log.nudges.append(nudge(kind, finding.evidence))

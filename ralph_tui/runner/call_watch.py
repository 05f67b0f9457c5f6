"""The flags that an iteration's tool calls raise while it runs."""

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Call
from ralph_tui.runner.run import Run
from ralph_tui.signals import boundaries, flags, waste
from ralph_tui.signals.finding import Finding
from ralph_tui.signals.kinds import nudge


class CallWatch:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._calls: list[Call] = []
        self._refused = False
        self.cycle: str | None = None

    def finished(self, call: Call) -> None:
        self._calls = [*self._calls[-waste.CALLS_COMPARED :], call]
        if not self.cycle and (cycle := waste.cycle_in(self._calls)):
            self.cycle = cycle
            self._raise("repeating", waste.repeated(cycle, self._run.state.iteration))

    def refused(self, refusal: ev.Refused) -> None:
        state = self._run.state
        finding = boundaries.denied(refusal, state.refusals[refusal.subject], state.iteration)
        self._refused = True
        current = state.flags[state.active["denied"]].severity if "denied" in state.active else None
        # A note that becomes a warning is news, so it is raised afresh.
        if current == "note" and finding.severity == "warn":
            self._run.record(ev.FlagCleared("denied"))
        if (current, finding.severity) != ("warn", "note"):
            self._raise("denied", finding)

    def close(self) -> None:
        if not self._refused and "denied" in self._run.state.active:
            self._run.record(ev.FlagCleared("denied"))

    def _raise(self, kind: str, finding: Finding) -> None:
        run = self._run
        if event := flags.raise_or_update(run.state, kind, finding, run.state.iteration):
            run.record(event)
        if "nudge" in run.brief.responses(kind):
            run.for_the_agent.append(nudge(kind, finding.evidence))

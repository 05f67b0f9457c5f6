"""Which of the brief's agents works: the rung of `escalate`, and the fallback that stands in for it."""

from msgspec import Struct

from ralph_tui.journal import events as ev

_OF_THE_AGENT = {"agent", "model", "agent_command"}


class Recovery(Struct):
    rung: int = 0
    tried: tuple[str, ...] = ()
    """What the earlier rungs did with this task."""
    task: str | None = None
    asked: ev.HandoverAsked | None = None
    fallback: int = 0
    unavailable: dict[int, float] = {}
    """Until when each agent is unavailable, by the number of its fallback."""
    refusals: list[int] = []
    """The turns in a row that met a usage limit or an outage, each as the number of its fallback."""
    outages: int = 0
    """How often the agent itself has met a usage limit or an outage since it last worked."""

    def on_asked(self, event: ev.HandoverAsked) -> None:
        self.asked = event
        if not event.escalates:  # The user may name the brief's own agent, which changes no key.
            self._go_to_rung(0, self.tried)

    def on_escalated(self, event: ev.Escalated) -> None:
        self._go_to_rung(event.rung, (*self.tried, event.tried))
        self.asked = None

    def on_unavailable(self, event: ev.Unavailable) -> None:
        self.unavailable[event.fallback] = event.until
        self.refusals.append(event.fallback)
        self.outages += event.fallback == 0

    def on_resumed(self, event: ev.Resumed) -> None:
        self.refusals = []

    def on_fell_back(self, event: ev.FellBack) -> None:
        self.fallback = event.fallback

    def on_iteration_began(self, event: ev.IterationBegan) -> None:
        self.task, self.asked = event.task, self.asked if self.asked and self.asked.escalates else None

    def on_judged(self, event: ev.Judged) -> None:
        if not event.again:
            self.refusals, self.outages = [], self.outages if self.fallback else 0
            if self.rung and self.task and event.point.tasks and self.task not in event.point.tasks.open:
                self._go_to_rung(0)

    def on_tasks_stranded(self, event: ev.TasksStranded) -> None:
        if self.rung and self.task in event.reasons:
            self._go_to_rung(0)

    def on_next_job(self, event: ev.TaskParked | ev.PhaseEnded | ev.TickEnded) -> None:
        if self.rung and getattr(event, "at_rest", True):
            self._go_to_rung(0)

    def on_brief_changed(self, event: ev.BriefChanged) -> None:
        """Go back to the first rung if the user has chosen an agent, so that the choice holds at once."""
        if _OF_THE_AGENT.intersection(event.keys):
            self._go_to_rung(0, self.tried)

    def _go_to_rung(self, rung: int, tried: tuple[str, ...] = ()) -> None:
        self.rung, self.tried, self.fallback, self.unavailable = rung, tried, 0, {}

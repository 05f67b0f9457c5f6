"""Which agent works, what is said between it and the user, and what it costs."""

from datetime import date

from msgspec import Struct, field

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Usage, Used


class Conversation(Struct):
    """One agent and model, with the session that it may continue."""

    agent: str | None = None
    model: str | None = None
    reported_model: str | None = None
    """What the agent says that it uses, if the brief names no model."""
    session: str | None = None
    is_borrowed: bool = False

    def on_agent_chosen(self, event: ev.AgentChosen) -> None:
        self.agent, self.model = event.agent, event.model

    def on_session_changed(self, event: ev.ConversationChanged) -> None:
        self.session, self.is_borrowed = event.id, event.borrowed is not None

    def on_judged(self, event: ev.Judged) -> None:
        if event.point.agent == self.agent and not event.again:
            self.reported_model = event.point.model

    def on_brief_changed(self, event: ev.BriefChanged) -> None:
        # The first release did not record the agent, so its journals show a new one only here.
        if self.agent is None and {"agent", "model"}.intersection(event.keys):
            self.session = None


class Messages(Struct):
    unheard: dict[str, str] = {}
    """The user's messages that have not reached the agent yet, by id."""
    last_answer: str = ""
    is_advised: bool = False
    """Whether a message has been sent whose effect no judged iteration shows yet."""

    def on_sent(self, event: ev.MessageSent) -> None:
        self.unheard[event.id], self.is_advised = event.for_the_agent, True

    def on_judged(self, event: ev.Judged) -> None:
        if not event.again:
            self.is_advised = bool(self.unheard)

    def on_agent_ended(self, event: ev.AgentEnded) -> None:
        self.last_answer = event.answer

    def on_heard(self, event: ev.AgentEnded | ev.MessagesRelayed) -> None:
        self.unheard = {id: text for id, text in self.unheard.items() if id not in event.heard}


class Spending(Struct):
    total: Usage = Usage()
    in_session: Usage = Usage()
    in_turn: ev.Spent = field(default_factory=ev.Spent)
    by_day: dict[str, Usage] = {}
    is_verifiers_turn: bool = False
    is_estimate: bool = False
    _is_about_to_fork: bool = False
    by_tasks: Used = Used()
    """The part of a plan's total that its tasks have spent. It is in their `by_day`, not the plan's."""

    def on_turn_began(self, event: ev.IterationBegan | ev.VerifierBegan) -> None:
        self.in_turn, self.is_verifiers_turn = ev.Spent(), isinstance(event, ev.VerifierBegan)

    def on_session_changed(self, event: ev.ConversationChanged) -> None:
        # A fork's totals begin with those of the conversation that it has borrowed.
        if not (self._is_about_to_fork and event.id):
            self.in_session = event.borrowed or Usage()
        self._is_about_to_fork = event.borrowed is not None

    def on_spent(self, event: ev.Spent) -> None:
        day = date.fromtimestamp(event.time).isoformat()
        self.total = _grown(self.total, self.in_turn, event)
        self.by_day[day] = _grown(self.by_day.get(day, Usage()), self.in_turn, event)
        if not self.is_verifiers_turn:
            self.in_session = _grown(self.in_session, self.in_turn, event)
        self.in_turn, self.is_estimate = event, self.is_estimate or event.is_estimate

    def on_tasks_used(self, event: ev.TasksUsed) -> None:
        self.total, self.by_tasks = _grown(self.total, self.by_tasks, event.used), event.used
        self.is_estimate |= event.used.is_estimate


def _grown(usage: Usage, before: ev.Spent | Used, now: ev.Spent | Used) -> Usage:
    """Return the usage with the figures of `before` replaced by those of `now`."""
    tokens, dollars = usage.tokens, usage.cost_usd
    if now.tokens is not None:
        tokens = (tokens or 0) + now.tokens - (before.tokens or 0)
    if now.cost_usd is not None:
        dollars = round((dollars or 0) + now.cost_usd - (before.cost_usd or 0), 8)
    return Usage(tokens, dollars)

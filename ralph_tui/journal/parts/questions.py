"""What the agent has asked its user, until the user answers."""

import re

from msgspec import Struct

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import OpenQuestion

_END_READ = 4000
_TAG = re.compile(r"<(promise|blocked)>[^<]*</\1>")
_CHOICE = r"[ \t]*(?:[-*•]|\(?\w{1,2}[.)]) .*"
# A line that ends in a question mark, with the choices that are listed before or after it.
_CLOSING = re.compile(
    rf"^(?:(?:.*[:：][*_]*\n\s*)?(?:{_CHOICE}\n\s*+){{2,12}})?.*[?？][*_)”\"]*(?:\s*\n{_CHOICE}){{0,12}}\Z",
    re.MULTILINE,
)


class Questions(Struct):
    blocking: dict[str | None, str] = {}
    """The questions that hold work up, by the task that they hold up."""
    closing: str | None = None
    """The question with which the agent's last answer ends."""
    only_asked: bool = False
    """Whether the last iteration asked that question, and changed nothing."""
    task: str | None = None

    def open(self, has_given_up: bool) -> list[OpenQuestion]:
        found = [OpenQuestion(text, task, is_blocking=True) for task, text in self.blocking.items()]
        if self.closing and self.task not in self.blocking:
            is_blocking = self.only_asked or has_given_up
            found.append(OpenQuestion(self.closing, self.task if is_blocking else None, is_blocking))
        return found

    def on_iteration_began(self, event: ev.IterationBegan) -> None:
        self.only_asked &= event.task == self.task
        self.task = event.task
        self.blocking.pop(event.task, None)

    def on_agent_ended(self, event: ev.AgentEnded) -> None:
        self.closing = closing_question(event.answer)

    def on_judged(self, event: ev.Judged) -> None:
        point = event.point
        if not event.again:
            self.only_asked = bool(self.closing) and point.is_idle
            self.blocking |= {self.task: point.blocked} if point.blocked else {}

    def on_session_waits(self, event: ev.SessionWaits) -> None:
        self.blocking = {None: event.question} if event.question else {}

    def on_tick_ended(self, event: ev.TickEnded) -> None:
        self.only_asked &= not event.at_rest

    def on_message_sent(self, event: ev.MessageSent) -> None:
        self.closing, self.only_asked = None, False
        for question in event.answers:
            self.blocking.pop(question.task, None)


def closing_question(answer: str) -> str | None:
    ending = _TAG.sub("", answer[-_END_READ:]).strip()
    found = _CLOSING.search(ending) if "?" in ending or "？" in ending else None
    return found[0].strip() if found else None

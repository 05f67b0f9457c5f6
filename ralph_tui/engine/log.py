"""Writing a run's journal, and the brief that holds at each point of it."""

import os
import secrets
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.brief import stored_brief
from ralph_tui.brief.flags import Response
from ralph_tui.brief.model import Brief
from ralph_tui.engine.output import RawLog, RawOutput
from ralph_tui.evidence.flags.boundaries import WARN_FROM
from ralph_tui.guard import from_brief
from ralph_tui.guard.policy import Policy, RunFacts
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, ledger, plan_usage, store
from ralph_tui.journal.records import WORKING, State
from ralph_tui.system.files import read_if_present, write_atomically

_FIELDS_WITH_WORDS = ("text", "reason", "because", "target", "detail", "note", "tried")


class Clock:
    """A clock of working time. It is monotonic: a changed system clock or a sleeping laptop adds no time."""

    def __init__(self, worked: float) -> None:
        self._worked = worked
        self._since: float | None = None

    def __call__(self) -> float:
        return self._worked + (0 if self._since is None else time.monotonic() - self._since)

    def add(self, seconds: float) -> None:
        self._worked += max(seconds, 0)

    def run(self, running: bool) -> None:
        self._worked, self._since = self(), time.monotonic() if running else None


class RunLog:
    def __init__(self, journal: store.Journal) -> None:
        self.journal, self.folder, self.state = journal, journal.folder, journal.state
        self.clock = Clock(self.state.lifecycle.worked)
        self.secrets = Secrets(os.environ)
        self.listeners: list[Callable[[ev.Event], None]] = []
        self.before_entering: list[Callable[[State], None]] = []
        """Called before a new state is recorded, and so before the user can act on it."""
        self.nudges: list[str] = []
        """What the runner has to tell the agent within the current iteration."""
        self.as_of: float | None = None
        """In a replay, the time of the commit that is being judged."""

    @cached_property
    def whole_brief(self) -> Brief:
        return stored_brief.of(self.folder)

    @cached_property
    def phase_brief(self) -> Brief:
        return self.whole_brief.in_phase(self.state.progress.phase_number)

    @property
    def brief(self) -> Brief:
        """The brief as it holds in the current phase, for the agent that works now."""
        return self.phase_brief.at_rung(self.state.recovery.rung, self.state.recovery.fallback)

    @cached_property
    def _raw_output(self) -> RawOutput:
        words = "The run's raw output has reached its limit; from here on the oldest is removed."
        return RawOutput(self.folder.output(0, "").parent, lambda: self.note(words))

    def open_output(self, name: str) -> RawLog:
        """Open a file among the raw output of the current iteration."""
        return self._raw_output.open(self.folder.output(self.state.iteration, name))

    def record(self, event: ev.Event) -> None:
        event.worked, event.time = round(self.clock(), 3), self.as_of or event.time
        self.journal.append(event := self._masked(event))
        if isinstance(event, ev.Spent) and self.state.origin.kind.is_steered:
            ledger.record(self.state)
        if isinstance(event, ev.IterationBegan | ev.Spent | ev.Postponed | ev.Ended):
            plan_usage.record(self.state)
        if isinstance(event, ev.BriefChanged | ev.PhaseEnded | ev.Restored):
            for outdated in ("whole_brief", "phase_brief"):
                self.__dict__.pop(outdated, None)
            self.write_policy()
        for listener in self.listeners:
            listener(event)

    def note(self, text: str) -> None:
        self.record(ev.Noted(text))

    def tell(self, text: str) -> None:
        """Leave the agent a message of our own. Unlike one of the user's, it answers no question."""
        self.record(ev.MessageSent(secrets.token_hex(4), text))

    def debug(self, text: str) -> None:
        if self.brief.log_level == "debug":
            self.record(ev.Noted(text, debug=True))

    def enter(self, state: State, reason: str | None = None, until: float | None = None) -> None:
        for listener in self.before_entering:
            listener(state)
        self.clock.run(state in WORKING)
        self.record(ev.StateChanged(state, reason, until))

    def clear_flags(self) -> None:
        """Clear the active flags, except those of breaches that are still in the files."""
        for kind in [kind for kind in self.state.flags.active if kind not in self.state.flags.unreverted]:
            self.record(ev.FlagCleared(kind))

    def read_inbox(self) -> None:
        for event in inbox.collect(self.folder):
            self.record(event)

    def responses(self, kind: str) -> tuple[Response, ...]:
        """Return the brief's responses to a flag.

        By default, an agent that keeps leaving its scope is also paused.
        """
        is_repeated = kind == "out-of-scope" and self.state.flags.breaches[kind] >= WARN_FROM
        pause: tuple[Response, ...] = ("pause",) if is_repeated and kind not in self.brief.respond else ()
        return (*self.brief.responses(kind), *pause)

    def interrupts(self, kind: str) -> bool:
        """Tell whether the response to this flag needs the agent to be ended."""
        return not {"pause", "stop", "rewind"}.isdisjoint(self.responses(kind))

    @property
    def policy(self) -> Policy:
        origin, saved = self.state.origin, self.state.checkpoints
        run = RunFacts(str(self.folder.path), origin.time, (saved.base.head or "") if saved.first else None)
        return from_brief.policy(self.brief, Path(origin.workdir), Path(origin.repo), run)

    def write_policy(self) -> None:
        if (policy := self.policy.dumps()) != read_if_present(self.folder.policy):
            self.folder.agent_home.mkdir(exist_ok=True)
            write_atomically(self.folder.policy, policy)

    def _masked(self, event: ev.Event) -> ev.Event:
        """Return the event with secrets masked in its prose.

        A path that happens to hold a secret's value must stay a path.
        """
        if isinstance(event, ev.FlagRaised | ev.FlagUpdated):
            return replace(event, flag=replace(event.flag, evidence=self.secrets.mask(event.flag.evidence)))
        if isinstance(event, ev.TaskMoved) and event.task.reason:
            return replace(event, task=replace(event.task, reason=self.secrets.mask(event.task.reason)))
        words = {name: text for name in _FIELDS_WITH_WORDS if (text := getattr(event, name, None))}
        return replace(event, **{name: self.secrets.mask(text) for name, text in words.items()})

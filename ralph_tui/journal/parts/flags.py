"""The flags that a run has raised, and the refusals and breaches behind some of them."""

from collections import Counter

from msgspec import Struct, field
from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import Flag


class Flags(Struct):
    raised: list[Flag] = []
    active: dict[str, Flag] = {}
    positions: dict[str, int] = {}
    """The index in `raised` of the latest flag of each kind."""
    refusals: Counter[str] = field(default_factory=Counter)
    allowable: str | None = None
    """The entry that would have allowed what was last refused, until its list changes."""
    allowable_in: str = "allowed_commands"
    was_by_the_sandbox: bool = False
    turns_since_a_refusal: int = 0
    breaches: Counter[str] = field(default_factory=Counter)
    unreverted: dict[str, tuple[str, ...]] = {}
    """The breaches that are still in the files, with their paths."""

    def on_raised(self, event: ev.FlagRaised) -> None:
        self.active[event.flag.kind], self.positions[event.flag.kind] = event.flag, len(self.raised)
        self.raised.append(event.flag)

    def on_updated(self, event: ev.FlagUpdated) -> None:
        if (kind := event.flag.kind) in self.active:
            self.active[kind] = self.raised[self.positions[kind]] = event.flag

    def on_cleared(self, event: ev.FlagCleared) -> None:
        if event.fixed:
            self.unreverted.pop(event.kind, None)
        if flag := self.active.pop(event.kind, None):
            self.raised[self.positions[event.kind]] = replace(flag, active=False)

    def on_refused(self, event: ev.Refused) -> None:
        self.refusals[event.subject] += 1
        self.was_by_the_sandbox, self.turns_since_a_refusal = event.by_sandbox, 0
        if event.entry:
            self.allowable, self.allowable_in = event.entry, event.key

    def on_iteration_began(self, event: ev.IterationBegan) -> None:
        self.turns_since_a_refusal += 1

    def on_brief_changed(self, event: ev.BriefChanged) -> None:
        if self.allowable_in in event.keys or "phases" in event.keys:
            self.allowable = None

    def on_breached(self, event: ev.Breached) -> None:
        self.breaches[event.kind] += 1
        if event.saved is None:
            self.unreverted[event.kind] = (*self.unreverted.get(event.kind, ()), *event.paths)

"""The top and bottom lines of a screen."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from ralph_tui.display import health
from ralph_tui.display.actions import BY_ID, Action
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.outside import shown
from ralph_tui.ui.widgets.rows import Rows

_GAP = Content("  ")
_ALWAYS = ("panic", "help")


class TopBar(Widget):
    _runs: Sequence[Summary] = ()
    _today: float | None = None
    _offline: Sequence[str] = ()

    def show(self, runs: Sequence[Summary], spent_today: float | None, offline: Sequence[str]) -> None:
        before = self.render()
        self._runs, self._today, self._offline = runs, spent_today, offline
        if self.render() != before:
            self.refresh()

    def render(self) -> Content:
        live = [run for run in self._runs if run.is_live and not run.unreachable]
        needy, live = sum(map(health.needs_user, live)), [run for run in live if run.kind.stands_alone]
        paused = sum(run.state == "paused" for run in live)
        waiting = sum(run.state == "waiting" for run in live)
        running, ended = len(live) - paused - waiting, sum(run.awaits_review for run in self._runs)
        tallies = [
            (len(self._offline), shown(f"{listing(self._offline, 2)} offline", "warn")),
            (needy, shown(f"{needy} need{'s' if needy == 1 else ''} you", "warn")),
            (running, shown(f"{running} running")),
            (ended, shown(f"{ended} to review", "good")),
            (paused, shown(f"{paused} paused")),
            (waiting, shown(f"{waiting} waiting")),
        ]
        kept, between = [words for number, words in tallies if number], shown(" · ", "quiet")
        while kept[1:] and between.join(kept).cell_length > self.size.width:
            kept.pop()
        tally = between.join(kept)
        name = shown("ralph-cockpit   ", "heading")
        today = shown(f"today {health.cost(self._today)}" if self._today else "")
        for left, right in ((name + tally, today), (tally, today), (tally, Content(""))):
            if (gap := self.size.width - left.cell_length - right.cell_length) > 0:
                break
        return Content.assemble(left, " " * max(gap, 0), right)


class KeyBar(Rows):
    """As many of the offered keys as fit, in their order. Each can be clicked."""

    app: BaseApp
    _hints: Sequence[tuple[str, str, str]] = ()

    def __init__(self, timeline: str) -> None:
        """Create the bar. `timeline` names what the left and right keys move through."""
        super().__init__()
        self._timeline = timeline

    def show(self, action_ids: Sequence[str], run: Summary | None) -> None:
        hints = [(name, *self._words(BY_ID[name], run)) for name in (*action_ids, *_ALWAYS)]
        if hints != self._hints:
            self._hints = hints
            self.redraw()

    def draw(self) -> list[Content]:
        hints = [self._hint(*hint) for hint in self._hints]
        room = self.size.width + len(_GAP)
        while len(hints) > len(_ALWAYS) and sum(hint.cell_length + len(_GAP) for hint in hints) > room:
            del hints[-len(_ALWAYS) - 1]
        return [_GAP.join(hints)]

    async def on_click(self, event: events.Click) -> None:
        if action_id := event.style.meta.get("action"):
            await self.screen.run_action(f"act('{action_id}')")

    def _words(self, action: Action, run: Summary | None) -> tuple[str, str]:
        """Return an action's key and its label."""
        key, label = self.app.keymap.shown, action.label
        if action.id == "pause" and run and run.can_resume:
            return key("pause"), "resume" if run.kind.is_steered or run.is_live else "watch again"
        if action.id == "lower_retry" and run:
            return f"{key('lower_retry')}/{key('raise_retry')}", f"retry {health.retry(run)}"
        if action.id == "later":
            return key("earlier") + key("later"), self._timeline
        return key(action.id), label

    def _hint(self, action_id: str, key: str, label: str) -> Content:
        label = "" if action_id == "help" and self.size.width < 60 else label
        hint = shown(key, "bad" if action_id == "panic" else "heading") + Content(f" {label}".rstrip())
        return hint.stylize(Style.from_meta({"action": action_id}))

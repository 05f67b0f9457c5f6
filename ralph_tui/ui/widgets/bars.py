"""The top and bottom lines of the screen."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from ralph_tui.journal import health
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.actions import ACTIONS, Action
from ralph_tui.ui.outside import shown

_GAP = "  "


class TopBar(Widget):
    _runs: Sequence[Summary] = ()
    _today: float | None = None

    def show(self, runs: Sequence[Summary], spent_today: float | None) -> None:
        self._runs, self._today = runs, spent_today
        self.refresh()

    def render(self) -> Content:
        live = [run for run in self._runs if run.is_live]
        paused = sum(run.state == "paused" for run in live)
        needy = sum(map(health.needs_user, live))
        tallies = [
            (len(live) - paused, shown(f"{len(live) - paused} running")),
            (needy, shown(f"{needy} need{'s' if needy == 1 else ''} you", "warn")),
            (paused, shown(f"{paused} paused")),
            (len(self._runs) - len(live), shown(f"{len(self._runs) - len(live)} ended", "quiet")),
        ]
        tally = shown(" · ", "quiet").join(words for number, words in tallies if number)
        right = shown("" if self._today is None else f"today {health.cost(self._today)}")
        left = Content.assemble(shown("ralph-cockpit   ", "heading"), tally)
        if left.cell_length + right.cell_length >= self.size.width:
            left = tally
        gap = max(self.size.width - left.cell_length - right.cell_length, 1)
        return Content.assemble(left, " " * gap, right)


class KeyBar(Widget):
    """As many of the keys that can act now as fit."""

    _run: Summary | None = None
    _enlarged = False

    def show(self, run: Summary | None, enlarged: bool) -> None:
        self._run, self._enlarged = run, enlarged
        self.refresh()

    def render(self) -> Content:
        usable = [action for action in ACTIONS if action.label and not action.obstacle(self._run)]
        *optional, panic, help_ = map(self._hint, usable)
        if self.screen.has_class("narrow"):
            help_ = shown("?", "heading")
        if self._enlarged:
            optional.insert(0, _hint("back", "Esc", "back"))
        elif self._run and self.screen.has_class("narrow"):
            optional.insert(0, _hint("open", "Enter", "open"))
        while optional and Content(_GAP).join([*optional, panic, help_]).cell_length > self.size.width:
            optional.pop()
        return Content(_GAP).join([*optional, panic, help_])

    def _hint(self, action: Action) -> Content:
        run = self._run
        if run and action.id == "pause" and (run.asked or not run.is_live):
            return _hint(action.id, action.shown, "resume")
        if run and action.id == "lower_retry":
            return _hint(action.id, "-/+", f"retry {health.retry(run)}")
        return _hint(action.id, action.shown, action.label)


def _hint(action_id: str, key: str, label: str) -> Content:
    return Content.assemble(shown(key, "bad" if action_id == "panic" else "heading"), " ", label)

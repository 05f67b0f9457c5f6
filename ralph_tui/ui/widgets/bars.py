"""The top and bottom lines of a screen."""

from collections import Counter
from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from ralph_tui.display import health, plans
from ralph_tui.display.actions import BY_ID, Action
from ralph_tui.display.phrases import Tone
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import listing
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.outside import shown
from ralph_tui.ui.widgets.rows import Rows

_GAP = Content("  ")
_ALWAYS = ("panic", "help")
_STANDINGS: dict[str, Tone] = {
    "running": "plain",
    "to review": "good",
    "unfinished": "plain",
    "paused": "plain",
    "waiting": "plain",
    "waiting for you elsewhere": "warn",
    "elsewhere": "plain",
}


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
        standings = Counter(_standing(run, tasks) for run, tasks in plans.families(self._runs))
        needy = standings["need"]
        tallies = [
            (len(self._offline), shown(f"{listing(self._offline, 2)} offline", "warn")),
            (needy, shown(f"{needy} need{'s' if needy == 1 else ''} you", "warn")),
            *(
                (standings[words], shown(f"{standings[words]} {words}", tone))
                for words, tone in _STANDINGS.items()
            ),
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


def _standing(run: Summary, tasks: Sequence[Summary]) -> str:
    """Return the one tally in which a run counts. A plan stands for its tasks."""
    if run.unreachable:
        return ""
    if run.session:
        return "waiting for you elsewhere" if run.session.state == "waiting" else "elsewhere"
    if health.needs_user(run) or plans.tasks_in_need(tasks):
        return "need"
    if run.is_live:
        return run.state if run.state in ("paused", "waiting") else "running"
    by_urgency = {health.Urgency.READY: "to review", health.Urgency.UNFINISHED: "unfinished"}
    return by_urgency.get(health.health(run).urgency, "")


class KeyBar(Rows):
    """As many of the offered keys as fit, in their order. Each can be clicked."""

    app: BaseApp
    _hints: Sequence[tuple[str, str, str]] = ()

    def __init__(self, timeline: str) -> None:
        """Create the bar. `timeline` names what the left and right keys move through."""
        super().__init__()
        self._timeline, self._decides = timeline, False

    def show(self, action_ids: Sequence[str], run: Summary | None, decides: bool = False) -> None:
        """Show these actions. With `decides`, the key that opens things would open the run's card."""
        self._decides = decides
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
        if action.id == "open" and run and run.session:
            return key("open"), "watch"
        if action.id == "open" and run and self._decides:
            return key(
                "open"
            ), "read the plan" if run.awaits_approval else "answer" if run.needs_answer else "decide"
        if action.id == "later":
            return key("earlier") + key("later"), self._timeline
        return key(action.id), label

    def _hint(self, action_id: str, key: str, label: str) -> Content:
        label = "" if action_id == "help" and self.size.width < 60 else label
        hint = shown(key, "bad" if action_id == "panic" else "heading") + Content(f" {label}".rstrip())
        return hint.stylize(Style.from_meta({"action": action_id}))

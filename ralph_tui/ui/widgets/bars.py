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

_GAP = Content("  ")
_ALWAYS = ("panic", "help")
_LABELS = {"back": "back", "open": "open", "later": "next file"}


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
        paused, needy = sum(run.state == "paused" for run in live), sum(map(health.needs_user, live))
        waiting = sum(run.awaits_review for run in self._runs)
        tallies = [
            (len(self._offline), shown(f"{listing(self._offline, 2)} offline", "warn")),
            (len(live) - paused, shown(f"{len(live) - paused} running")),
            (needy, shown(f"{needy} need{'s' if needy == 1 else ''} you", "warn")),
            (paused, shown(f"{paused} paused")),
            (waiting, shown(f"{waiting} to review", "good")),
        ]
        tally = shown(" · ", "quiet").join(words for number, words in tallies if number)
        name = shown("ralph-cockpit   ", "heading")
        today = shown(f"today {health.cost(self._today)}" if self._today else "")
        for left, right in ((name + tally, today), (tally, today), (tally, Content(""))):
            if (gap := self.size.width - left.cell_length - right.cell_length) > 0:
                break
        return Content.assemble(left, " " * max(gap, 0), right)


class KeyBar(Widget):
    """As many of the keys that can act now as fit. Each can be clicked."""

    app: BaseApp
    _run: Summary | None = None
    _shown: object = None
    _optional: Sequence[Action] = ()

    def show(
        self,
        actions: Sequence[Action],
        run: Summary | None,
        leading: Sequence[str],
        trailing: Sequence[str] = (),
    ) -> None:
        labelled = [action for action in actions if action.label and action.id not in _ALWAYS]
        if run and run.awaits_review:
            labelled.sort(key=lambda action: action.id not in ("go", "review"))
        offered = [*(BY_ID[name] for name in leading), *labelled, *(BY_ID[name] for name in trailing)]
        self._run, self._optional = run, [action for action in offered if not action.obstacle(run)]
        shown_now = self._optional, run and (run.can_resume, run.is_live, run.watched, run.limits.retry)
        if shown_now != self._shown:
            self._shown = shown_now
            self.refresh()

    def render(self) -> Content:
        optional = [self._hint(action) for action in self._optional]
        always = [self._hint(BY_ID[name]) for name in _ALWAYS]
        while optional and _GAP.join([*optional, *always]).cell_length > self.size.width:
            optional.pop()
        return _GAP.join([*optional, *always])

    async def on_click(self, event: events.Click) -> None:
        if action_id := event.style.meta.get("action"):
            await self.screen.run_action(f"act('{action_id}')")

    def _hint(self, action: Action) -> Content:
        run, keymap = self._run, self.app.keymap
        key, label = keymap.shown(action.id), action.label or _LABELS[action.id]
        if run and action.id == "pause" and run.can_resume:
            label = "watch again" if run.watched and not run.is_live else "resume"
        elif run and action.id == "lower_retry":
            key, label = f"{key}/{keymap.shown('raise_retry')}", f"retry {health.retry(run)}"
        elif action.id == "help" and self.size.width < 60:
            label = ""
        hint = shown(key, "bad" if action.id == "panic" else "heading") + Content(f" {label}".rstrip())
        return hint.stylize(Style.from_meta({"action": action.id}))

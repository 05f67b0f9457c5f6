"""The main screen: the runs, and the selected one in detail."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from ralph_tui.fleet.following import Detail, Look
from ralph_tui.journal import health
from ralph_tui.journal.summary import Summary
from ralph_tui.ui import interventions
from ralph_tui.ui.actions import ACTIONS, BY_ID
from ralph_tui.ui.feed import Feed
from ralph_tui.ui.screens.dialogs import Help
from ralph_tui.ui.teller import Teller
from ralph_tui.ui.widgets.bars import KeyBar, TopBar
from ralph_tui.ui.widgets.plots import ErrorsPlot, LinesPlot
from ralph_tui.ui.widgets.run_list import CARDS_BELOW, RunList
from ralph_tui.ui.widgets.tabs import Tabs
from ralph_tui.ui.widgets.verdict import Verdict

_WELCOME = """\
[b]No runs yet.[/b]

Press [b $primary]D[/] for a demo: four scripted loops,
with no key and no network.

Or write your task in a file, and run this
in your repository:

  [$accent]ralph-cockpit start PROMPT.md --check pytest[/]"""


class Looked(Message):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look


class MainScreen(Screen[None]):
    app: Teller
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.keys, f"act('{action.id}')") for action in ACTIONS if action.id != "panic"
    ]

    def __init__(self, selected: str | None) -> None:
        super().__init__()
        self._list, self._tabs = RunList(selected), Tabs()
        self._detail: Detail | None = None
        self._known_news: set[tuple[str, str]] | None = None
        self._feed = Feed(lambda: self._list.selected_id, lambda look: self.post_message(Looked(look)))

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield Static(_WELCOME, id="welcome")
        yield self._list
        yield Verdict(classes="detail")
        yield Horizontal(ErrorsPlot(), LinesPlot(), id="plots", classes="detail")
        yield self._tabs.add_class("detail")
        yield KeyBar()

    def on_mount(self) -> None:
        self.run_worker(self._feed.run())

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < CARDS_BELOW, "narrow")
        self._list.fit()

    def on_looked(self, message: Looked) -> None:
        runs = message.look.runs
        self.set_class(not runs, "empty")
        self.query_one(TopBar).show(runs, message.look.spent_today)
        self._ring_for_news(runs)
        self._list.show(runs)
        self._detail = message.look.detail
        self._show_selected()

    def on_run_list_selected(self) -> None:
        self._feed.wake()
        self._show_selected()

    def action_act(self, action_id: str) -> None:
        run = self._list.selected
        general: dict[str, Callable[[], object]] = {
            "next_run": lambda: self._list.move(+1),
            "previous_run": lambda: self._list.move(-1),
            "open": lambda: self._enlarge(not self._list.alone),
            "back": lambda: self._enlarge(False),
            "next_tab": lambda: self._tabs.move(+1),
            "previous_tab": lambda: self._tabs.move(-1),
            "page_up": lambda: self._tabs.page(-1),
            "page_down": lambda: self._tabs.page(+1),
            "demo": lambda: interventions.demo(self.app),
            "help": lambda: self.app.push_screen(Help()),
            "quit": self.app.exit,
        }
        if obstacle := BY_ID[action_id].obstacle(run):
            self.app.tell(obstacle, "warning")
        elif action_id in general:
            general[action_id]()
        elif run:
            getattr(interventions.Interventions(self.app, run, self._selected_detail()), action_id)()

    def _ring_for_news(self, runs: list[Summary]) -> None:
        """The bell is for what happens while the cockpit is open, and is not the user's own doing."""
        news = {
            (run.id, health.health(run).word)
            for run in runs
            if health.needs_user(run) or run.outcome not in (None, "stopped", "killed", "halted", "replayed")
        }
        if self._known_news is not None and news - self._known_news:
            self.app.bell()
        self._known_news = news

    def _enlarge(self, enlarged: bool) -> None:
        self.set_class(enlarged, "enlarged")
        self._list.alone = enlarged
        self._list.fit()
        self._show_selected()

    def _selected_detail(self) -> Detail | None:
        return self._detail if self._detail and self._detail.id == self._list.selected_id else None

    def _show_selected(self) -> None:
        run, detail = self._list.selected, self._selected_detail()
        self.query_one(KeyBar).show(run, self._list.alone)
        if run:
            self.query_one(Verdict).show(run)
        # Until the newly selected run has been read, the last one stays: blanking it would flicker.
        if detail or not self._detail:
            self.query_one(ErrorsPlot).show(detail)
            self.query_one(LinesPlot).show(detail)
            self._tabs.show(detail)

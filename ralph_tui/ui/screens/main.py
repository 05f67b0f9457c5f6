"""The main screen: the runs, and the selected one in detail."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from ralph_tui.display import health
from ralph_tui.display.actions import BY_ID, ON_MAIN, STEERING
from ralph_tui.fleet.detail import Detail, Focus
from ralph_tui.fleet.monitor import Overview
from ralph_tui.journal.parts.files import iteration_ends
from ralph_tui.journal.summary import Summary
from ralph_tui.ui import timeline
from ralph_tui.ui.feed import Feed
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.screens.acting import ActingScreen
from ralph_tui.ui.widgets import plot_views
from ralph_tui.ui.widgets.bars import KeyBar, TopBar
from ralph_tui.ui.widgets.plots import Plot
from ralph_tui.ui.widgets.run_list import CARDS_BELOW, RunList
from ralph_tui.ui.widgets.tabs import Tabs
from ralph_tui.ui.widgets.verdict import Verdict

if TYPE_CHECKING:
    from ralph_tui.authoring.draft import WizardResult

_WELCOME = """\
[b]No runs yet.[/b]

Press [b $primary]{demo}[/] for a demo: four scripted loops,
with no key and no network.

Press [b $primary]{new}[/] to write a brief for this
repository, and start your own loop."""


class MainScreen(ActingScreen):
    def __init__(self, selected: str | None, keymap: Keymap, hosts: list[str]) -> None:
        super().__init__(ON_MAIN, keymap)
        self._list, self._tabs = RunList(selected, self._focus_on_selected), Tabs()
        self._plots = Plot(plot_views.errors), Plot(plot_views.lines_changed)
        # Each update would apply the stylesheet once more before the first frame.
        self._plots[1].add_class("second", update=False)
        self._tabs.add_class("detail", update=False)
        self.add_class("opening", update=False)
        self._focus = Focus(selected)
        self._detail: Detail | None = None
        self._overview = Overview([], None, None, frozenset())
        self._known_news: set[tuple[str, str]] | None = None
        self._feed = Feed(hosts, lambda: self._focus, partial(self.call_later, self._take_whole))

    @property
    def run(self) -> Summary | None:
        return self._list.selected

    def compose(self) -> ComposeResult:
        yield TopBar()
        keys = {action: self.app.keymap.shown(action).replace("[", r"\[") for action in ("demo", "new")}
        yield Static(_WELCOME.format(**keys), id="welcome")
        yield self._list
        yield Verdict(classes="detail")
        yield Horizontal(*self._plots, id="plots", classes="detail")
        yield self._tabs
        yield KeyBar()

    def on_mount(self) -> None:
        self._take(self._feed.first_overview())
        self.call_after_refresh(lambda: self.run_worker(self._feed.run()))

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < CARDS_BELOW, "narrow")
        self.set_class(event.size.height < 30, "low")
        self._list.fit()
        self._show_selected()

    def on_tabs_changed(self) -> None:
        if self.has_class("narrow"):
            self._enlarge(True)
        self._refocus(self._focus)

    def on_plot_pointed(self, message: Plot.Pointed) -> None:
        self._go_to(message.iteration)

    def handler(self, action_id: str) -> Callable[[], object]:
        if BY_ID[action_id] in STEERING and self.run:
            from ralph_tui.ui.interventions import Interventions

            steer: Callable[[], object] = getattr(Interventions(self.app, self.run, self._current), action_id)
            return steer
        simple: dict[str, Callable[[], object]] = {
            "down": lambda: self._tabs.pane.step(+1) if self._list.alone else self._list.move(+1),
            "up": lambda: self._tabs.pane.step(-1) if self._list.alone else self._list.move(-1),
            "open": lambda: self._tabs.pane.toggle() if self._list.alone else self._enlarge(True),
            "later": lambda: self._move_cursor(+1),
            "earlier": lambda: self._move_cursor(-1),
            "next_tab": lambda: self._tabs.move(+1),
            "previous_tab": lambda: self._tabs.move(-1),
            "page_up": lambda: self._tabs.pane.page(-1),
            "page_down": lambda: self._tabs.pane.page(+1),
            "sort": self._list.sort_another_way,
            "diff": lambda: self._review(self._list.selected_id),
            "review": lambda: self._review(None),
            "quit": self.app.exit,
        }
        return simple.get(action_id) or super().handler(action_id)

    def do_demo(self) -> None:
        from ralph_tui.demo import launch

        self.app.do(lambda: f"{len(launch.start())} scripted loops run.", "Starting the demo…")

    def do_new(self) -> None:
        from ralph_tui.ui.wizard.opening import open_new

        runs = [*filter(None, [self.run]), *self._overview.runs]
        open_new(self.app, self.after_the_wizard, list(dict.fromkeys(r.repo for r in runs if not r.host)))

    def after_the_wizard(self, closing: "WizardResult | None") -> None:
        if closing:
            self.app.tell(closing.words)
            self._list.awaited_id = closing.run
            self._feed.wake()

    def do_back(self) -> None:
        if self._focus.search or self._focus.checkpoint:
            self.do_follow()
        elif self._list.alone:
            self._enlarge(False)
        else:
            self._list.filter("")

    def do_follow(self) -> None:
        self._refocus(Focus(self._focus.run))
        self._tabs.pane.follow()

    def do_filter(self) -> None:
        if self._list.alone:
            self.do_search()
            return
        self._ask("Filter the runs", "A name, state, flag or folder", self._list.words, self._list.filter)

    def do_search(self) -> None:
        def search(words: str) -> None:
            self._refocus(Focus(self._focus.run, search=words))

        self._ask(f"Search {self._tabs.title}", "Text to find", self._focus.search, search)

    def do_jump(self) -> None:
        def jump(answer: str) -> None:
            if answer and not (answer.isdecimal() and self._go_to(int(answer))):
                self.app.tell(f"There is no checkpoint of an iteration {answer}.", "warning")

        self._ask("Jump to an iteration", "Its number", "", jump)

    def _ask(self, title: str, placeholder: str, value: str, then: Callable[[str], object]) -> None:
        from ralph_tui.ui.dialogs.questions import Question

        def answered(answer: str | None) -> None:
            if answer is not None:
                then(answer)

        self.app.push_screen(Question(title, placeholder, value), answered)

    def do_cost(self) -> None:
        """A narrow screen has one plot, which shows each of the three."""
        plot = self._plots[0 if self.has_class("narrow") else 1]
        views = plot_views.ALL[0 if self.has_class("narrow") else 1 :]
        plot.view = views[(views.index(plot.view) + 1) % len(views)]
        self._show_selected()

    @property
    def _current(self) -> Detail | None:
        """The selected run's detail, with the cursor where the keys have put it."""
        detail = self._detail
        if detail is None or detail.id != self._list.selected_id:
            return None
        cursor = next((saved for saved in detail.checkpoints if saved.id == self._focus.checkpoint), None)
        return detail._replace(cursor=cursor)

    def _review(self, only: str | None) -> None:
        from ralph_tui.ui.screens.review import ReviewScreen

        self.app.push_screen(ReviewScreen(self.app.keymap, only, lambda: self._overview.runs))

    def _take_whole(self, overview: Overview) -> None:
        self.remove_class("opening")
        self._take(overview)

    def _take(self, overview: Overview) -> None:
        self.set_class(not overview.runs, "empty")
        offline = [host for host, _ in overview.troubles]
        self.query_one(TopBar).show(overview.runs, overview.spent_today, offline)
        for _, trouble in set(overview.troubles) - set(self._overview.troubles):
            if not trouble.endswith("…"):
                self.app.tell(trouble, "warning")
        self._overview = overview
        self._ring_for_news(overview.runs)
        self._detail = overview.detail
        self._list.show(overview.runs)
        self._show_selected()

    def _focus_on_selected(self) -> None:
        self._refocus(Focus(self._list.selected_id))

    def _refocus(self, focus: Focus) -> None:
        self._focus = focus._replace(wants_diff=self._tabs.shows_timeline)
        self._feed.wake()
        self._show_selected()

    def _move_cursor(self, step: int) -> None:
        if detail := self._current:
            moved = timeline.moved(detail, step, by_checkpoint=self._tabs.shows_timeline)
            self._refocus(Focus(detail.id, moved.id if moved else None))

    def _go_to(self, iteration: int) -> bool:
        detail = self._current
        found = iteration_ends(detail.points, detail.checkpoints).get(iteration) if detail else None
        if found:
            self._refocus(Focus(self._focus.run, found.id))
        return found is not None

    def _ring_for_news(self, runs: list[Summary]) -> None:
        """The bell is for what happens while the cockpit is open, and is not the user's own doing."""
        news = {(run.id, health.health(run).word) for run in runs if health.is_news(run)}
        if self._known_news is not None and news - self._known_news:
            self.app.bell()
        self._known_news = news

    def _enlarge(self, enlarged: bool) -> None:
        self.set_class(enlarged, "enlarged")
        self._list.alone = enlarged
        self._list.fit()
        self._show_selected()

    def _show_selected(self) -> None:
        run, detail = self.run, self._current
        self.set_class(run is None, "unmatched")
        leading = ["back"] if self._list.alone else ["open"] if {"narrow", "low"} & self.classes else []
        self.query_one(KeyBar).show(self.actions, run, leading)
        if run:
            self.query_one(Verdict).show(run, self.app.keymap)
        # Until the newly selected run has been read, the last one stays: blanking it would flicker.
        if detail or not self._detail:
            for plot in self._plots:
                plot.show(detail)
            self._tabs.show(self._detail)
        if self._overview.unreadable:
            self._tabs.pane.show([Entry(self._overview.unreadable, "bad")])

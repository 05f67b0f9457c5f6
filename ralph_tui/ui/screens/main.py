"""The main screen: the runs, and the selected one in detail."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from ralph_tui.display import comparison, health
from ralph_tui.display.actions import BY_ID, FOR_SEVERAL, ON_MAIN, STEERING
from ralph_tui.display.remedies import remedy
from ralph_tui.fleet import recovery
from ralph_tui.fleet.demo import hints
from ralph_tui.journal.folder import all_run_folders
from ralph_tui.journal.records import RESUMED_TOGETHER, Remedy
from ralph_tui.journal.summary import Summary
from ralph_tui.ui import layout
from ralph_tui.ui.dialogs.questions import Choice, confirm
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import shown
from ralph_tui.ui.screens.acting import ActingScreen
from ralph_tui.ui.widgets.bars import KeyBar, TopBar
from ralph_tui.ui.widgets.run_list import RunList

if TYPE_CHECKING:
    from ralph_tui.fleet.authoring.draft import Finished
    from ralph_tui.fleet.views.monitor import Overview
    from ralph_tui.ui.interventions import Interventions
    from ralph_tui.ui.widgets.run_view import RunView
    from ralph_tui.ui.widgets.tabs import TabRow

_WELCOME = """\
[b]No runs yet.[/b]

Press [b $primary]{demo}[/] for a demo: scripted loops,
with no key and no network.

Press [b $primary]{new}[/] to start a loop of your own
in this repository."""

# What the footer offers, with the most useful first.
_FOR_LIVE_RUN = "open takeover allow message pause edit restore lower_retry stop diff new quit"
_FOR_ENDED_RUN = (
    "open go takeover extend resume_all review diff pause message undo restore try_again new quit"
)
_FOR_MARKED_RUNS = "mark back compare pause message stop extend freeze lower_retry"
_FOR_CONTENT = "back open next_tab later restore filter copy follow message pause"
_FOR_SEARCH = "next_match previous_match back filter open copy"


class MainScreen(ActingScreen):
    def __init__(self, selected: str | None, keymap: Keymap, hosts: list[str]) -> None:
        super().__init__(ON_MAIN, keymap, {str(digit): [f"pick_tab({digit - 1})"] for digit in range(1, 6)})
        self._list = RunList(selected, self._show)
        self._top_bar, self._key_bar = TopBar(), KeyBar("iteration")
        self._hint = Static(id="hint")
        self._view: RunView | None = None
        """The view of the selected run. It is made after the first frame, which shows only the list."""
        self._is_in_list, self._is_zoomed = True, False
        self._laid_out: object = None
        self._hosts = hosts
        self._runs: list[Summary] = []
        self._troubles: set[str] = set()
        self._known_news: set[tuple[str, str]] | None = None
        self._read_again = asyncio.Event()

    @property
    def run(self) -> Summary | None:
        return self._list.selected

    @property
    def can_mark(self) -> bool:
        return self._is_in_list

    @property
    def view(self) -> "RunView":
        if self._view is None:
            from ralph_tui.ui.widgets.run_view import RunView

            self._view = RunView(self._on_refocus)
            self.query_one("#panes").mount(self._view)
            self._show()
        return self._view

    def compose(self) -> ComposeResult:
        keys = {action: self.app.keymap.shown(action).replace("[", r"\[") for action in ("demo", "new")}
        yield self._top_bar
        yield self._hint
        yield Static(_WELCOME.format(**keys), id="welcome")
        yield Container(self._list, id="panes")
        yield self._key_bar

    def on_mount(self) -> None:
        """List this machine's runs for the first frame, which is quick however long the runs are."""
        runs = health.worst_first(map(recovery.recover, all_run_folders()))
        self._top_bar.show(runs, spent_today=None, offline=[])
        if runs or not self._hosts:
            self._take_runs(runs)
        self._show()
        self.call_after_refresh(self._open_fully)

    def on_resize(self) -> None:
        self._show()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._list:
            self._give_keys(to_list=True)

    def on_pane_clicked(self) -> None:
        self._give_keys(to_list=False)

    def on_tab_row_picked(self, message: "TabRow.Picked") -> None:
        self.action_pick_tab(message.index)

    def action_pick_tab(self, index: int) -> None:
        if self.run:
            self.view.pick_tab(index)
            self._show()

    def obstacle(self, action_id: str) -> Remedy:
        if action_id == "resume_all" and not any(run.outcome in RESUMED_TOGETHER for run in self._runs):
            return remedy("No run is halted or interrupted.")
        if action_id in ("next_match", "previous_match") and not (
            self._view and self._view.looking_at.search
        ):
            return remedy("Search first {search}.")
        if action_id == "compare" and self.run and not self._to_compare()[1:]:
            return remedy("Mark several runs {mark}, or fork this one {fork}.")
        return () if self._targets(action_id) else BY_ID[action_id].obstacle(self._subjects(action_id)[0])

    def handler(self, action_id: str) -> Callable[[], object]:
        if BY_ID[action_id] in STEERING:
            steer: Callable[[], object] = getattr(self._steering(self._targets(action_id)), action_id)
            return steer
        view, in_list = self.view, self._is_in_list
        simple: dict[str, Callable[[], object]] = {
            "down": lambda: self._list.move(+1) if in_list else view.pane.step(+1),
            "up": lambda: self._list.move(-1) if in_list else view.pane.step(-1),
            "top": lambda: self._list.move(-self._list.length) if in_list else view.pane.to_top(),
            "open": lambda: self._open_run() if in_list else view.toggle_fold(),
            "mark": self._list.mark,
            "focus_back": lambda: self.do_focus(-1),
            "later": lambda: view.move_cursor(+1),
            "earlier": lambda: view.move_cursor(-1),
            "next_tab": lambda: view.turn_tab(+1),
            "previous_tab": lambda: view.turn_tab(-1),
            "page_up": lambda: (self._list if in_list else view.pane).page(-1),
            "page_down": lambda: (self._list if in_list else view.pane).page(+1),
            "next_match": lambda: view.next_match(+1),
            "previous_match": lambda: view.next_match(-1),
            "cost": view.change_plot,
            "sort": self._list.sort_another_way,
            "editor": lambda: self.open_worktree(in_editor=True),
            "diff": lambda: self._review(self._list.selected_id),
            "review": lambda: self._review(None),
            "quit": self.app.exit,
        }
        return simple.get(action_id) or super().handler(action_id)

    def do_focus(self, step: int = 1) -> None:
        if self._is_zoomed:
            self.view.turn_tab(step)
        elif self.run:
            self._give_keys(to_list=not self._is_in_list)

    def do_zoom(self) -> None:
        self._is_in_list, self._is_zoomed = self._is_zoomed, not self._is_zoomed
        self._show()

    def do_plots(self) -> None:
        self._is_zoomed = self.view.shows_only_plots = not self.view.shows_only_plots
        self._is_in_list = not self._is_zoomed
        self._show()

    def do_follow(self) -> None:
        if self._is_in_list and not self.view.looking_at.checkpoint:
            self._list.move(self._list.length)
        self.view.follow()

    def do_back(self) -> None:
        if self.selections:
            self.clear_selection()
        elif self.view.looking_at.search:
            self.view.search("")
        elif self.view.looking_at.checkpoint:
            self.view.follow()
        elif not self._is_in_list:
            self._give_keys(to_list=True)
        elif self._list.marked:
            self._list.clear_marks()
        elif not self._list.close_plan():
            self._list.filter("")
        self._show()

    def do_filter(self) -> None:
        def narrow(words: str) -> None:
            self._list.filter(words)
            self._show()

        if self._is_in_list:
            self.ask("Filter the runs", "A name, state, flag or repository", self._list.words, narrow)
        else:
            self.do_search()

    def do_search(self) -> None:
        def search(words: str) -> None:
            self.view.search(words)
            self._give_keys(to_list=False)

        self.ask(f"Search {self.view.tab.title}", "Text to find", self.view.looking_at.search, search)

    def do_jump(self) -> None:
        def jump(answer: str) -> None:
            if answer and not (answer.isdecimal() and self.view.go_to(int(answer))):
                self.app.tell(f"There is no checkpoint of an iteration {answer}.", "warning")

        self.ask("Jump to an iteration", "Its number", "", jump)

    def do_copy(self) -> None:
        from ralph_tui.ui import copying

        if self.run and not self.copy_selection():
            picked = None if self._is_in_list else self.view.pane.picked
            copying.offer(self.app, self.run, copying.of_content(picked, self.view.detail))

    def do_compare(self) -> None:
        from ralph_tui.ui.dialogs.compare import CompareDialog

        dialog = CompareDialog(self._to_compare())
        self.app.push_screen(dialog, lambda chosen: self._review(chosen) if chosen else None)

    def do_resume_all(self) -> None:
        from ralph_tui.ui.sending import resume_all

        self.app.do(resume_all, "Resuming…")

    def do_demo(self) -> None:
        from ralph_tui.fleet.demo import launch

        def start() -> None:
            self.app.tell("Starting the demo…")
            self.app.fetch(launch.start, lambda ids: self._list.select_when_listed(ids[0]))

        about = "A few scripted loops start, in projects of their own. They need no key, and cost nothing."
        if self._runs:
            confirm(self.app, "Start the demo?", about, "Start it", start)
        else:
            self.app.push_screen(
                Choice("Start the demo?", about, {"yes": "Start it"}), lambda yes: start() if yes else None
            )

    def do_new(self) -> None:
        from ralph_tui.ui.form.opening import open_new

        runs = [*filter(None, [self.run]), *self._runs]
        open_new(
            self.app,
            self.after_the_form,
            list(dict.fromkeys(r.repo for r in runs if not (r.host or r.session))),
        )

    def after_the_form(self, closing: "Finished | None") -> None:
        if closing:
            self.app.tell(closing.words)
            self._list.select_when_listed(closing.run)
            self._read_again.set()

    def offered(self) -> str:
        if self.run is None:
            return "back filter" if self._runs else "demo new quit"
        if self._view and self._view.looking_at.search:
            return _FOR_SEARCH
        if not self._is_in_list:
            return _FOR_CONTENT
        if self._list.marked:
            return _FOR_MARKED_RUNS
        if self.run.session:
            return "open new demo quit"
        return _FOR_LIVE_RUN if self.run.is_live else _FOR_ENDED_RUN

    def _steering(self, runs: list[Summary]) -> "Interventions":
        from ralph_tui.ui.interventions import Interventions

        detail = self.view.detail if self._is_in_list else self.view.detail_at_pick
        return Interventions(self.app, runs, detail, self._list.select_when_listed)

    def _to_compare(self) -> list[Summary]:
        return self._list.marked or (comparison.relatives(self.run, self._runs) if self.run else [])

    def _subjects(self, action_id: str) -> list[Summary | None]:
        marked = self._list.marked if action_id in FOR_SEVERAL and self._is_in_list else []
        return [*marked] or [self.run]

    def _targets(self, action_id: str) -> list[Summary]:
        """Return the marked runs, or else the selected one, leaving out any that the action cannot act on."""
        return [run for run in self._subjects(action_id) if run and not BY_ID[action_id].obstacle(run)]

    def _on_refocus(self) -> None:
        self._read_again.set()
        self._show_keys()

    def _open_fully(self) -> None:
        from ralph_tui.ui.feed import Feed

        self.view.select(self.run)
        deliver = partial(self.call_later, self._take)
        self.run_worker(Feed(self._hosts, lambda: self.view.looking_at, deliver, self._read_again).run())

    def _review(self, only: str | None) -> None:
        from ralph_tui.ui.screens.review import ReviewScreen

        screen = ReviewScreen(
            self.app.keymap, only, self._list.selected_id, lambda: self._runs, self._list.select_when_listed
        )
        self.app.push_screen(screen)

    def _take(self, overview: "Overview") -> None:
        self._top_bar.show(overview.runs, overview.spent_today, [host for host, _ in overview.troubles])
        known, self._troubles = self._troubles, {trouble for _, trouble in overview.troubles}
        for trouble in self._troubles - known:
            if not trouble.endswith("…"):
                self.app.tell(trouble, "warning")
        self._ring_for_news(overview.runs)
        self._take_runs(overview.runs)
        self.view.show(self.run, overview.detail, overview.unreadable)
        self._show()

    def _take_runs(self, runs: list[Summary]) -> None:
        self._runs = runs
        self.set_class(not runs, "empty")
        self._list.show(runs)

    def _ring_for_news(self, runs: list[Summary]) -> None:
        """Ring the bell for what happens while the cockpit is open, and is not the user's own doing."""
        news = {(run.id, health.health(run).word) for run in runs if health.is_news(run)}
        if self._known_news is not None and news - self._known_news:
            self.app.bell()
        self._known_news = news

    def _give_keys(self, to_list: bool) -> None:
        self._is_in_list = to_list
        self._is_zoomed &= not to_list
        self._show()

    def _open_run(self) -> None:
        def look() -> None:
            if not self._list.open_plan():
                self._is_in_list, self._is_zoomed = False, True
            self._show()

        if (run := self.run) and run.session:
            from ralph_tui.ui import watching

            watching.offer_to_watch(self.app, run, self._list.select_when_listed)
        elif run and run.awaits_approval:
            self._review(run.id)
        elif run and health.has_decision(run):
            self._steering([run]).decide(look, partial(self._review, run.id))
        else:
            look()

    def _show(self) -> None:
        if self.run is None:
            self._is_in_list, self._is_zoomed = True, False
        if self._view:
            self._view.shows_only_plots &= self._is_zoomed
            self._view.select(self.run)
        self._lay_out()
        self._show_keys()

    def _lay_out(self) -> None:
        hint = "" if self._is_zoomed else self.app.keymap.spelled(hints.for_run(self.run))
        width, height = self.app.size
        wanted = layout.of(width, height - bool(hint), self._is_zoomed, max(self._list.length, 1))
        facts = wanted, hint, self._view and self._view.shows_only_plots, self._is_in_list, self.run is None
        if facts == self._laid_out:
            return
        self._laid_out = facts
        self._hint.display = bool(hint)
        self._hint.update(shown(hint))
        self._list.display, self._list.styles.height = bool(wanted.list_height), wanted.list_height
        if self._view:
            self._view.display = self.run is not None
            self._view.set_class(not self._is_in_list, "active")
            self._view.lay_out(wanted)

    def _show_keys(self) -> None:
        run = self.run
        decides = self._is_in_list and run is not None and (health.has_decision(run) or run.awaits_approval)
        self._key_bar.show(self.usable(self.offered()), run, decides)

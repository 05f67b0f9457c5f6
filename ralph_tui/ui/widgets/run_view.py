"""The selected run: its header, its plots and its tabs. It knows what the user is looking at."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Container, Vertical

from ralph_tui.display.phrases import agent_words
from ralph_tui.fleet.views.detail import Detail, Focus
from ralph_tui.journal.parts.files import iteration_ends
from ralph_tui.journal.records import Checkpoint
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import one_line
from ralph_tui.ui import internals
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.layout import Layout
from ralph_tui.ui.outside import shown
from ralph_tui.ui.pages import lists, timeline
from ralph_tui.ui.pages.entries import Entry, View
from ralph_tui.ui.widgets.header import Header
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.ui.widgets.plots import Plots
from ralph_tui.ui.widgets.run_rows import repository
from ralph_tui.ui.widgets.tabs import TIMELINE, Tab, TabRow, tabs_of


class RunView(Vertical):
    app: BaseApp

    def __init__(self, on_refocus: Callable[[], object]) -> None:
        super().__init__(classes="pane")
        self._tell_refocus = on_refocus
        self._header, self._plots, self._tab_row, self.pane = Header(), Plots(), TabRow(), Pane()
        self._content = Vertical(self._tab_row, self.pane, id="tabs")
        self.shows_only_plots = False
        self.looking_at = Focus()
        self._wanted_tab = 0
        self._folds: dict[str, bool] = {}
        self._run: Summary | None = None
        self._detail: Detail | None = None
        self._trouble: str | None = None
        self._filled: object = None
        self._layout_now = Layout()

    @property
    def tab(self) -> Tab:
        return tabs_of(self._run)[self.tab_index]

    @property
    def tab_index(self) -> int:
        return self._wanted_tab if self._wanted_tab < len(tabs_of(self._run)) else 0

    @property
    def detail(self) -> Detail | None:
        """The selected run's detail, with the cursor where the keys have put it."""
        detail, wanted = self._detail, self.looking_at
        if detail is None or detail.id != wanted.run:
            return None
        if detail.focus.checkpoint == wanted.checkpoint:
            return detail
        return detail._replace(
            cursor=next((c for c in detail.checkpoints if c.id == wanted.checkpoint), None)
        )

    @property
    def detail_at_pick(self) -> Detail | None:
        """The detail, with the cursor on the iteration or the checkpoint that is picked in the timeline."""
        detail, picked = self.detail, self.pane.picked
        if not (detail and picked and self.tab is TIMELINE):
            return detail
        ends, number = iteration_ends(detail.points, detail.checkpoints), timeline.iteration_of(picked)
        timed = (saved for saved in detail.checkpoints if picked.key == f"checkpoint:{saved.id}")
        return detail._replace(cursor=next(timed, None) if number is None else ends.get(number))

    def compose(self) -> ComposeResult:
        yield self._header
        yield Container(self._plots, self._content, id="body")

    def lay_out(self, layout: Layout) -> None:
        self._layout_now, is_whole = layout, self.shows_only_plots
        self._header.styles.height, self._content.display = layout.header, not is_whole
        self._plots.set_class(bool(layout.plots_width) and not is_whole, "beside")
        self._plots.styles.width = "100%" if is_whole else layout.plots_width or "100%"
        self._plots.styles.height = "100%" if is_whole or layout.plots_width else layout.plots_height
        self._fill()

    def select(self, run: Summary | None) -> None:
        self._run = run
        if (run and run.id) != self.looking_at.run:
            self._folds = {}
            self._refocus(Focus(run.id if run else None))
        else:
            self._fill()

    def show(self, run: Summary | None, detail: Detail | None, trouble: str | None) -> None:
        self._detail, self._trouble = detail, trouble
        self.select(run)

    def pick_tab(self, index: int) -> None:
        if index < len(tabs_of(self._run)):
            self._wanted_tab, self.shows_only_plots = index, False
            self._refocus(self.looking_at)
            self.lay_out(self._layout_now)

    def turn_tab(self, step: int) -> None:
        self.pick_tab((self.tab_index + step) % len(tabs_of(self._run)))

    def toggle_fold(self) -> None:
        entry = self.pane.pick_any()
        if entry and entry.is_open is not None:
            self._folds[entry.key] = not entry.is_open
            self._refocus(self.looking_at)

    def search(self, words: str) -> None:
        self._refocus(self.looking_at._replace(search=words))

    def next_match(self, step: int) -> None:
        self.pane.next_match(step)
        self._fill()

    def follow(self) -> None:
        self._refocus(Focus(self.looking_at.run))
        self.pane.follow()

    def move_cursor(self, step: int) -> None:
        if detail := self.detail:
            moved = _moved_cursor(detail, step)
            self._refocus(Focus(detail.id, moved.id if moved else None))

    def go_to(self, iteration: int) -> bool:
        detail = self.detail
        found = iteration_ends(detail.points, detail.checkpoints).get(iteration) if detail else None
        if found:
            self._refocus(Focus(self.looking_at.run, found.id))
        return found is not None

    def change_plot(self) -> None:
        self._plots.shows_cost = not self._plots.shows_cost
        self._fill()

    def on_plots_pointed(self, message: Plots.Pointed) -> None:
        self.go_to(message.iteration)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.entry:
            self.toggle_fold()

    def on_mount(self) -> None:
        self.call_after_refresh(self._fill)

    def on_resize(self) -> None:
        self._fill()

    def _refocus(self, focus: Focus) -> None:
        opened = frozenset(key for key, is_open in self._folds.items() if is_open)
        self.looking_at = focus._replace(subject=self.tab.subject, opened=opened)
        self._tell_refocus()
        self._fill()

    def _fill(self) -> None:
        run, detail = self._run, self.detail
        if run is None or not self.is_mounted:
            return
        internals.set_title(self, shown(_title(run)))
        self._header.show(run, detail.now if detail else None)
        # Until the newly selected run has been read, the last one stays: blanking it would flicker.
        if detail or self._trouble or run.session:
            self._plots.show(detail, run.kind.has_tasks)
        if run.session:
            self._filled = None
            self.pane.show(lists.session(run.session, self.app.keymap))
        elif self._trouble:
            self._filled = None
            self.pane.show([Entry(self._trouble, "bad")])
        elif detail and detail.focus[1:] == self.looking_at[1:] and not self.shows_only_plots:
            width = self.size.width - self._layout_now.plots_width - 2
            self._fill_pane(View(run, detail, width, self.app.keymap, dict(self._folds)))
        self._tab_row.show(self.tab_index, run, detail.point if detail else run.current, self._note(detail))

    def _fill_pane(self, view: View) -> None:
        if (self.tab_index, view) == self._filled:
            return
        self._filled, cursor = (self.tab_index, view), view.detail.cursor
        nothing = f"Nothing matches “{view.search}”." if view.search else "Nothing yet."
        entries, follows = self.tab.entries(view) or [Entry(nothing, "quiet")], self.tab.follows(view)
        opens_at = f"iteration:{cursor.iteration}" if cursor else None
        self.pane.show(
            entries, (view.run.id, self.tab_index, cursor, follows), follows, opens_at, view.search
        )

    def _note(self, detail: Detail | None) -> str:
        if words := self.looking_at.search:
            return f" “{one_line(words, 12)}” {self.pane.match_count}"
        return f" at {detail.cursor.iteration}" if detail and detail.cursor else ""


def _title(run: Summary) -> str:
    parts = one_line(run.name, 40), repository(run), agent_words(run.agent, run.model)
    return one_line(" · ".join(filter(None, parts)))


def _moved_cursor(detail: Detail, step: int) -> Checkpoint | None:
    """Return the checkpoint that is `step` away from the cursor.

    Past the end return None: there is then no cursor, and the screen follows the run again.
    """
    judged = {point.checkpoint for point in detail.points}
    stops = [c for c in detail.checkpoints if c.id in judged or c == detail.cursor]
    if not stops:
        return None
    index = (stops.index(detail.cursor) if detail.cursor in stops else len(stops)) + step
    return stops[max(index, 0)] if index < len(stops) else None

"""The selected run: its header, its plots and its tabs. It knows what the user is looking at."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical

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
from ralph_tui.ui.pages.entries import Entry, View
from ralph_tui.ui.widgets.header import Header
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.ui.widgets.plots import Plots
from ralph_tui.ui.widgets.run_rows import repository
from ralph_tui.ui.widgets.tabs import PLOTS, TABS, Tab, TabRow


class RunView(Vertical):
    app: BaseApp

    def __init__(self, on_refocus: Callable[[], object]) -> None:
        super().__init__(classes="pane")
        self._tell_refocus = on_refocus
        self._header, self._plots, self._tab_row, self.pane = Header(), Plots(), TabRow(), Pane()
        self._big_plots = Plots()
        self._big_plots.add_class("big", update=False)
        self.looking_at = Focus()
        self.tab_index = 0
        self._folds: dict[str, bool] = {}
        self._run: Summary | None = None
        self._detail: Detail | None = None
        self._trouble: str | None = None
        self._filled: object = None
        self._layout_now = Layout(0, 0, 0, 0, has_tabs=False)

    @property
    def tab(self) -> Tab:
        return TABS[self.tab_index]

    @property
    def has_tabs(self) -> bool:
        return self._layout_now.has_tabs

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

    def compose(self) -> ComposeResult:
        yield from (self._header, self._plots, self._tab_row, self.pane, self._big_plots)

    def lay_out(self, layout: Layout) -> None:
        self._layout_now = layout
        self._header.styles.height, self._plots.styles.height = layout.header, layout.plots
        self._tab_row.display = layout.has_tabs
        self.pane.display = layout.has_tabs and self.tab is not PLOTS
        self._big_plots.display = layout.has_tabs and self.tab is PLOTS
        self._plots.display = bool(layout.plots) and not self._big_plots.display
        self._fill()

    def select(self, run: Summary | None) -> None:
        self._run = run
        if (run and run.id) != self.looking_at.run:
            self._folds = {}
            self._refocus(Focus(run.id if run else None))
        else:
            self._fill()

    def show(self, run: Summary | None, detail: Detail | None, trouble: str | None) -> None:
        before, self._detail, self._trouble = self.detail, detail, trouble
        is_reading = self.tab.subject == "activity" and not self.pane.is_following
        if is_reading and before and detail and before.id == detail.id:
            latest = before.iterations[-1].number
            if detail.iterations[-1].number > latest and not before.cursor:
                # It is open because it is the latest, and must not fold up under a user who is reading it.
                self._folds.setdefault(f"iteration:{latest}", True)
                self._refocus(self.looking_at)
        self.select(run)

    def pick_tab(self, index: int) -> None:
        self.tab_index = index % len(TABS)
        self._refocus(self.looking_at)
        self.lay_out(self._layout_now)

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
            moved = _moved_cursor(detail, step, by_checkpoint=self.tab.subject == "history")
            self._refocus(Focus(detail.id, moved.id if moved else None))

    def go_to(self, iteration: int) -> bool:
        detail = self.detail
        found = iteration_ends(detail.points, detail.checkpoints).get(iteration) if detail else None
        if found:
            self._refocus(Focus(self.looking_at.run, found.id))
        return found is not None

    def change_plot(self) -> None:
        self._plots.shows_cost = self._big_plots.shows_cost = not self._plots.shows_cost
        self._fill()

    def on_plots_pointed(self, message: Plots.Pointed) -> None:
        self.go_to(message.iteration)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.entry:
            self.toggle_fold()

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
        if detail or self._trouble:
            for plots in (self._plots, self._big_plots):
                if plots.display:
                    plots.show(detail)
        if self._trouble:
            self._filled = None
            self.pane.show([Entry(self._trouble, "bad")])
        elif detail and detail.focus[1:] == self.looking_at[1:] and self.pane.display:
            self._fill_pane(View(run, detail, self.size.width - 2, self.app.keymap, dict(self._folds)))
        self._tab_row.show(self.tab_index, run, self._note(detail))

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


def _moved_cursor(detail: Detail, step: int, by_checkpoint: bool) -> Checkpoint | None:
    """Return the checkpoint that is `step` away from the cursor.

    Past the end return None: there is then no cursor, and the screen follows the run again.
    """
    judged = {point.checkpoint for point in detail.points}
    stops = [c for c in detail.checkpoints if by_checkpoint or c.id in judged or c == detail.cursor]
    if not stops:
        return None
    # With no cursor the timeline shows its last checkpoint, so the first step back leaves that one.
    index = (stops.index(detail.cursor) if detail.cursor in stops else len(stops) - by_checkpoint) + step
    return stops[max(index, 0)] if index < len(stops) else None

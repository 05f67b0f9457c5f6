"""The list of runs. It draws only the rows that are in view."""

from collections.abc import Callable, Sequence

from textual import events
from textual.content import Content

from ralph_tui.display import health
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.widgets import run_rows
from ralph_tui.ui.widgets.rows import Rows

CARDS_BELOW = 60
_FRAME = 2
_POINTER = 2
# The two bars, the frame, the verdict and a small plot.
_BELOW_CARDS = 16
# The runs arrive with the worst first, and a sort keeps that order among equals.
_ORDERS: tuple[tuple[str, Callable[[Summary], float | str]], ...] = (
    ("", lambda _: 0),
    ("newest first", lambda run: -run.created_at),
    ("by name", lambda run: run.name.lower()),
    ("by cost", lambda run: -(run.cost_usd or 0)),
)


class RunList(Rows):
    def __init__(self, selected: str | None, on_selected: Callable[[], object]) -> None:
        super().__init__()
        # Not a message, which would put the rest of the screen a frame behind the list.
        self._tell_selected = on_selected
        self.selected_id = selected
        """By id: the order changes, and a key must act on the run that the user chose."""
        self.awaited_id: str | None = None
        """A run that has just been started, to be selected when it shows."""
        self.alone = False
        """Show only the selected run."""
        self.words = ""
        """The filter."""
        self._order = 0
        self._all: Sequence[Summary] = ()
        self._runs: Sequence[Summary] = ()
        self._top = 0
        self._in_view: object = None
        self._heading: list[Content] = []
        self._drawn: list[list[Content]] = []
        self._titles = "", ""

    @property
    def selected(self) -> Summary | None:
        return self._runs[self._index] if self._runs else None

    def show(self, runs: Sequence[Summary]) -> None:
        self._all, before = runs, self.selected_id
        if any(run.id == self.awaited_id for run in runs):
            self.selected_id, self.awaited_id = self.awaited_id, None
        words = self.words.lower().split()
        matching = [run for run in runs if all(word in _searchable(run) for word in words)]
        self._runs = sorted(matching, key=_ORDERS[self._order][1])
        self.selected_id = self._runs[self._index].id if self._runs else None
        self.fit()
        if self.selected_id != before:
            self._tell_selected()

    def filter(self, words: str) -> None:
        self.words = words
        self.show(self._all)

    def sort_another_way(self) -> None:
        self._order = (self._order + 1) % len(_ORDERS)
        self.show(self._all)

    def move(self, step: int) -> None:
        self._select(self._index + step)

    def fit(self) -> None:
        rows = self._rows
        self._top = max(min(self._top, self._index, len(self._runs) - rows), self._index - rows + 1, 0)
        self.styles.height = _FRAME + (rows * 2 if self._as_cards else rows + 1)
        notes = [_ORDERS[self._order][0], f"“{self.words}”" if self.words else ""]
        position = f"{self._index + 1} of {len(self._runs)}" if rows < len(self._runs) else ""
        if (titles := (" · ".join(["Runs", *filter(None, notes)]), position)) != self._titles:
            self._titles = titles
            self.border_title, self.border_subtitle = shown(titles[0]), position
        self.redraw()

    def draw(self) -> list[Content]:
        width, visible = self.size.width - _POINTER - 1, self._runs[self._top : self._top + self._rows]
        if not visible:
            return [shown("  No run matches. Esc clears the filter.", "quiet")]
        # Moving the selection leaves the table as it is, and most clocks are out of view.
        in_view = width, visible, [(health.working_time(run), health.health(run)) for run in visible]
        if in_view != self._in_view:
            self._in_view = in_view
            self._lay_out(visible, width)
        marked = map(self._marked, visible, self._drawn)
        return [*self._heading, *(line for parts in marked for line in parts)]

    def _lay_out(self, visible: Sequence[Summary], width: int) -> None:
        if self._as_cards:
            self._heading, self._drawn = [], [run_rows.card(run, width) for run in visible]
        else:
            table = run_rows.columns(visible, width)
            self._heading = [fitted(" " * _POINTER + run_rows.heading(table), self.size.width)]
            self._drawn = [[run_rows.row(run, table)] for run in visible]

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (self._as_cards or offset.y):
            self._select(self._top + (offset.y // 2 if self._as_cards else offset.y - 1))

    def on_mouse_scroll_down(self) -> None:
        self.move(+1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    @property
    def _index(self) -> int:
        return next((index for index, run in enumerate(self._runs) if run.id == self.selected_id), 0)

    @property
    def _as_cards(self) -> bool:
        return self.app.size.width < CARDS_BELOW

    @property
    def _rows(self) -> int:
        height = self.app.size.height
        in_table = max((height - 16) // 2, min(height - 19, 4))
        room = (height - _BELOW_CARDS) // 2 if self._as_cards else in_table
        return 1 if self.alone else max(min(len(self._runs), room), 1)

    def _select(self, index: int) -> None:
        if 0 <= index < len(self._runs):
            self.selected_id = self._runs[index].id
            self.fit()
            self._tell_selected()

    def _marked(self, run: Summary, parts: list[Content]) -> list[Content]:
        chosen = run.id == self.selected_id
        pointers = [shown("▸ " if chosen else "  ", "heading"), Content("  ")]
        whole = [fitted(pointers[number] + part, self.size.width) for number, part in enumerate(parts)]
        return [line.stylize_before("on $primary 15%") if chosen else line for line in whole]


def _searchable(run: Summary) -> str:
    kinds = " ".join(flag.kind for flag in run.active_flags)
    words = run.name, run.id, health.state_word(run), health.health(run).word, kinds, run.repo
    return " ".join(words).lower()

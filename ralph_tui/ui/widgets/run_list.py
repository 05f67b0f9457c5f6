"""The list of runs. It draws only the rows that are in view."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ralph_tui.journal.summary import Summary
from ralph_tui.ui.outside import fitted, lines, shown
from ralph_tui.ui.widgets import run_rows

CARDS_BELOW = 60
_FRAME = 2
_POINTER = 2


class RunList(Widget):
    class Selected(Message):
        pass

    def __init__(self, selected: str | None) -> None:
        super().__init__()
        self.selected_id = selected
        """By id: the order changes, and a key must act on the run that the user chose."""
        self.alone = False
        """Show only the selected run."""
        self._runs: Sequence[Summary] = ()
        self._top = 0

    @property
    def selected(self) -> Summary | None:
        return self._runs[self._place] if self._runs else None

    def show(self, runs: Sequence[Summary]) -> None:
        self._runs = runs
        self.selected_id = runs[self._place].id if runs else None
        self.fit()

    def move(self, step: int) -> None:
        self._select(self._place + step)

    def fit(self) -> None:
        rows = self._rows
        self._top = max(min(self._top, self._place, len(self._runs) - rows), self._place - rows + 1, 0)
        self.styles.height = _FRAME + (rows * 2 if self._as_cards else rows + 1)
        self.border_title = "Runs"
        self.border_subtitle = f"{self._place + 1} of {len(self._runs)}" if rows < len(self._runs) else ""
        self.refresh()

    def render(self) -> Content:
        width, visible = self.size.width - _POINTER - 1, self._runs[self._top : self._top + self._rows]
        if self._as_cards:
            return lines([line for run in visible for line in self._marked(run, run_rows.card(run, width))])
        table = run_rows.columns(visible, width)
        rows = [line for run in visible for line in self._marked(run, [run_rows.row(run, table)])]
        return lines([fitted(" " * _POINTER + run_rows.heading(table), self.size.width), *rows])

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (self._as_cards or offset.y):
            self._select(self._top + (offset.y // 2 if self._as_cards else offset.y - 1))

    def on_mouse_scroll_down(self) -> None:
        self.move(+1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    @property
    def _place(self) -> int:
        return next((place for place, run in enumerate(self._runs) if run.id == self.selected_id), 0)

    @property
    def _as_cards(self) -> bool:
        return self.app.size.width < CARDS_BELOW

    @property
    def _rows(self) -> int:
        height = self.app.size.height
        room = (height - 2 - _FRAME) // 2 if self._as_cards else max((height - 16) // 2, min(height - 19, 4))
        return 1 if self.alone else max(min(len(self._runs), room), 1)

    def _select(self, place: int) -> None:
        if 0 <= place < len(self._runs):
            self.selected_id = self._runs[place].id
            self.fit()
            self.post_message(self.Selected())

    def _marked(self, run: Summary, parts: list[Content]) -> list[Content]:
        chosen = run.id == self.selected_id
        pointers = [shown("▸ " if chosen else "  ", "heading"), Content("  ")]
        whole = [
            fitted(pointer + part, self.size.width) for pointer, part in zip(pointers, parts, strict=False)
        ]
        return [line.stylize_before("on $primary 15%") if chosen else line for line in whole]

"""A row of the form that shows one choice."""

from rich.cells import cell_len
from textual.containers import Horizontal
from textual.widgets import Button, Label, Static

from ralph_tui.system.text import one_line
from ralph_tui.ui.outside import shown

_AROUND_THE_WORDS = 16
"""The columns taken by the label, the button's padding and its arrow."""
_GAP = 2


class MenuRow(Horizontal):
    """A row whose button opens a menu."""

    def __init__(self, label: str, button_id: str) -> None:
        self.button, self._aside = Button(id=button_id, classes="menu", compact=True), Static(classes="aside")
        super().__init__(Label(label), self.button, self._aside, classes="row")
        self._chosen = self._detail = self._remark = ""

    def show(self, chosen: str, detail: str = "", remark: str = "") -> None:
        self._chosen, self._detail, self._remark = one_line(chosen), one_line(detail), one_line(remark)
        self._fit()

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        """Fit the row to its width.

        Where room is short the remark is dropped first, and then both the choice and its detail are cut.
        """
        room = max((self.size.width or self.app.size.width) - _AROUND_THE_WORDS, 8)
        words = shown(self._chosen).truncate(room, ellipsis=True)
        if self._detail:
            words = words.truncate(max(room - cell_len(self._detail) - 3, room // 2), ellipsis=True)
            words += " (" + shown(self._detail).truncate(room - words.cell_length - 3, ellipsis=True) + ")"
        self.button.label = words + " ▾"
        self.button.refresh(layout=True)
        fits = words.cell_length + _GAP + cell_len(self._remark) <= room
        self._aside.update(shown(self._remark if fits else ""))

"""The built-in editor of a brief, for a user who has set no $EDITOR."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from ralph_tui.fleet import briefs
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain
from ralph_tui.ui.outside import shown
from ralph_tui.ui.screens.dialogs import Dialog
from ralph_tui.ui.teller import Teller


class BriefEditor(Dialog):
    app: Teller
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save"),
        Binding("escape", "leave"),
    ]

    def __init__(self, folder: RunFolder, name: str, text: str) -> None:
        from textual.widgets import TextArea  # Slow to import, and rarely needed.

        super().__init__()
        self._folder, self._heading, self._original = folder, f"The brief of {name}", plain(text)
        self._area = TextArea(self._original, show_line_numbers=True, compact=True)
        self._mistake = Static(id="mistake")

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Ctrl-s saves · Esc closes", self._area, self._mistake)

    def action_save(self) -> None:
        text = self._area.text

        def save() -> str | InputError:
            briefs.keep_draft(self._folder, text)
            try:
                return briefs.apply_draft(self._folder)
            except InputError as error:
                return error

        self.app.fetch(save, self._saved)

    def action_leave(self) -> None:
        text = self._area.text
        if text != self._original:
            self.app.fetch(lambda: briefs.keep_draft(self._folder, text), lambda _: None)
            self.app.tell("Not applied. Your draft is kept for the next edit (e).")
        self.close()

    def _saved(self, outcome: str | InputError) -> None:
        if isinstance(outcome, InputError):
            self._mistake.update(shown(str(outcome), "bad"))
        else:
            self.app.tell(outcome)
            self.close()

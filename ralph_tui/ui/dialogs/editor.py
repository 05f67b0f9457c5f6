"""The built-in editor of a brief, for a user who has set no $EDITOR."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea

from ralph_tui.brief import editing
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.control.edit import ApplyText, KeepDraft
from ralph_tui.fleet.remote import machines
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import plain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Dialog
from ralph_tui.ui.outside import shown


class BriefEditor(Dialog):
    app: BaseApp
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save"), Binding("escape", "leave")]

    def __init__(self, run_id: str, name: str, text: str) -> None:
        super().__init__()
        self._run_id, self._heading, self._original = run_id, f"The brief of {name}", plain(text)
        self._area = _area(text)
        self._mistake = Static(id="mistake")

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Ctrl-s saves · Esc closes", self._area, self._mistake)

    def action_save(self) -> None:
        text = self._area.text

        def save() -> str | InputError:
            try:
                return machines.carry_out(ApplyText(self._run_id, text))
            except InputError as error:
                return error

        self.app.fetch(save, self._saved)

    def action_leave(self) -> None:
        text = self._area.text
        if text != self._original:
            self.app.fetch(lambda: machines.do(KeepDraft(self._run_id, text)), lambda _: None)
            self.app.tell(self.app.keymap.spelled("Not applied. Your draft is kept for later {edit}."))
        self.close()

    def _saved(self, outcome: str | InputError) -> None:
        if isinstance(outcome, InputError):
            self._mistake.update(shown(str(outcome), "bad"))
        else:
            self.app.tell(outcome)
            self.close()


class TextEditor(Dialog):
    """The form's draft as plain text, for the keys that have no field."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s,f2,escape", "take", priority=True)]

    def __init__(self, draft: BriefSource) -> None:
        super().__init__()
        self._filename, self._area, self._mistake = draft.filename, _area(draft.text), Static(id="mistake")

    def compose(self) -> ComposeResult:
        yield self.frame("The brief as text", "F2 or Esc returns · Ctrl-z undoes", self._area, self._mistake)

    def action_take(self) -> None:
        try:
            editing.with_key(BriefSource(self._filename, self._area.text), "name", None).written()
        except InputError as error:
            self._mistake.update(shown(str(error), "bad"))
        else:
            self.close(self._area.text)


def _area(text: str) -> TextArea:
    return TextArea(plain(text), show_line_numbers=True, compact=True)

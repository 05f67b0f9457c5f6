"""Dialogs. Escape backs out of each."""

import textwrap
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from ralph_tui.ui.actions import ACTIONS
from ralph_tui.ui.outside import lines, shown

_KEY_WIDTH = 6


class Dialog(ModalScreen[str | None]):
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > Vertical {
        width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: $surface; border: round $primary;
    }
    Dialog OptionList, Dialog OptionList:focus {
        border: none; padding: 0; margin-top: 1; max-height: 60vh;
        background: $surface; background-tint: $surface 0%;
        text-wrap: nowrap; text-overflow: ellipsis; scrollbar-size-vertical: 1;
    }
    Dialog VerticalScroll { height: auto; max-height: 100%; scrollbar-size-vertical: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def frame(self, title: str, keys: str, *children: Widget) -> Vertical:
        box = Vertical(*children)
        box.border_title, box.border_subtitle = shown(title), shown(keys)
        return box


class Choice(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "move(1)"), Binding("k", "move(-1)")]

    def __init__(self, title: str, about: str, options: dict[str, str]) -> None:
        super().__init__()
        self._heading, self._about = title, about
        self._answers = list(options)
        self._list = OptionList(*(Option(shown(label)) for label in options.values()))

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Enter chooses · Esc cancels", Static(shown(self._about)), self._list)

    def action_move(self, step: int) -> None:
        self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._answers)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._answers[event.option_index])


class Question(Dialog):
    def __init__(self, title: str, placeholder: str) -> None:
        super().__init__()
        self._heading, self._placeholder = title, placeholder

    def compose(self) -> ComposeResult:
        keys = "Enter sends · Esc cancels · F12 stops all"
        yield self.frame(self._heading, keys, Input(placeholder=self._placeholder))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def compose(self) -> ComposeResult:
        width = min(self.app.size.width, 76) - 5 - _KEY_WIDTH
        rows = [
            Content.assemble(shown(f"{'' if place else action.shown:<{_KEY_WIDTH}}", "heading"), part)
            for action in sorted(ACTIONS, key=lambda action: action.id not in ("panic", "quit"))
            for place, part in enumerate(textwrap.wrap(action.help, width))
        ]
        keys = "↓ more · Esc closes" if len(rows) + 2 > self.app.size.height else "Esc closes"
        yield self.frame("Keys", keys, VerticalScroll(Static(lines(rows))))

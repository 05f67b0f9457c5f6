"""Dialogs. Escape backs out of each."""

import asyncio
from collections.abc import Callable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.outside import shown

_AROUND_A_LIST = 8
Answer = TypeVar("Answer")


class Modal(ModalScreen[Answer | None]):
    """A screen that takes all keys, and closes with an answer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self) -> None:
        super().__init__()
        self.ready = asyncio.Event()
        """Set once the screen takes keys."""

    def on_mount(self) -> None:
        self.ready.set()

    def close(self, answer: Answer | None = None) -> None:
        """Close with `answer`, only once.

        Over a slow link a second Enter can arrive before the dialog goes.
        """
        if self.is_active:
            self.dismiss(answer)

    def action_close(self) -> None:
        self.close()


class Dialog(Modal[str]):
    CSS_PATH = "dialogs.tcss"

    def on_mount(self) -> None:
        self.set_focus(next((widget for widget in self.query("*") if widget.can_focus), None))

    def frame(self, title: str, keys: str, *children: Widget) -> Vertical:
        box = Vertical(*children, classes="frame")
        box.border_title, box.border_subtitle = shown(title), shown(keys)
        return box


def ask(app: BaseApp, dialog: Dialog, operation: Callable[[str], str], meanwhile: str) -> None:
    def answered(answer: str | None) -> None:
        if answer:
            app.do(lambda: operation(answer), meanwhile)

    app.push_screen(dialog, answered)


class Choice(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j,down", "move(1)"), Binding("k,up", "move(-1)")]

    def __init__(self, title: str, about: str, options: dict[str, str]) -> None:
        super().__init__()
        self._heading, self._about = title, about
        self._list = OptionList(*(Option(shown(label), id=answer) for answer, label in options.items()))

    def compose(self) -> ComposeResult:
        about = [Static(shown(self._about), classes="about")] if self._about else []
        yield self.frame(self._heading, "Enter chooses · Esc cancels", *about, self._list)

    def on_mount(self) -> None:
        self._list.styles.height = max(min(self._list.option_count, self.app.size.height - _AROUND_A_LIST), 1)

    def action_move(self, step: int) -> None:
        if self._list.option_count:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % self._list.option_count

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close(event.option_id)


class Picker(Choice):
    """A choice that narrows as the user types."""

    def __init__(
        self, title: str, options: dict[str, str], preview: Callable[[str], object] | None = None
    ) -> None:
        super().__init__(title, "", options)
        self._options, self._preview = options, preview

    def compose(self) -> ComposeResult:
        field = Input(placeholder="Type to narrow the list", compact=True)
        yield self.frame(self._heading, "Enter chooses · Esc cancels", field, self._list)

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.lower().split()
        options = self._options.items()
        found = {key: text for key, text in options if all(w in f"{key} {text}".lower() for w in words)}
        self._list.set_options(Option(shown(text), id=key) for key, text in found.items())
        if not found:
            self._list.add_option(Option("Nothing matches.", disabled=True))
        self._list.highlighted = 0 if found else None

    def on_input_submitted(self) -> None:
        if self._list.highlighted_option and self._list.highlighted_option.id:
            self.close(self._list.highlighted_option.id)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._preview and event.option_id:
            self._preview(event.option_id)


class Question(Dialog):
    def __init__(self, title: str, placeholder: str, value: str = "") -> None:
        super().__init__()
        self._heading, self._field = title, Input(value, placeholder, compact=True)

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Enter · Esc cancels · F12 stops all", self._field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.close(event.value.strip())

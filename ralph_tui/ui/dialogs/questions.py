"""Dialogs. Escape backs out of each."""

import asyncio
from collections.abc import Callable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.outside import shown

_AROUND_A_LIST, _AROUND_A_CARD = 8, 7
_TALLEST_PICKER = 24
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
        self._fit()

    def _fit(self) -> None:
        self._list.styles.height = max(min(self._list.option_count, self.app.size.height - _AROUND_A_LIST), 1)

    def action_move(self, step: int) -> None:
        if self._list.option_count:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % self._list.option_count

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close(event.option_id)


def confirm(app: BaseApp, title: str, about: str, words: str, then: Callable[[], object]) -> None:
    """Ask before an action whose key means something else elsewhere. Enter alone declines."""

    def answered(yes: str | None) -> None:
        if yes:
            then()

    app.push_screen(Choice(title, about, {"": "No", "yes": words}), answered)


class Evidence(VerticalScroll, can_focus=False):
    """Text that a dialog shows whole. The paging keys scroll it if it is too long."""

    PAGING: ClassVar[list[BindingType]] = [
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(self, text: str) -> None:
        super().__init__(Static(shown(text)))

    def page(self, step: int) -> None:
        self.scroll_relative(y=step * max(self.size.height - 1, 1), animate=False)


class Card(Choice):
    """A decision. A digit takes a way at once."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(digit), f"take({digit - 1})") for digit in range(1, 10)),
        *Evidence.PAGING,
    ]

    def __init__(self, title: str, evidence: str, ways: dict[str, str]) -> None:
        super().__init__(title, "", {way: f"{n} {words}" for n, (way, words) in enumerate(ways.items(), 1)})
        self._evidence, self._ways = Evidence(evidence), list(ways)

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Enter or a digit chooses · Esc closes", self._evidence, self._list)

    def _fit(self) -> None:
        self._evidence.styles.max_height = max(self.app.size.height - len(self._ways) - _AROUND_A_CARD, 2)

    def action_take(self, index: int) -> None:
        if index < len(self._ways):
            self.close(self._ways[index])

    def action_page(self, step: int) -> None:
        self._evidence.page(step)


class Picker(Choice):
    """A choice that narrows as the user types."""

    def __init__(
        self,
        title: str,
        options: dict[str, str],
        preview: Callable[[str], object] | None = None,
        if_searched: dict[str, str] | None = None,
    ) -> None:
        """Create the picker. The options in `if_searched` are listed only when the user's words find them."""
        super().__init__(title, "", options)
        self._options, self._preview, self._if_searched = options, preview, if_searched or {}

    def compose(self) -> ComposeResult:
        field = Input(placeholder="Type to search", compact=True)
        yield self.frame(self._heading, "Enter chooses · Esc cancels", field, self._list)

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.lower().split()
        options = (self._options | self._if_searched if words else self._options).items()
        found = {key: text for key, text in options if all(w in f"{key} {text}".lower() for w in words)}
        # An option's own name is the best match.
        found = dict(sorted(found.items(), key=lambda item: item[0] != "_".join(words)))
        self._list.set_options(Option(shown(text), id=key) for key, text in found.items())
        if not found:
            self._list.add_option(Option("Nothing matches.", disabled=True))
        self._list.highlighted = 0 if found else None

    def _fit(self) -> None:
        rows = len(self._options) + len(self._if_searched)
        self._list.styles.height = max(min(rows, self.app.size.height - _AROUND_A_LIST, _TALLEST_PICKER), 1)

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

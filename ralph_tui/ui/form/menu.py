"""A list that drops down from a field, and narrows as the user types."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import one_line
from ralph_tui.ui.dialogs.questions import Modal
from ralph_tui.ui.outside import fitted, shown

_MOST_ROWS = 16
_AROUND_THE_LIST = 5
_WIDEST, _WIDEST_COLUMN = 76, 34


class Item(NamedTuple):
    title: str
    choose: Callable[[], object]
    """Called when the item is chosen. If it raises, the menu stays open and says why."""
    about: str = ""
    is_current: bool = False
    completion: str = ""
    """What Tab makes of the typed text."""


def matching(items: list[Item], typed: str) -> list[Item]:
    """Return the items that match the typed words. Those that have the words in their title come first."""
    words = typed.lower().split()
    found = [item for item in items if all(word in f"{item.title} {item.about}".lower() for word in words)]
    return sorted(found, key=lambda item: not all(word in item.title.lower() for word in words))


def _rows(items: list[Item]) -> list[Content]:
    """Return a row for each item. The `about` texts form a column, which only a long title pushes aside."""
    titles = [shown(f"{'●' if item.is_current else ' '} {one_line(item.title)}  ") for item in items]
    column = max((title.cell_length for title in titles if title.cell_length <= _WIDEST_COLUMN), default=0)
    return [
        fitted(title, max(column, title.cell_length)) + shown(one_line(item.about), "quiet")
        for title, item in zip(titles, items, strict=True)
    ]


class Menu(Modal[None]):
    """A drop-down menu in which Enter acts at once.

    `Select` acts through messages, which the next keys would overtake.
    """

    CSS_PATH = "menu.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", priority=True),
        Binding("tab", "complete", priority=True),
        Binding("down,ctrl+n", "move(1)", priority=True),
        Binding("up,ctrl+p,shift+tab", "move(-1)", priority=True),
        Binding("escape,ctrl+c", "close", priority=True),
    ]

    def __init__(
        self,
        title: str,
        items_for: Callable[[str], list[Item]],
        below: Widget | None = None,
        hint: str = "Type to narrow the list",
    ) -> None:
        super().__init__()
        self._items_for, self._below = items_for, below
        self._items: list[Item] = []
        self._listed_for: str | None = None
        self._field = Input(placeholder=hint, compact=True, select_on_focus=False)
        self._list, self._mistake = OptionList(compact=True), Static()
        self._list.can_focus = False
        self._frame = Vertical(self._field, self._list, self._mistake)
        self._frame.border_title, self._frame.border_subtitle = shown(title), "Enter chooses · Esc cancels"

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._fill()

    def on_resize(self) -> None:
        self._place()

    def on_input_changed(self) -> None:
        self._fill()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.close()

    async def on_option_list_option_selected(self) -> None:
        await self.action_choose()

    def action_move(self, step: int) -> None:
        self._fill()
        if self._items:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._items)

    def action_complete(self) -> None:
        if (item := self._highlighted()) and item.completion:
            self._field.value = item.completion
            self._field.cursor_position = len(item.completion)
        else:
            self.action_move(1)

    async def action_choose(self) -> None:
        if item := self._highlighted():
            try:
                item.choose()
            except (CockpitError, OSError) as error:
                self._mistake.update(shown(f"✖ {explain(error)}", "bad"))
                self._mistake.display = True
                return
            self.close()
            if isinstance(self.app.screen, Modal):
                await self.app.screen.ready.wait()

    def _highlighted(self) -> Item | None:
        self._fill()
        return self._items[self._list.highlighted or 0] if self._items else None

    def _fill(self) -> None:
        typed = self._field.value.strip()
        if typed == self._listed_for:
            return
        self._listed_for, self._items = typed, self._items_for(typed)
        rows = _rows(self._items)
        self._list.set_options(rows or [Option("  Nothing matches." if typed else "", disabled=True)])
        current = (index for index, item in enumerate(self._items) if item.is_current and not typed)
        self._list.highlighted = next(current, 0) if rows else None
        self._mistake.display = False
        self._place()

    def _place(self) -> None:
        width, height = self.app.size
        room = min(max(height - _AROUND_THE_LIST, 1), _MOST_ROWS)
        under = self._below.region if self._below and self._below.region else None
        own_width = min(width, _WIDEST)
        left, top = (under.x - 2, under.bottom) if under else ((width - own_width) // 2, height // 4)
        top = max(min(top, height - _AROUND_THE_LIST - min(room, 6)), 0)
        self._list.styles.max_height = min(room, max(height - top - _AROUND_THE_LIST, 1))
        self._frame.styles.width = own_width
        self._frame.styles.offset = max(min(left, width - own_width), 0), top

"""A scrolling list of entries, of which only the visible lines are drawn."""

import re
from functools import lru_cache

from rich.console import Console
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ralph_tui.display.narration import LABEL_WIDTH
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages.entries import Entry, diff_tone
from ralph_tui.ui.widgets.rows import painted

_CLOCK_NEEDS = 56
_TALLEST_ENTRY = 40
_CONSOLE = Console()


class Pane(ScrollView, can_focus=False):
    class Picked(Message):
        def __init__(self, pane: "Pane", key: str) -> None:
            super().__init__()
            self.pane, self.key = pane, key

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._entries: list[Entry] = []
        self._lines: list[tuple[str, Content]] = []
        """Each with the key of its entry."""
        self._subject: object = None
        self._follows = False
        self._at_end = True
        self._picked: str | None = None
        self._expanded: set[str] = set()
        self._search = ""

    def show(
        self,
        entries: list[Entry],
        key: object = None,
        follows: bool = False,
        picked: str | None = None,
        search: str = "",
    ) -> None:
        """A new `key` is another subject, which opens at its top, or with `follows` at its end."""
        afresh, unchanged = key != self._subject, entries == self._entries and picked in (None, self._picked)
        self._entries, self._subject, self._follows, self._search = entries, key, follows, search
        self._picked = picked or (None if afresh else self._picked)
        if afresh:
            self.scroll_to(y=0, animate=False, immediate=True, force=True)
            self._at_end = True
        # While the user reads further up, the text holds still.
        if afresh or not (unchanged or (follows and not self._is_following)):
            self._lay_out()

    def follow(self) -> None:
        self._at_end, self._picked = True, None
        self._lay_out()

    def page(self, step: int) -> None:
        self.scroll_relative(y=step * max(self.size.height - 1, 1), animate=False, immediate=True, force=True)

    def step(self, step: int) -> None:
        """To the next entry that can be expanded; if there is none, by a line."""
        keys = list(dict.fromkeys(key for key, _ in self._lines if key))
        first = len(keys) - 1 if self._follows else 0
        index = keys.index(self._picked) + step if self._picked in keys else first
        if 0 <= index < len(keys):
            self._picked = keys[index]
            self._reveal()
        else:
            self.scroll_relative(y=step, animate=False, immediate=True, force=True)

    def toggle(self) -> None:
        if self._picked is None:
            self.step(0)
        self._expanded ^= {self._picked or ""}
        self._lay_out()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = offset.y + self.scroll_offset.y if offset else len(self._lines)
        if index < len(self._lines) and (key := self._lines[index][0]):
            self._picked = key
            self.toggle()
            self.post_message(self.Picked(self, key))

    def on_resize(self) -> None:
        self._lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        returned = not self._at_end and new_value >= self.max_scroll_y
        self._at_end = new_value >= self.max_scroll_y
        if returned and self._is_following:
            self.call_later(self._lay_out)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self._lines), 1)

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        key, line = self._lines[index] if index < len(self._lines) else ("", Content(""))
        is_picked = key == self._picked and bool(key) and (index == 0 or self._lines[index - 1][0] != key)
        line = fitted(shown("▸" if is_picked else " ", "heading") + line, width)
        if self._search:
            line = line.highlight_regex(re.compile(re.escape(self._search), re.IGNORECASE), style="reverse")
        if is_picked:
            line = line.stylize_before("on $primary 15%")
        return painted(self, line, width)

    @property
    def _is_following(self) -> bool:
        return self._follows and self._at_end and self._picked is None

    def _lay_out(self) -> None:
        width, stays_at_end = self.scrollable_content_region.width, self._is_following
        wrapped = ((e.key, _wrapped(e, width - 1, e.key in self._expanded)) for e in self._entries if width)
        self._lines = [(key, line) for key, lines in wrapped for line in lines]
        self.virtual_size = Size(width, len(self._lines))
        if stays_at_end:
            self.scroll_to(y=len(self._lines), animate=False, immediate=True, force=True)
        self._reveal()

    def _reveal(self) -> None:
        indexes = [index for index, (key, _) in enumerate(self._lines) if key and key == self._picked]
        if indexes:
            top = min(max(self.scroll_offset.y, indexes[-1] + 1 - self.size.height), indexes[0])
            self.scroll_to(y=0 if top == 1 else top, animate=False, immediate=True, force=True)
        self.refresh()


@lru_cache(maxsize=8192)
def _wrapped(entry: Entry, width: int, expanded: bool) -> list[Content]:
    if entry.spans is not None:
        return [Content("").join(shown(entry.text[start:end], tone) for start, end, tone in entry.spans)]
    clock = f"{entry.time}  " if entry.time and width >= _CLOCK_NEEDS else ""
    label = f"{entry.label:<{LABEL_WIDTH}} " if entry.label else ""
    margin = shown(clock, "quiet") + shown(label, "quiet" if entry.tone == "plain" else entry.tone)
    room, indent = max(width - margin.cell_length, 8), Content(" " * margin.cell_length)
    sign = (" [−]" if expanded else " [+]") if entry.detail else ""
    parts = _folded(entry.text + sign, room)
    if len(parts) > _TALLEST_ENTRY:
        parts = [*parts[:_TALLEST_ENTRY], "…"]
    lines = [(indent if index else margin) + shown(part, entry.tone) for index, part in enumerate(parts)]
    for line in entry.detail.split("\n") if expanded and entry.detail else ():
        lead = indent + shown("│ ", "quiet")
        lines += [lead + shown(part, diff_tone(line)) for part in _folded(line, room - 2)]
    return lines


def _folded(text: str, width: int) -> list[str]:
    lines = shown(text).plain.split("\n")
    fitting = (
        [line] if len(line) <= width and line.isascii() else _words_wrapped(line, width) for line in lines
    )
    return [part for parts in fitting for part in parts]


def _words_wrapped(line: str, width: int) -> list[str]:
    return [part.plain.rstrip() for part in Text(line).wrap(_CONSOLE, width)] or [""]

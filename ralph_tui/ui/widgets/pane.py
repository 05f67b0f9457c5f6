"""A scrolling list of entries, of which only the visible lines are laid out and drawn."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.widgets.rows import painted, selectable, selected_text

_AROUND_A_MATCH = 2
_PAINTED_AT_ONCE, _STRIPS_KEPT = 6, 300


class Pane(ScrollView, can_focus=False):
    class Clicked(Message):
        def __init__(self, pane: "Pane", entry: Entry | None) -> None:
            super().__init__()
            self.pane, self.entry = pane, entry

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._entries: Sequence[Entry] = ()
        self._starts = [0]
        """The line on which each entry begins, and after them the number of lines."""
        self._width = 0
        self._subject: object = None
        self._follows = False
        self._at_end = True
        self._picked: str | None = None
        self._search: re.Pattern[str] | None = None
        self._matches: list[int] = []
        """The indexes of the entries that match the search."""
        self._match = 0
        self._strips: LRUCache[object, Strip] = LRUCache(_STRIPS_KEPT)

    @property
    def picked(self) -> Entry | None:
        return next((entry for entry in self._entries if entry.key and entry.key == self._picked), None)

    @property
    def is_following(self) -> bool:
        return self._follows and self._at_end and self._picked is None

    @property
    def match_count(self) -> str:
        return f"{self._match + 1} of {len(self._matches)}" if self._matches else "no match"

    def has_match_beyond(self, step: int) -> bool:
        return 0 <= self._match + step < len(self._matches)

    def show(
        self,
        entries: Sequence[Entry],
        key: object = None,
        follows: bool = False,
        opens_at: str | None = None,
        search: str = "",
    ) -> None:
        """Show these entries.

        A new `key` means another subject, which opens at its top, at the entry `opens_at`, or with `follows`
        at its end.
        """
        pattern = re.compile(re.escape(search), re.IGNORECASE) if search else None
        is_new, is_new_search = key != self._subject, pattern != self._search
        if not (is_new or is_new_search or entries != self._entries):
            return
        anchor, had_matches = None if is_new else self._anchor(), bool(self._matches)
        self._entries, self._subject, self._follows, self._search = entries, key, follows, pattern
        self._picked = opens_at if is_new else self._picked
        self._at_end |= is_new
        self._matches = (
            [n for n, entry in enumerate(entries) if pattern.search(entry.text)] if pattern else []
        )
        self._match = 0 if is_new or is_new_search else min(self._match, max(len(self._matches) - 1, 0))
        self._lay_out(anchor)
        if is_new and opens_at:
            self._scroll(next((self._starts[n] for n, e in enumerate(entries) if e.key == opens_at), 0))
        if is_new or is_new_search or not had_matches:
            self.next_match(0)

    def pick(self, key: str | None) -> None:
        if key != self._picked:
            self._picked = key
            self._reveal_picked()
            self.refresh()

    def follow(self) -> None:
        self._at_end, self._picked = True, None
        self._scroll(self._starts[-1])

    def to_top(self) -> None:
        self._picked = None
        self._scroll(0)

    def page(self, step: int) -> None:
        self._scroll(self._top + step * max(self.size.height - 1, 1))

    def step(self, step: int) -> None:
        """Move to the next entry that can be picked, if it is in view or just beyond. Else scroll a line."""
        first, last = self._index_at(self._top - 1), self._index_at(self._top + self.size.height)
        near = [n for n in range(first, min(last + 1, len(self._entries))) if self._is_pickable(n)]
        now = next((n for n in near if self._entries[n].key == self._picked), None)
        ahead = [n for n in near[::step] if now is None or (n - now) * step > 0]
        if now is None and self._picked is not None:
            ahead = [n for n in ahead if self._starts[n] >= self._top] if step > 0 else ahead
        if ahead:
            self._picked = self._entries[ahead[0]].key
            self._reveal_picked()
        else:
            self._scroll(self._top + step)

    def pick_any(self) -> Entry | None:
        """Return the picked entry. If there is none, pick the nearest first."""
        if self.picked is None:
            self.step(-1 if self._follows else 1)
        return self.picked

    def next_match(self, step: int) -> None:
        if self._matches and self._search and self._width:
            self._match = (self._match + step) % len(self._matches)
            index = self._matches[self._match]
            lines = enumerate(self._entries[index].lines(self._width))
            line = self._starts[index] + next((n for n, each in lines if self._search.search(each.plain)), 0)
            if not self._top <= line < self._top + self.size.height - _AROUND_A_MATCH:
                self._scroll(line - min(_AROUND_A_MATCH, self.size.height // 2))
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = self._index_at(offset.y + self._top) if offset else len(self._entries)
        entry = self._entries[index] if index < len(self._entries) and self._entries[index].key else None
        self._picked = entry.key if entry else self._picked
        self.refresh()
        self.post_message(self.Clicked(self, entry))

    def on_resize(self) -> None:
        is_first = not self._width
        self._lay_out(self._anchor())
        self._reveal_picked()
        if is_first:
            self.next_match(0)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._at_end = new_value >= self._starts[-1] - self.size.height

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(self._starts[-1], 1)

    def render_line(self, y: int) -> Strip:
        return selectable(self, self._strip_at(y + self._top), y + self._top)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        first = selection.start.y if selection.start else self._top
        last = selection.end.y if selection.end else self._top + self.size.height - 1
        return selected_text(selection, ((y, self._strip_at(y).text) for y in range(first, last + 1))), "\n"

    def _strip_at(self, row: int) -> Strip:
        index, width = self._index_at(row), self.scrollable_content_region.width
        if index >= len(self._entries) or not self._width:
            return painted(self, Content(""), width)
        entry, within = self._entries[index], row - self._starts[index]
        is_picked = bool(entry.key) and entry.key == self._picked
        is_match = bool(self._matches) and self._matches[self._match] == index
        key = entry, within, width, self._width, is_picked, is_match, self._search, self.app.theme
        if key not in self._strips:
            line = next(iter(entry.lines(self._width)[within:]), Content(""))
            self._strips[key] = self._paint(line, width, is_picked, is_match)
        return self._strips[key]

    def _paint_ahead(self, top: int, row: int) -> None:
        """Paint the next page, a few lines at a time.

        Colouring a whole page of code would keep its key waiting.
        """
        end = min(top + 2 * self.size.height, self._starts[-1])
        if top == self._top and row < end:
            for each in range(row, min(row + _PAINTED_AT_ONCE, end)):
                selectable(self, self._strip_at(each), each)
            self.set_timer(0.001, partial(self._paint_ahead, top, row + _PAINTED_AT_ONCE))

    def _paint(self, line: Content, width: int, is_picked: bool, is_match: bool) -> Strip:
        line = fitted(shown("▌" if is_picked or is_match else " ", "heading") + line, width)
        if self._search:
            line = line.highlight_regex(
                self._search, style="bold reverse $warning" if is_match else "reverse"
            )
        return painted(self, line.stylize("$chosen") if is_picked else line, width)

    @property
    def _top(self) -> int:
        return round(self.scroll_y)

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self._starts, line) - 1, 0)

    def _is_pickable(self, index: int) -> bool:
        return bool(self._entries[index].key) and self._top - 1 <= self._starts[index]

    def _anchor(self) -> tuple[Entry, int, int] | None:
        """Return the entry at the top, its place in the list, and how far it has scrolled out."""
        index = self._index_at(self._top)
        if index >= len(self._entries):
            return None
        return self._entries[index], index, self._top - self._starts[index]

    def _lay_out(self, anchor: tuple[Entry, int, int] | None) -> None:
        """Lay the entries out, keeping what the user is reading still, whatever comes or goes above it."""
        follows, self._width = self.is_following, max(self.scrollable_content_region.width - 1, 0)
        heights = (entry.height(self._width) if self._width else 1 for entry in self._entries)
        self._starts = [0, *accumulate(heights)]
        self.virtual_size = Size(self._width, self._starts[-1])
        top = 0
        if anchor and not follows:
            entry, index, out = anchor
            same = (n for n, other in enumerate(self._entries) if other == entry)
            nearest = min(same, key=lambda n: abs(n - index), default=min(index, len(self._entries)))
            top = self._starts[nearest] + out
        self._scroll(self._starts[-1] if follows else top)
        self._at_end |= follows

    def _reveal_picked(self) -> None:
        own = [n for n, entry in enumerate(self._entries) if entry.key and entry.key == self._picked]
        if own:
            first, end = self._starts[own[0]], self._starts[own[-1] + 1]
            top = min(max(self._top, end - self.size.height), first)
            self._scroll(0 if top == 1 and end <= self.size.height else top)

    def _scroll(self, line: int) -> None:
        line = max(min(line, self._starts[-1] - self.size.height), 0)
        self.scroll_to(y=line, animate=False, immediate=True, force=True)
        self._at_end = line >= self._starts[-1] - self.size.height
        self.refresh()
        if not self._at_end and self._width:
            self.call_after_refresh(self._paint_ahead, line, line + self.size.height)

"""The tabs under the plots."""

from functools import lru_cache

from rich.console import Console
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual
from textual.widgets import Static

from ralph_tui.fleet.following import Detail
from ralph_tui.journal.story import LABEL_WIDTH
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.widgets.tab_pages import PAGES, Entry

_CLOCK_NEEDS = 56
_TALLEST_ENTRY = 40
_CONSOLE = Console()


class Tabs(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._names, self._pane = Static(id="names"), Pane()
        self._place = 0
        self._detail: Detail | None = None

    def compose(self) -> ComposeResult:
        yield self._names
        yield self._pane

    def show(self, detail: Detail | None) -> None:
        if detail != self._detail:
            other_run = not (detail and self._detail and detail.id == self._detail.id)
            self._detail = detail
            self._fill(afresh=other_run)

    def move(self, step: int) -> None:
        self._place = (self._place + step) % len(PAGES)
        self._fill(afresh=True)

    def page(self, step: int) -> None:
        self._pane.scroll_relative(y=step * max(self._pane.size.height - 1, 1), animate=False, immediate=True)

    def on_resize(self) -> None:
        self._show_titles()

    def on_click(self, event: events.Click) -> None:
        if (place := event.style.meta.get("tab")) is not None:
            self.move(place - self._place)

    def _fill(self, afresh: bool) -> None:
        page = PAGES[self._place]
        if afresh:
            self._show_titles()
        detail = self._detail
        self._pane.show(page.entries(detail) if detail else [], bool(detail and page.follows(detail)), afresh)

    def _show_titles(self) -> None:
        """On a narrow screen the row moves along, to keep the current tab in view."""
        titles, width = [self._title(place) for place in range(len(PAGES))], self.app.size.width - 2
        first = 0
        while first < self._place and sum(t.cell_length + 1 for t in titles[first : self._place + 2]) > width:
            first += 1
        self._names.update(fitted(shown("│", "quiet").join(titles[first:]), width), layout=False)

    def _title(self, place: int) -> Content:
        title = f" {PAGES[place].title} "
        name = shown(title, "heading").stylize("reverse") if place == self._place else shown(title, "quiet")
        return name.stylize(Style.from_meta({"tab": place}))


class Pane(ScrollView, can_focus=False):
    """Wrapped lines, of which only the visible ones are drawn."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._lines: list[Content] = []
        self._follows = True
        self._at_end = True

    def show(self, entries: list[Entry], follows: bool, afresh: bool) -> None:
        # While the user reads further up, the text holds still.
        if not afresh and (entries == self._entries or (follows and not self._at_end)):
            self._entries = entries
            return
        self._entries, self._follows = entries, follows
        if afresh:
            self._at_end = True
            self.scroll_to(y=0, animate=False, immediate=True)
            self._at_end = True
        self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        returned = not self._at_end and new_value >= self.max_scroll_y
        self._at_end = new_value >= self.max_scroll_y
        if returned:
            self.call_later(self._lay_out)

    def render_line(self, y: int) -> Strip:
        place, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self._lines[place] if place < len(self._lines) else Content("")
        strips = Visual.to_strips(self, fitted(line, width), width, 1, self.visual_style)
        return strips[0] if strips else Strip.blank(width)

    def _lay_out(self) -> None:
        width, stays_at_end = self.scrollable_content_region.width, self._follows and self._at_end
        self._lines = [line for entry in self._entries for line in _wrapped(entry, width)] if width else []
        self.virtual_size = Size(width, len(self._lines))
        if stays_at_end:
            self.scroll_to(y=len(self._lines), animate=False, immediate=True, force=True)
        self.refresh()


@lru_cache(maxsize=4096)
def _wrapped(entry: Entry, width: int) -> list[Content]:
    clock = f"{entry.time}  " if entry.time and width >= _CLOCK_NEEDS else ""
    label = f"{entry.label:<{LABEL_WIDTH}} " if entry.label else ""
    margin = shown(clock, "quiet") + shown(label, "quiet" if entry.tone == "plain" else entry.tone)
    room = max(width - margin.cell_length, 8)
    parts = [part for line in shown(entry.text).plain.split("\n") for part in _words_wrapped(line, room)]
    if len(parts) > _TALLEST_ENTRY:
        parts = [*parts[:_TALLEST_ENTRY], "… (`ralph-cockpit logs` has the rest)"]
    indent = Content(" " * margin.cell_length)
    return [(indent if place else margin) + shown(part, entry.tone) for place, part in enumerate(parts)]


def _words_wrapped(line: str, width: int) -> list[str]:
    return [part.plain.rstrip() for part in Text(line).wrap(_CONSOLE, width)] or [""]

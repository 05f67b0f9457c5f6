"""The tabs under the plots."""

from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widgets import Static

from ralph_tui.fleet.detail import Detail
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages import checkpoints, failures, lists
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.widgets.pane import Pane


class Page(NamedTuple):
    title: str
    entries: Callable[[Detail, int], list[Entry]]
    follows: Callable[[Detail], bool] = lambda _: False
    """Whether it opens at its end, and stays there as it grows."""


_PAGES = (
    Page("Activity", lists.activity, follows=lambda detail: detail.cursor is None),
    Page("LOG.md", lists.log, follows=lambda detail: not (detail.log and detail.log.newest_first)),
    Page("Checkpoints", checkpoints.timeline),
    Page("Failures", failures.grid),
    Page("Tasks", lists.tasks),
    Page("Flags", lists.flags),
    Page("Brief", lists.brief),
)


class Tabs(Vertical):
    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._names, self.pane = Static(id="names"), Pane()
        self._index = 0
        self._detail: Detail | None = None

    @property
    def title(self) -> str:
        return _PAGES[self._index].title

    @property
    def shows_timeline(self) -> bool:
        return _PAGES[self._index].entries is checkpoints.timeline

    def compose(self) -> ComposeResult:
        yield self._names
        yield self.pane

    def show(self, detail: Detail | None) -> None:
        if detail != self._detail:
            self._detail = detail
            self._fill()

    def move(self, step: int) -> None:
        self._index = (self._index + step) % len(_PAGES)
        self._fill()
        self.post_message(self.Changed())

    def on_resize(self) -> None:
        self._fill()

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("tab")) is not None:
            self.move(index - self._index)

    def _fill(self) -> None:
        page, detail = _PAGES[self._index], self._detail
        self._show_titles()
        if detail is None:
            self.pane.show([])
            return
        entries, search = page.entries(detail, self.app.size.width - 3), detail.focus.search
        # The activity is searched where it is read, so that the whole run is covered.
        if search and page.entries is not lists.activity:
            entries = [entry for entry in entries if search.lower() in entry.text.lower()]
        entries = entries or [Entry(f"Nothing matches “{search}”." if search else "Nothing yet.", "quiet")]
        subject = detail.id, self._index, detail.cursor, search
        self.pane.show(entries, subject, page.follows(detail), search=search)

    def _show_titles(self) -> None:
        """On a narrow screen the row moves along, to keep the current tab in view."""
        detail = self._detail
        search, cursor = (detail.focus.search, detail.cursor) if detail else ("", None)
        note = shown(f" “{search[:12]}”" if search else f" at {cursor.iteration}" if cursor else "", "warn")
        titles = [self._title(index) for index in range(len(_PAGES))]
        width, first = self.app.size.width - 2 - note.cell_length, 0
        widths = [title.cell_length + 1 for title in titles]
        while first < self._index and sum(widths[first : self._index + 2]) > width:
            first += 1
        last = len(titles)
        while last > self._index + 1 and sum(widths[first:last]) >= width:
            last -= 1
        before = [shown("‹", "quiet")] if first else []
        row = [*before, *titles[first:last], *([shown("›", "quiet")] if last < len(titles) else [])]
        self._names.update(fitted(shown("│", "quiet").join(row), width) + note, layout=False)

    def _title(self, index: int) -> Content:
        title = f" {_PAGES[index].title} "
        name = shown(title, "heading").stylize("reverse") if index == self._index else shown(title, "quiet")
        return name.stylize(Style.from_meta({"tab": index}))

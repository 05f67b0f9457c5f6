"""The row of tabs, and what each of them shows."""

from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message
from textual.style import Style

from ralph_tui.display import health
from ralph_tui.fleet.views.detail import Subject
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages import check, lists, timeline
from ralph_tui.ui.pages.entries import Entry, View
from ralph_tui.ui.widgets.rows import Rows

_DIGITS_NEED = 50


class Tab(NamedTuple):
    title: str
    entries: Callable[[View], list[Entry]]
    subject: Subject = "other"
    follows: Callable[[View], bool] = lambda _: False
    """Whether the tab opens at its end, and stays there as it grows."""


def _log_grows_down(view: View) -> bool:
    return not (view.detail.log and view.detail.log.newest_first)


TIMELINE = Tab("Timeline", timeline.entries, "timeline", follows=lambda view: view.detail.cursor is None)
_CHECK = Tab("Check", check.entries, "check", follows=check.is_streaming)
_LOG = Tab("LOG.md", lists.log, follows=_log_grows_down)
TABS = (TIMELINE, _CHECK, _LOG, Tab("Brief", lists.brief), Tab("Tasks", lists.tasks))


def tabs_of(run: Summary | None) -> tuple[Tab, ...]:
    return TABS if run and run.current and run.current.tasks else TABS[:-1]


class TabRow(Rows):
    class Picked(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    _shown: tuple[int, list[str], str] = 0, [TIMELINE.title], ""

    def show(self, index: int, run: Summary, point: Point | None, note: str) -> None:
        """Show a run's tabs. The check's has the errors of `point`."""
        errors = f" {health.error_count(point.check)}" if point and point.check_fails else ""
        titles = [tab.title + (errors if tab is _CHECK else "") for tab in tabs_of(run)]
        if (wanted := (index, titles, note)) != self._shown:
            self._shown = wanted
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("tab")) is not None:
            self.post_message(self.Picked(index))

    def draw(self) -> list[Content]:
        """Draw the row of tabs. On a narrow screen it moves along, to keep the current tab in view."""
        index, note = self._shown[0], shown(self._shown[2], "warn")
        titles = [self._title(number) for number in range(len(self._shown[1]))]
        width = self.size.width - note.cell_length
        widths, first, last = [title.cell_length for title in titles], 0, len(titles)
        while first < index and sum(widths[first : index + 2]) + 2 > width:
            first += 1
        while last > index + 1 and sum(widths[first:last]) + bool(first) + (last < len(titles)) > width:
            last -= 1
        before, after = shown("‹" * bool(first), "quiet"), shown("›" * (last < len(titles)), "quiet")
        return [fitted(Content.assemble(before, *titles[first:last], after), max(width, 1)) + note]

    def _title(self, index: int) -> Content:
        current, titles, _ = self._shown
        digit = shown(f"{index + 1} " if self.size.width >= _DIGITS_NEED else "", "heading")
        words = titles[index]
        title = Content.assemble(" ", digit, shown(words, "heading" if index == current else "quiet"), " ")
        title = shown(title.plain, "heading").stylize("reverse") if index == current else title
        return title.stylize(Style.from_meta({"tab": index}))

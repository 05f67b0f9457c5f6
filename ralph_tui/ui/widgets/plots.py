"""A plot, with the flags, the user's interventions and the timeline's cursor marked on it."""

import itertools
import math
from collections.abc import Callable

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ralph_tui.fleet.detail import Detail
from ralph_tui.ui.outside import lines, shown
from ralph_tui.ui.widgets import chart
from ralph_tui.ui.widgets.plot_views import View

_FLAG: chart.Cell = "▲", "$warning"
_STEERED: chart.Cell = "◆", "$primary"


class Plot(Widget):
    class Pointed(Message):
        def __init__(self, iteration: int) -> None:
            super().__init__()
            self.iteration = iteration

    def __init__(self, view: Callable[[Detail], View]) -> None:
        super().__init__()
        self.view = view
        self._shown: object = None
        self._picture = View("")
        self._axis = chart.Axis(0)

    def show(self, detail: Detail | None) -> None:
        marks = detail and (detail.cursor, len(detail.flags), detail.steered_at)
        facts = detail and (detail.points, detail.checkpoints, marks)
        if (self.view, facts) == self._shown:
            return
        self._shown = self.view, facts
        self._picture = self.view(detail) if detail and detail.points else View("")
        if detail and detail.points:
            # The user steps in during an iteration, so between two points.
            events = {max(iteration - 0.5, 0): _STEERED for iteration in detail.steered_at}
            events |= {flag.iteration: _FLAG for flag in detail.flags if flag.severity != "note"}
            last = math.ceil(max(detail.checkpoints[-1].iteration, *events, 0))
            self._axis = chart.Axis(last, events, detail.cursor.iteration if detail.cursor else None)
        figures = Content.from_text(self._picture.figures, markup=False).stylize("not bold")
        self.border_title = Content.assemble(self._picture.title, "  " if figures else "", figures)
        marked = set(self._axis.events.values()) if self._picture.series else set()
        words = {_FLAG: " flag", _STEERED: " you"}
        legend = [Content.assemble(mark, word) for mark, word in words.items() if mark in marked]
        self.border_subtitle = Content("  ").join(legend)
        self.refresh()

    def render(self) -> Content:
        if not self._picture.series:
            above = "\n" * ((self.size.height - 1) // 2)
            return shown(above + self._picture.instead.center(self.size.width), "quiet")
        return lines([_line(cells) for cells in chart.draw(self._picture.series, self._axis, *self.size)])

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.post_message(self.Pointed(chart.iteration_at(offset.x, self._axis, self.size.width)))


def _line(cells: list[chart.Cell]) -> Content:
    runs = itertools.groupby(cells, key=lambda cell: cell[1])
    return Content.assemble(*(("".join(text for text, _ in run), style) for style, run in runs))

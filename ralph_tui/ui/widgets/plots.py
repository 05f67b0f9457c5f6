"""A run's plots, with the flags, the user's interventions and the timeline's cursor marked on them."""

import itertools
import math
from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message

from ralph_tui.display.phrases import stretches
from ralph_tui.fleet.views.detail import Detail
from ralph_tui.ui.outside import fitted, shown, spread
from ralph_tui.ui.pages.entries import wrapped
from ralph_tui.ui.widgets import chart, plot_views
from ralph_tui.ui.widgets.plot_views import Plot
from ralph_tui.ui.widgets.rows import Rows

_FLAG: chart.Cell = "▲", "$warning"
_STEERED: chart.Cell = "◆", "$primary"
_HANDOVER: chart.Cell = "»", "bold $accent"
_LEGEND = {_FLAG: " flag", _STEERED: " you", _HANDOVER: " agent"}
_GAP = 2
_STACKED_FROM = 6
"""With at least this many rows, and few columns, the plots stand one above the other."""


class Plots(Rows):
    """A run's two plots. One that has nothing to show gives its room to the other."""

    class Pointed(Message):
        def __init__(self, iteration: int) -> None:
            super().__init__()
            self.iteration = iteration

    def __init__(self) -> None:
        super().__init__()
        self.shows_cost = False
        """Whether the second plot shows the cost, in place of the lines changed."""
        self._shown: object = None
        self._plots: list[Plot] = []
        self._axis = chart.Axis(0)

    def show(self, detail: Detail | None, is_a_plan: bool) -> None:
        marks = detail and (detail.cursor, len(detail.flags), detail.steered_at, detail.target)
        facts = self.shows_cost, detail and (detail.points, detail.checkpoints, marks)
        if facts == self._shown:
            return
        self._shown, self._plots = facts, []
        if detail and detail.points:
            first = plot_views.errors if detail.points[0].metric is None else plot_views.metric
            first = plot_views.tasks if is_a_plan else first
            second = plot_views.cost if self.shows_cost else plot_views.lines_changed
            self._plots, self._axis = [first(detail), second(detail)], _axis(detail)
        self.redraw()

    def draw(self) -> list[Content]:
        plots, (width, height) = [plot for plot in self._plots if plot.series], self.size
        if not plots:
            why = "\n".join(plot.instead for plot in self._plots) or "Nothing measured yet."
            return wrapped(shown(why, "quiet"), max(width, 1))
        if self._is_stacked:
            tallest = max(width // 3, _STACKED_FROM)
            return [
                line
                for plot in plots
                for line in self._drawn(plot, width, min(height // len(plots), tallest))
            ]
        drawn = [self._drawn(plot, self._plot_width, height) for plot in plots]
        return [Content(" " * _GAP).join(parts) for parts in zip(*drawn, strict=True)]

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            column = offset.x % (self._plot_width + _GAP)
            self.post_message(self.Pointed(chart.iteration_at(column, self._axis, self._plot_width)))

    @property
    def _is_stacked(self) -> bool:
        return self.size.height >= _STACKED_FROM and self.size.width < 4.5 * self.size.height

    @property
    def _plot_width(self) -> int:
        number = 1 if self._is_stacked else max(sum(bool(plot.series) for plot in self._plots), 1)
        return max((self.size.width + _GAP) // number - _GAP, 1)

    def _drawn(self, plot: Plot, width: int, height: int) -> list[Content]:
        title = Content.assemble((plot.title, "bold"), " ", plot.figures)
        marked = set(self._axis.events.values())
        legend = Content(" ").join(
            Content.assemble(mark, _LEGEND[mark]) for mark in _LEGEND if mark in marked
        )
        has_legend = title.cell_length + legend.cell_length < width
        grid = chart.draw(plot.series, self._axis, width, height - 1)
        heading = spread(title, legend if has_legend else Content(""), width)
        return [heading, *(fitted(line_of(cells), width) for cells in grid)]


def _axis(detail: Detail) -> chart.Axis:
    # The user steps in during an iteration, so between two points.
    marks = {max(iteration - 0.5, 0): _STEERED for iteration in detail.steered_at}
    marks |= {flag.iteration: _FLAG for flag in detail.flags if flag.severity != "note"}
    marks |= {own[0].iteration - 0.5: _HANDOVER for own in stretches(detail.points)[1:]}
    last = math.ceil(max(detail.checkpoints[-1].iteration, *marks, 0))
    return chart.Axis(last, marks, detail.cursor.iteration if detail.cursor else None)


def line_of(cells: Sequence[chart.Cell]) -> Content:
    runs = itertools.groupby(cells, key=lambda cell: cell[1])
    return Content.assemble(*(("".join(text for text, _ in run), style) for style, run in runs))

"""The two plots. They share the iteration axis."""

import itertools
import math

from textual.content import Content
from textual.widget import Widget

from ralph_tui.fleet.following import Detail
from ralph_tui.journal.records import Point, Size
from ralph_tui.system.text import count
from ralph_tui.ui.outside import lines, shown
from ralph_tui.ui.widgets import chart
from ralph_tui.ui.widgets.chart import Series


class Plot(Widget):
    _points: tuple[Point, ...] = ()
    _best: Point | None = None
    _sizes: tuple[tuple[float, Size], ...] = ()

    def show(self, detail: Detail | None) -> None:
        points, sizes = (detail.points, _sizes(detail)) if detail else ((), ())
        if (points, sizes) != (self._points, self._sizes) or not self.border_title:
            self._points, self._sizes, self._best = points, sizes, detail.best if detail else None
            self.border_title = self.caption()
            self.refresh()

    def caption(self) -> Content:
        raise NotImplementedError

    def series(self) -> list[Series] | str:
        """Or why there is nothing to plot."""
        raise NotImplementedError

    def render(self) -> Content:
        series = self.series() if self._points else "Nothing measured yet."
        if isinstance(series, str):
            return shown("\n" * ((self.size.height - 1) // 2) + series.center(self.size.width), "quiet")
        grid = chart.draw(series, math.ceil(self._sizes[-1][0]), *self.size)
        return lines([_line(cells) for cells in grid])


class ErrorsPlot(Plot):
    def caption(self) -> Content:
        if all(point.errors is None for point in self._points):
            return Content("Errors")
        best = f", best {self._best.counted} ★" if self._best and self._best.counted else ""
        figures = f"{_errors(self._points[0])} → {_errors(self._points[-1])}{best}"
        return Content.assemble("Errors  ", (figures, "not bold"))

    def series(self) -> list[Series] | str:
        if not any(point.check for point in self._points):
            return "No check is set."
        if all(point.errors is None for point in self._points):
            return "No errors could be counted."
        marks: dict[float, chart.Cell] = {}
        for point in self._points:
            if point.check and point.counted is None:
                marks[point.iteration] = "?" if point.errors is None else "≥", "$warning"
        if self._best and self._best.counted is not None:
            marks[self._best.iteration] = "★", "bold $success"
        return [
            Series([(point.iteration, point.errors) for point in self._points], "$error", marks, dots=True)
        ]


class LinesPlot(Plot):
    def caption(self) -> Content:
        if not self._points:
            return Content("Lines changed")
        size = self._sizes[-1][1]
        figures = Content.assemble(
            (f"+{size.added}", "$success"),
            " ",
            (f"−{size.removed}", "$accent"),
            f", {count(size.files, 'file')}",
        )
        return Content.assemble("Lines changed  ", figures.stylize("not bold"))

    def series(self) -> list[Series]:
        last = self._sizes[-1][0]
        return [
            Series(
                [(at, size.removed) for at, size in self._sizes],
                "$accent",
                {last: ("−", "bold $accent")},
                dashed=True,
            ),
            Series(
                [(at, size.added) for at, size in self._sizes],
                "$success",
                {last: ("+", "bold $success")},
            ),
        ]


def _sizes(detail: Detail) -> tuple[tuple[float, Size], ...]:
    """The size at each point, and spread between the points, at each timed checkpoint."""
    sizes: list[tuple[float, Size]] = [(point.iteration, point.size) for point in detail.points]
    timed = (saved for saved in detail.checkpoints if saved.kind == "timed")
    for iteration, group in itertools.groupby(timed, key=lambda saved: saved.iteration):
        within = list(group)
        sizes += [(iteration - 1 + place / (len(within) + 1), s.size) for place, s in enumerate(within, 1)]
    return tuple(sorted(sizes, key=lambda pair: pair[0]))


def _errors(point: Point) -> str:
    return "?" if point.errors is None else f"{'≥' if point.counted is None else ''}{point.errors}"


def _line(cells: list[chart.Cell]) -> Content:
    runs = itertools.groupby(cells, key=lambda cell: cell[1])
    return Content.assemble(*(("".join(text for text, _ in run), style) for style, run in runs))

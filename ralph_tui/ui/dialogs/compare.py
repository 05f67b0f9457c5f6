"""Runs on one plot, with their figures."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets.option_list import Option

from ralph_tui.display import comparison, course, health
from ralph_tui.display.phrases import agent_words
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views.queries import GetRecord, RunRecord
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import one_line
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Choice
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.widgets import chart
from ralph_tui.ui.widgets.plots import line_of
from ralph_tui.ui.widgets.rows import Rows

_COLOURS = ("$error", "$primary", "$success", "$warning", "$accent")
_REFRESH = 2
_LINES_PER_RUN, _AROUND = 2, 5
_TALLEST_PLOT = 16


class SharedPlot(Rows):
    records: tuple[RunRecord, ...] = ()

    def draw(self) -> list[Content]:
        """Draw the plot. Each run's line ends in that run's number."""
        title, series = _title(self.records), []
        for place, record in enumerate(self.records):
            points = [point for point in record.points if point.kept is not False]
            values = [(point.iteration, _value(point, title)) for point in points]
            end: dict[float, chart.Cell] = {
                at: (str(place + 1)[-1], f"bold {_colour(place)}") for at, _ in values[-1:]
            }
            series.append(chart.Series(values, _colour(place), end))
        axis = chart.Axis(max((record.run.iteration for record in self.records), default=0))
        grid = chart.draw(series, axis, self.size.width, self.size.height - 1)
        return [shown(title, "heading"), *(fitted(line_of(cells), self.size.width) for cells in grid)]


class CompareDialog(Choice):
    """Compares runs, and closes with the id of the run to review."""

    app: BaseApp

    def __init__(self, runs: list[Summary]) -> None:
        super().__init__(f"Compare {len(runs)} runs", "", {run.id: run.name for run in runs})
        self._plot = SharedPlot()
        self._records = {run.id: RunRecord(run, [], []) for run in runs}
        self._errors: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, "Enter reviews it · Esc closes", self._plot, self._list)

    def on_mount(self) -> None:
        self._fetch()
        self.set_interval(_REFRESH, self._fetch)

    def _fetch(self) -> None:
        """Fetch each run separately, so that one that is removed or offline does not hold up the others."""
        for run_id in self._records:
            take = partial(self._take, run_id)
            self.app.fetch(partial(machines.do, GetRecord(run_id)), take, take)

    def _take(self, run_id: str, found: RunRecord | str) -> None:
        if isinstance(found, str):
            self._errors[run_id] = found
        else:
            self._records[run_id] = found
            self._errors.pop(run_id, None)
        if self.is_attached:
            self._show()

    def _show(self) -> None:
        records = tuple(self._records.values())
        room, highlighted = self.app.size.height - _AROUND, self._list.highlighted
        self._list.styles.height = rows = min(_LINES_PER_RUN * len(records), room // 2)
        self._plot.styles.height, self._plot.records = min(room - rows, _TALLEST_PLOT), records
        self._plot.redraw()
        width = max(self._list.size.width - 2, 20)
        self._list.set_options(
            Option(_label(place, record.run, self._errors.get(run_id), width), run_id)
            for place, (run_id, record) in enumerate(self._records.items())
        )
        self._list.highlighted = highlighted or 0


def _label(place: int, run: Summary, error: str | None, width: int) -> Content:
    facts = comparison.facts(run)
    name = shown(f" {one_line(run.name, 40)} · {agent_words(run.agent, run.model)} · {facts['outcome']}")
    rest = [course.figure(run), health.diff(run), *(facts[key] for key in ("time", "cost", "proof", "flags"))]
    figures = shown("  " + " · ".join(each for each in rest if each not in ("", health.UNKNOWN)))
    below = shown(f"  {one_line(error)}", "bad") if error else figures
    first = Content.assemble((str(place + 1), f"bold {_colour(place)}"), name)
    return Content("\n").join([fitted(first, width), fitted(below, width)])


def _title(records: tuple[RunRecord, ...]) -> str:
    if any(record.run.first_metric is not None for record in records):
        return "Metric"
    has_errors = any(point.errors is not None for record in records for point in record.points)
    return "Errors" if has_errors else "Lines changed"


def _value(point: Point, title: str) -> float | None:
    return {"Metric": point.metric, "Errors": point.errors}.get(title, point.size.added + point.size.removed)


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]

"""What each plot shows. They share the iteration axis."""

import itertools
from typing import NamedTuple

from textual.content import Content

from ralph_tui.display import health
from ralph_tui.display.course import tone_of_change
from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.records import Point, Size
from ralph_tui.system.text import count, rounded
from ralph_tui.ui.widgets.chart import AXIS, FEWEST_ITERATIONS, Cell, Series

_COLOURS: dict[Tone, str] = {"good": "$success", "plain": "$warning", "bad": "$error"}


class Plot(NamedTuple):
    title: str
    figures: Content | str = ""
    series: tuple[Series, ...] = ()
    instead: str = ""
    """Why there is nothing to plot."""


def errors(detail: Detail) -> Plot:
    points, best = detail.points, detail.best
    if all(point.errors is None for point in points):
        checked = any(point.check for point in points)
        return Plot("Errors", instead="No errors could be counted." if checked else "No check has run.")
    marks: dict[float, Cell] = {
        point.iteration: ("?" if point.errors is None else "≥", "$warning")
        for point in points
        if point.check and point.counted is None
    }
    if best and best.counted is not None:
        marks[best.iteration] = "★", "bold $success"
    first = next(point.check for point in points if point.check)
    figures = f"{health.error_count(first)} → {health.error_count(_at_cursor(detail).check)}"
    figures += f", best {best.counted} ★" if best and best.counted and best != _at_cursor(detail) else ""
    values = [(point.iteration, point.errors) for point in points]
    return Plot(
        "Errors",
        figures,
        (Series(values, _COLOURS[tone_of_change(first.errors, _at_cursor(detail).errors)], marks),),
    )


def metric(detail: Detail) -> Plot:
    """Return the metric's plot. The line follows what was kept, and each discarded iteration is a cross."""
    points, best = detail.points, detail.best
    crosses: dict[float, Cell] = {
        p.iteration: ("×", "$error") for p in points if not p.kept and p.metric is not None
    }
    tried = [Series([(p.iteration, p.metric)], "$error", crosses) for p in points if p.iteration in crosses]
    star: dict[float, Cell] = {best.iteration: ("★", "bold $success")} if best else {}
    kept = Series([(point.iteration, point.metric) for point in points if point.kept], "$success", star)
    now = detail.point.metric if detail.point else None
    first = next((point for point in points if point.kept), points[0]).metric
    figures = f"{rounded(first or 0)} → {'?' if now is None else rounded(now)}"
    if detail.target is not None:
        figures += f", target {rounded(detail.target)}"
        tried.insert(0, _level(detail.target, detail))
    return Plot("Metric", figures + (", × discarded" if crosses else ""), (*tried, kept))


def tasks(detail: Detail) -> Plot:
    now = _at_cursor(detail).tasks
    done = Series([(p.iteration, p.tasks.done if p.tasks else None) for p in detail.points], "$success")
    if now is None:
        return Plot("Landed", instead="The list has not been read.")
    return Plot("Landed", f"{now.done} of {count(now.total, 'task')}", (_level(now.total, detail), done))


def _level(value: float, detail: Detail) -> Series:
    """Return a faint line at the value that the run is to reach."""
    return Series([(0, value), (max(detail.points[-1].iteration, FEWEST_ITERATIONS), value)], AXIS)


def lines_changed(detail: Detail) -> Plot:
    by_time = sizes(detail)
    if not any(size.files for _, size in by_time):
        return Plot("Lines", instead="No file has changed.")
    last, size = by_time[-1][0], detail.cursor.size if detail.cursor else by_time[-1][1]
    removed_lines = [(at, s.removed) for at, s in by_time]
    removed = Series(removed_lines, "$accent", {last: ("−", "bold $accent")})
    added = Series([(at, s.added) for at, s in by_time], "$success", {last: ("+", "bold $success")})
    plus, minus = (f"+{size.added}", "$success"), (f"−{size.removed}", "$accent")
    parts = plus, " ", minus, f", {count(size.files, 'file')}"
    return Plot("Lines", Content.assemble(*parts), (removed, added))


def cost(detail: Detail) -> Plot:
    total = detail.points[-1].cost_usd
    if total is None:
        return Plot("Cost", instead="The agent has reported no cost.")
    # The axis has whole numbers, so a cheap run is plotted in cents.
    scale, unit = (100, "cents") if total < 20 else (1, "dollars")
    values = [(point.iteration, round((point.cost_usd or 0) * scale)) for point in detail.points]
    figures = f"{health.cost(_at_cursor(detail).cost_usd or 0)}, axis in {unit}"
    return Plot("Cost", figures, (Series(values, "$warning"),))


def sizes(detail: Detail) -> list[tuple[float, Size]]:
    """Return the diff's size at each point and each timed checkpoint.

    The timed checkpoints are spread evenly between the points.
    """
    found: list[tuple[float, Size]] = [(point.iteration, point.size) for point in detail.points]
    timed = (saved for saved in detail.checkpoints if saved.kind == "timed")
    for iteration, group in itertools.groupby(timed, key=lambda saved: saved.iteration):
        within = list(group)
        found += [(iteration - 1 + index / (len(within) + 1), s.size) for index, s in enumerate(within, 1)]
    return sorted(found, key=lambda pair: pair[0])


def _at_cursor(detail: Detail) -> Point:
    upto = detail.cursor.iteration if detail.cursor else detail.points[-1].iteration
    return next(point for point in reversed(detail.points) if point.iteration <= upto)

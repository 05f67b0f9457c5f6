"""A run's two plots as SVG. Horizontal positions are percentages, so a plot fits any width."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display.axes import round_step
from ralph_tui.display.phrases import agent_words, stretches
from ralph_tui.fleet.report.markup import Markup, join, tag
from ralph_tui.fleet.views.queries import RunRecord
from ralph_tui.journal.records import Flag, Point
from ralph_tui.system.text import rounded

_HEIGHT = 150
_TOP = 22
"""Room for the flags."""
_BOTTOM = _HEIGHT - 22
_MOST_DOTS = 40
_MOST_FLAGS = 25
_COLUMNS = 300
_SEVERITIES = ("note", "warn", "severe")
_STAR = "M0-9 2.5-3.2 8.6-2.8 4 1.3 5.3 7.3 0 4.1-5.3 7.3-4 1.3-8.6-2.8-2.5-3.2Z"

Spot = tuple[int, int]
"""An iteration and its value."""


class Axes(NamedTuple):
    right: int
    top: int
    unit: float = 1
    low: float = 0
    """A metric is drawn as a whole number of units above this value."""

    def label(self, value: int) -> str:
        return _short(value) if (self.unit, self.low) == (1, 0) else rounded(self.low + value * self.unit)

    def x(self, iteration: int) -> str:
        return f"{100 * iteration / self.right:.2f}%"

    def y(self, value: int) -> float:
        """Return a value's vertical position.

        Only zero lies on the axis: one error left must not look like none.
        """
        return round(_BOTTOM - max((_BOTTOM - _TOP) * value / self.top, 3 if value else 0), 1)


def axis_marks(extent: int, most: int) -> range:
    """Return whole numbers from 0 to the extent or just past it, in steps of 1, 2, 5, 10, 20…"""
    step = round_step(extent, most)
    return range(0, max(extent, 1) + step, step)


def draw(record: RunRecord) -> Markup:
    if not record.points:
        return join()
    # A flag can be raised within an iteration, which has no point yet.
    right = max(1, record.points[-1].iteration, *(flag.iteration for flag in record.run.flags))
    first = _errors if record.run.first_metric is None else _metric
    return tag("div", first(record, right), _lines(record, right), _legend(record), class_="plots")


def _errors(record: RunRecord, right: int) -> Markup:
    points, best = record.points, record.best
    values = [(point.iteration, point.errors) for point in points]
    if all(errors is None for _, errors in values):
        return join()
    axes = _axes(right, [errors or 0 for _, errors in values])
    marks = [_flags(record.run.flags, axes), _series(values, axes, "errors"), _cut_short(points, axes)]
    if best and best.counted is not None:
        marks.append(_star(best, best.counted, axes))
    return _figure("Errors", "Errors", axes, [*marks, _handovers(points, axes)])


def _metric(record: RunRecord, right: int) -> Markup:
    """Draw the metric's plot.

    The line joins the iterations that were kept. Discarded ones are hollow dots.
    """
    known = [point for point in record.points if point.metric is not None]
    low, high = min(0, *(p.metric or 0 for p in known)), max(0, *(p.metric or 0 for p in known))
    unit = 10.0 ** (math.floor(math.log10(high - low or 1)) - 3)
    spots = {point.iteration: round(((point.metric or 0) - low) / unit) for point in known}
    axes = _axes(right, list(spots.values()))._replace(unit=unit, low=low)
    kept = [(point.iteration, spots[point.iteration]) for point in known if point.kept]
    discarded = (_dot((point.iteration, spots[point.iteration]), axes) for point in known if not point.kept)
    marks = [_flags(record.run.flags, axes), _series(kept, axes, "added")]
    marks += [tag("g", *discarded, class_="errors hollow"), _handovers(record.points, axes)]
    if (best := record.best) and best.iteration in spots:
        marks.append(_star(best, spots[best.iteration], axes))
    return _figure("Metric", "Metric", axes, marks)


def _handovers(points: Sequence[Point], axes: Axes) -> Markup:
    def mark(first: Point) -> Markup:
        title = tag("title", f"{agent_words(first.agent, first.model)} from iteration {first.iteration}")
        line = tag("line", y1=_TOP, y2=_BOTTOM, class_="grid")
        return tag("svg", title, line, tag("text", "»", x=2, y=_TOP + 10), x=axes.x(first.iteration - 1))

    return join(*(mark(own[0]) for own in stretches(points)[1:]))


def _lines(record: RunRecord, right: int) -> Markup:
    added = [(point.iteration, point.size.added) for point in record.points]
    removed = [(point.iteration, point.size.removed) for point in record.points]
    axes = _axes(right, [lines for _, lines in added + removed])
    marks = [_flags(record.run.flags, axes), _series(added, axes, "added"), _series(removed, axes, "removed")]
    if (best := record.best) and best.counted is None:
        marks.append(_star(best, best.size.added, axes))
    first, second = (tag("span", word, class_=word) for word in ("added", "removed"))
    caption = join("Lines ", first, " and ", second)
    return _figure("Lines added and removed", caption, axes, [*marks, _handovers(record.points, axes)])


def _axes(right: int, values: list[int]) -> Axes:
    return Axes(right, axis_marks(max(values), 4)[-1])


def _figure(name: str, caption: str, axes: Axes, marks: list[Markup]) -> Markup:
    label = f"{name}, by iteration"
    plot = tag("svg", *_grid(axes), *marks, class_="plot", height=_HEIGHT, role="img", aria_label=label)
    return tag("figure", tag("figcaption", caption), plot)


def _grid(axes: Axes) -> list[Markup]:
    parts = []
    for value in axis_marks(axes.top, 4):
        y = axes.y(value)
        parts.append(tag("line", x1=0, x2="100%", y1=y, y2=y, class_="grid"))
        parts.append(tag("text", axes.label(value), x=-10, y=y + 4, text_anchor="end", class_="value"))
    for at in (at for at in axis_marks(axes.right, 6) if at <= axes.right):
        parts += [tag("text", str(at), x=axes.x(at), y=_HEIGHT - 3, text_anchor="middle", class_="iteration")]
    return parts


def _short(value: int) -> str:
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if value >= size and value % size == 0:
            return f"{value // size}{unit}"
    return str(value)


def _series(values: Sequence[tuple[int, int | None]], axes: Axes, style: str) -> Markup:
    """Draw a line through the values, with a gap wherever one is None."""
    unbroken = [
        [(at, value) for at, value in stretch if value is not None]
        for is_gap, stretch in itertools.groupby(values, key=lambda pair: pair[1] is None)
        if not is_gap
    ]
    # h0 makes a dot of a point that stands alone.
    outline = "".join(
        "M" + " ".join(f"{at},{axes.y(value)}" for at, value in _thinned(stretch, axes)) + "h0"
        for stretch in unbroken
    )
    box = f"0 0 {axes.right} {_HEIGHT}"
    line = tag("svg", tag("path", d=outline, class_="line"), viewBox=box, preserveAspectRatio="none")
    if axes.right > _MOST_DOTS:
        return tag("g", line, class_=f"{style} dense")
    return tag("g", line, *(_dot(spot, axes) for spot in itertools.chain(*unbroken)), class_=style)


def _thinned(spots: list[Spot], axes: Axes) -> list[Spot]:
    """Thin a line out to the extremes of each column, so that no spike or see-saw vanishes."""
    kept = {spots[0], spots[-1]}
    for _, column in itertools.groupby(spots, key=lambda spot: spot[0] * _COLUMNS // axes.right):
        ranked = sorted(column, key=lambda spot: spot[1])
        kept |= {ranked[0], ranked[-1]}
    return sorted(kept)


def _dot(spot: Spot, axes: Axes) -> Markup:
    title = tag("title", f"Iteration {spot[0]}: {rounded(axes.low + spot[1] * axes.unit)}")
    return tag("circle", title, cx=axes.x(spot[0]), cy=axes.y(spot[1]), r=3)


def _cut_short(points: list[Point], axes: Axes) -> Markup:
    """Draw hollow dots for the counts that are only a lower bound."""
    spots = {
        point.iteration * _MOST_DOTS // axes.right: (point.iteration, point.errors)
        for point in points
        if point.errors is not None and point.counted is None
    }
    return tag("g", *(_dot(spot, axes) for spot in spots.values()), class_="errors hollow")


def _flags(flags: Sequence[Flag], axes: Axes) -> Markup:
    """Draw the flags. Those that would overlap share the mark of the most severe."""
    by_column: dict[int, list[Flag]] = {}
    for flag in flags:
        by_column.setdefault(flag.iteration * _MOST_FLAGS // axes.right, []).append(flag)
    return join(*(_flag(together, axes) for together in by_column.values()))


def _flag(together: list[Flag], axes: Axes) -> Markup:
    worst = max(together, key=lambda flag: _SEVERITIES.index(flag.severity))
    return tag(
        "svg",
        tag("title", ", ".join(f"{flag.kind} at {flag.iteration}" for flag in together)),
        tag("line", y1=11, y2=_BOTTOM),
        tag("path", d="M0 2 5 11H-5Z"),
        x=axes.x(worst.iteration),
        class_=f"flag {worst.severity}",
    )


def _star(best: Point, value: int, axes: Axes) -> Markup:
    title = tag("title", f"Best: iteration {best.iteration}")
    return tag("svg", title, tag("path", d=_STAR), x=axes.x(best.iteration), y=axes.y(value), class_="best")


def _legend(record: RunRecord) -> Markup:
    keys = [tag("span", "Across: iterations")]
    if record.best:
        keys.append(tag("span", tag("span", "★", class_="best"), f" best, iteration {record.best.iteration}"))
    if record.run.flags:
        keys.append(tag("span", tag("span", "▲", class_="warn"), " flag"))
    if any(point.errors is not None and point.counted is None for point in record.points):
        keys.append(tag("span", tag("span", "○", class_="errors"), " at least this many"))
    if any(point.kept is False for point in record.points):
        keys.append(tag("span", tag("span", "○", class_="errors"), " discarded"))
    if stretches(record.points)[1:]:
        keys.append(tag("span", "» another agent"))
    return tag("p", *keys, class_="legend")

"""Line charts in box-drawing characters, with whole-number axes. No Textual here, only a grid of cells."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display.axes import round_step

Cell = tuple[str, str]
"""A character and its style."""

AXIS = "$foreground 55%"
_LABEL_WIDTH = 4
_FEWEST_ITERATIONS = 5
# With fewer rows a line could not tell 1 from 2, so the chart has bars, with eight steps to a row.
_LINES_NEED = 6
_CROWDED = 4
_EIGHTHS = " ▁▂▃▄▅▆▇█"


class Series(NamedTuple):
    values: Sequence[tuple[float, int | None]]
    """By iteration. None leaves a gap."""
    style: str
    marks: dict[float, Cell] = {}
    """Drawn however crowded the chart is."""
    dots: bool = False
    """Dot each value, while there is room."""
    dashed: bool = False


class Axis(NamedTuple):
    last: int
    events: dict[float, Cell] = {}
    """Marked under the chart, by iteration."""
    cursor: int | None = None

    @property
    def right(self) -> int:
        return max(self.last, _FEWEST_ITERATIONS)


def iteration_at(column: int, axis: Axis, width: int) -> int:
    share = (column - _LABEL_WIDTH - 1) / max(width - _LABEL_WIDTH - 3, 1)
    return min(max(round(share * axis.right), 0), axis.last)


def draw(series: Sequence[Series], axis: Axis, width: int, height: int) -> list[list[Cell]]:
    """Later series are drawn over earlier ones."""
    has_event_row = bool(axis.events) and height > _LINES_NEED + 1
    columns, rows = width - _LABEL_WIDTH - 2, height - 1 - has_event_row
    if columns < 2 or rows < 1:
        return []
    series = [_thinned(line, columns) for line in series]
    highest = max((value or 0 for line in series for _, value in line.values), default=0)
    step = round_step(highest, most=max((rows - 1) // 2, 2 if rows > 2 else 1))
    canvas = _Canvas(columns, rows, axis.right, _ceiling(highest, step, rows))
    if rows < _LINES_NEED:
        canvas.top, step = max(highest, 1), max(highest, 1)
        canvas.fill(series)
    for line in series if rows >= _LINES_NEED else ():
        canvas.plot(line)
    if axis.cursor is not None:
        canvas.point_at(axis.cursor)
    labels = {canvas.row(value): _short(value) for value in (*range(0, canvas.top, step), canvas.top)}
    body = [
        [(f"{labels.get(row, ''):>{_LABEL_WIDTH}}{'┤' if row in labels else '│'}", AXIS), *cells]
        for row, cells in enumerate(canvas.cells)
    ]
    margin, numbers = (" " * (_LABEL_WIDTH + 1), ""), canvas.iteration_labels().ljust(columns)
    if has_event_row:
        return [*body, [margin, *canvas.marked(" " * columns, axis.events)], [margin, (numbers, AXIS)]]
    return [*body, [margin, *canvas.marked(numbers, axis.events)]]


def _thinned(line: Series, columns: int) -> Series:
    """Of the values that share a column, those that can be seen: the extremes, the last and the marks."""
    stride = len(line.values) // columns
    if stride < _CROWDED:
        return line
    kept = [pair for pair in line.values if pair[0] in line.marks] if line.marks else []
    for start in range(0, len(line.values), stride):
        part = line.values[start : start + stride]
        known = sorted((value, x) for x, value in part if value is not None)
        kept += [part[-1], *((x, value) for value, x in (*known[:1], *known[-1:]))]
    return line._replace(values=sorted(dict(kept).items()))


def _ceiling(highest: int, step: int, rows: int) -> int:
    """A round top, unless it would waste rows that the line needs."""
    top = max(-(-highest // step) * step, 1)
    return highest if (top - highest) * (rows - 1) >= top and highest else top


def _short(number: int) -> str:
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if number >= 10 * size or (unit == "M" and number >= size):
            return f"{number // size}{unit}"
    return str(number)


class _Canvas:
    def __init__(self, columns: int, rows: int, right: int, top: int) -> None:
        self.columns, self.rows, self.right, self.top = columns, rows, right, top
        self.cells = [[(" ", "")] * columns for _ in range(rows)]

    def column(self, iteration: float) -> int:
        return round(iteration * (self.columns - 1) / self.right)

    def row(self, value: int) -> int:
        """Only zero lies on the bottom row: one error left must not look like none."""
        return max(self.rows - 1 - max(round(value * (self.rows - 1) / self.top), 1 if value else 0), 0)

    def plot(self, line: Series) -> None:
        known = {iteration: value for iteration, value in line.values if value is not None}
        for is_gap, stretch in itertools.groupby(line.values, key=lambda pair: pair[1] is None):
            if not is_gap:
                self._stretch([(self.column(x), self.row(known[x])) for x, _ in stretch], line.style)
        if line.dashed:
            dashes = str.maketrans("─│", "┄┆")
            self.cells = [
                [(c.translate(dashes) if s == line.style else c, s) for c, s in row] for row in self.cells
            ]
        roomy = line.dots and self.columns >= 3 * self.right
        for iteration, mark in ({x: ("●", line.style) for x in known if roomy} | line.marks).items():
            self.cells[self.row(known.get(iteration, 0))][self.column(iteration)] = mark

    def fill(self, series: Sequence[Series]) -> None:
        """Bars. Of several in one column the shorter stand in front."""
        bars = [(value, x, line.style) for line in series for x, value in line.values if value is not None]
        width = max(min((self.columns - 1) // self.right - 1, 3), 1)
        for value, iteration, style in sorted(bars, reverse=True):
            eighths = -(-value * self.rows * 8 // self.top)
            left = min(max(self.column(iteration) - width // 2, 0), self.columns - width)
            for level in range(-(-eighths // 8)):
                row = self.cells[self.rows - 1 - level]
                # The taller bar behind shows through the top of a shorter one.
                behind = f" on {row[left][1].partition(' ')[0]}" if row[left][0] == "█" else ""
                row[left : left + width] = [(_EIGHTHS[min(eighths - level * 8, 8)], style + behind)] * width
        for line in (line for line in series if line.dots):
            for iteration, mark in line.marks.items():
                column = self.column(iteration)
                above_the_bar = sum(row[column][0] == " " for row in self.cells) - 1
                self.cells[max(above_the_bar, 0)][column] = mark

    def point_at(self, iteration: int) -> None:
        column = self.column(iteration)
        for row in self.cells:
            sign, style = row[column]
            row[column] = ("┊", "$primary") if sign == " " else (sign, f"{style} on $primary 30%")

    def marked(self, text: str, events: dict[float, Cell]) -> list[Cell]:
        """A number that a mark would cut into is left out whole."""
        ranked = sorted(events.items(), key=lambda item: item[1][0], reverse=True)
        marks = {self.column(iteration): mark for iteration, mark in ranked}
        text = re.sub(r"\d+", lambda n: " " * len(n[0]) if marks.keys() & range(*n.span()) else n[0], text)
        return [marks.get(column, (character, AXIS)) for column, character in enumerate(text)]

    def iteration_labels(self) -> str:
        step = round_step(self.right, most=max(self.columns // (len(str(self.right)) + 3), 1))
        labels = ""
        for iteration in range(0, self.right + 1, step):
            text = str(iteration)
            start = min(self.column(iteration) - len(text) // 2, self.columns + 1 - len(text))
            labels = labels.ljust(start) + text
        return labels

    def _stretch(self, spots: list[tuple[int, int]], style: str) -> None:
        rows_by_column = defaultdict(list)
        for column, row in spots:
            rows_by_column[column].append(row)
        self.cells[spots[0][1]][spots[0][0]] = "─", style
        for (left, before), (right, after) in itertools.pairwise(rows_by_column.items()):
            bend = (left + right + 1) // 2
            for column in range(left + 1, right + 1):
                self.cells[before[-1] if column < bend else after[-1]][column] = "─", style
            self._bend(bend, before[-1], after[-1], style)
        # Where several values share a column, show their whole range: a see-saw must not vanish.
        for column, rows in rows_by_column.items():
            if min(rows) < max(rows):
                for row in range(min(rows), max(rows) + 1):
                    self.cells[row][column] = "│", style

    def _bend(self, column: int, from_row: int, to_row: int, style: str) -> None:
        if from_row == to_row:
            return
        for row in range(min(from_row, to_row), max(from_row, to_row)):
            self.cells[row][column] = "│", style
        leaving, arriving = "╮╰" if to_row > from_row else "╯╭"
        self.cells[from_row][column], self.cells[to_row][column] = (leaving, style), (arriving, style)

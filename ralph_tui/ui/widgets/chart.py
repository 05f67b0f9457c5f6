"""Line charts in braille, with eight dots to a cell. No Textual here, only a grid of cells."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ralph_tui.display.axes import round_step

Cell = tuple[str, str]
"""A character and its style."""

AXIS = "$quiet"
_BLANK: Cell = " ", ""
_MARGIN = 5
FEWEST_ITERATIONS = 5
_EVENT_ROW_NEEDS = 6
_BRAILLE = 0x2800
# The bit of each dot, by its column and its row within the cell.
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))


class Series(NamedTuple):
    values: Sequence[tuple[float, float | None]]
    """The (iteration, value) pairs. A value of None leaves a gap."""
    style: str
    marks: dict[float, Cell] = {}
    """The marks that are drawn on the line, by iteration."""


class Axis(NamedTuple):
    last: int
    events: dict[float, Cell] = {}
    """The marks that are drawn above the line, by iteration."""
    cursor: int | None = None

    @property
    def right(self) -> int:
        return max(self.last, FEWEST_ITERATIONS)


def iteration_at(column: int, axis: Axis, width: int) -> int:
    share = (column - _MARGIN) / max(width - _MARGIN - 2, 1)
    return min(max(round(share * axis.right), 0), axis.last)


def draw(series: Sequence[Series], axis: Axis, width: int, height: int) -> list[list[Cell]]:
    """Draw a chart as rows of cells.

    Later series are drawn over earlier ones. The scale includes zero.
    """
    has_event_row = bool(axis.events) and height >= _EVENT_ROW_NEEDS
    columns, rows = width - _MARGIN - 1, height - 1 - has_event_row
    if columns < 2 or rows < 1:
        return []
    known = [value for line in series for _, value in line.values if value is not None]
    low, high = min([0, *known]), max([0, *known])
    high = high if low < high else 1
    canvas = _Canvas(columns, rows, axis.right, low, high)
    for line in series:
        canvas.plot(line)
    events = [_BLANK] * columns if has_event_row else canvas.cells[0]
    for iteration, mark in sorted(axis.events.items(), key=lambda item: item[1][0], reverse=True):
        events[canvas.x(iteration) // 2] = mark
    for line in series:
        canvas.mark(line)
    if axis.cursor is not None:
        canvas.point_at(axis.cursor)
    labels, margin = canvas.value_labels(), (" " * _MARGIN, "")
    body = [
        [(f"{labels.get(row, ''):>{_MARGIN - 1}}{'┤' if row in labels else '│'}", AXIS), *cells]
        for row, cells in enumerate(canvas.cells)
    ]
    return [
        *([[margin, *events]] if has_event_row else []),
        *body,
        [margin, (canvas.iteration_labels(), AXIS)],
    ]


def _short(number: float) -> str:
    """Write a number so that it fits the four columns of the margin."""
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if abs(number) >= (10 * size if unit == "k" and number > 0 else size):
            return f"{int(number / size)}{unit}"
    forms = [f"{number:.{digits}f}".rstrip("0").rstrip(".") for digits in (3, 2, 1)]
    forms = [form.replace("0.", ".", 1) if abs(number) < 0.1 else form for form in forms]
    if 0 < abs(number) < 0.001:
        forms = [f"{number:.0e}".replace("e-0", "e-")]
    return next((form for form in forms if len(form) < _MARGIN), f"{number:.0f}")


class _Canvas:
    """A grid of braille cells. `x` and `y` count dots, from the top left."""

    def __init__(self, columns: int, rows: int, right: int, low: float, high: float) -> None:
        self.columns, self.rows, self.right, self.low, self.high = columns, rows, right, low, high
        self.cells = [[_BLANK] * columns for _ in range(rows)]

    def x(self, iteration: float) -> int:
        return round(min(iteration / self.right, 1) * (2 * self.columns - 1))

    def y(self, value: float) -> int:
        """Return a value's row of dots.

        Only the lowest value lies on the bottom: one error left must not look like none.
        """
        bottom = 4 * self.rows - 1
        return bottom - max(round((value - self.low) * bottom / (self.high - self.low)), value > self.low)

    def plot(self, line: Series) -> None:
        for _, stretch in itertools.groupby(line.values, key=lambda pair: pair[1] is None):
            spots = [(self.x(iteration), self.y(value)) for iteration, value in stretch if value is not None]
            # Of thousands of values most share their dots, so each stroke is drawn once.
            for start, end in set(itertools.pairwise(spots)):
                self._stroke(start, end, line.style)
            if len(spots) == 1:
                self.cells[spots[0][1] // 4][spots[0][0] // 2] = "•", line.style

    def mark(self, line: Series) -> None:
        for iteration, value in line.values if line.marks else ():
            if mark := line.marks.get(iteration):
                self.cells[self.y(self.low if value is None else value) // 4][self.x(iteration) // 2] = mark

    def point_at(self, iteration: int) -> None:
        column = self.x(iteration) // 2
        for row in self.cells:
            sign, style = row[column]
            row[column] = ("┊", "$primary") if sign == " " else (sign, f"{style} $pointed")

    def value_labels(self) -> dict[int, str]:
        total = self.low + self.high
        middle = total // 2 if isinstance(total, int) else total / 2
        values = [middle] * (self.rows >= 5) + [self.low, self.high]
        return {self.y(value) // 4: _short(value) for value in values}

    def iteration_labels(self) -> str:
        step = round_step(self.right, most=max(self.columns // (len(str(self.right)) + 4), 1))
        labels = ""
        for iteration in range(0, self.right + 1, step):
            text = str(iteration)
            start = min(self.x(iteration) // 2 - len(text) // 2, self.columns + 1 - len(text))
            if start > len(labels) or not labels:
                labels = labels.ljust(start) + text
        return labels

    def _stroke(self, start: tuple[int, int], end: tuple[int, int], style: str) -> None:
        across, down = end[0] - start[0], end[1] - start[1]
        steps = max(abs(across), abs(down), 1)
        for step in range(steps + 1):
            x, y = start[0] + round(across * step / steps), start[1] + round(down * step / steps)
            before = max(ord(self.cells[y // 4][x // 2][0]), _BRAILLE)
            self.cells[y // 4][x // 2] = chr(before | _DOTS[x % 2][y % 4]), style

"""Failures as a grid of test by iteration, where a see-saw shows as a chessboard."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

from ralph_tui.display.narration import Tone, check_sentence
from ralph_tui.fleet.detail import Detail
from ralph_tui.journal.records import Point
from ralph_tui.system.text import one_line
from ralph_tui.ui.pages.entries import Entry, laid_out

_MOST_ROWS = 200


def grid(detail: Detail, width: int) -> list[Entry]:
    checked = [point for point in detail.points if point.check]
    if not checked:
        return [Entry("No check has run.", "quiet")]
    upto = [p for p in checked if not detail.cursor or p.iteration <= detail.cursor.iteration] or checked
    longest = max((cell_len(name) for point in upto[-width:] for name in point.failing), default=0)
    name_width = min(longest, width // 2)
    columns = max((width - name_width - 1) // 2, 1)
    first = max(min(len(upto) - columns // 2, len(checked) - columns), 0)
    points = checked[first : first + columns]
    failing = [Counter(point.failing) for point in points]
    names = _by_interest(failing)
    if not names:
        check = upto[-1].check
        return [Entry(f"{check_sentence(check)}; no failure has a name.", "quiet")] if check else []
    rows = []
    for name in names[:_MOST_ROWS]:
        cells = (_cell(point, counts[name]) for point, counts in zip(points, failing, strict=True))
        rows.append(laid_out((_fit(name, name_width) + " ", "plain"), *cells))
    more = [Entry(f"and {len(names) - _MOST_ROWS} more", "quiet")] if len(names) > _MOST_ROWS else []
    return [_heading(points, name_width, upto[-1] if detail.cursor else None), *rows, *more]


def _by_interest(failing: Sequence[Counter[str]]) -> list[str]:
    """Those that come and go first, then those that still fail."""
    flips = Counter(name for before, after in pairwise(failing) for name in before.keys() ^ after.keys())
    names = {name for counts in failing for name in counts}
    steady = {name for name in names if flips[name] < 2}
    return sorted(names, key=lambda name: (name in steady, name in steady and name not in failing[-1], name))


def _heading(points: Sequence[Point], name_width: int, cursor: Point | None) -> Entry:
    labels = ""
    step = 2 if points[-1].iteration < 100 else 5
    for index, point in enumerate(points):
        if point is cursor:
            labels = labels[: index * 2].ljust(index * 2) + "▼ "
        elif point.iteration % step == 0 and len(labels) <= index * 2:
            labels = labels.ljust(index * 2) + str(point.iteration)
    return laid_out(("iteration".rjust(name_width)[:name_width] + " " + labels, "quiet"))


def _cell(point: Point, times: int) -> tuple[str, Tone]:
    if times:
        return "██" if times == 1 else f"{min(times, 99):<2}", "bad"
    # A check that was cut short says nothing of the failures that it does not name.
    return ("? ", "warn") if point.counted is None else ("· ", "quiet")


def _fit(name: str, width: int) -> str:
    """The end of a name tells more than its beginning."""
    name = one_line(name, 300)
    while cell_len(name) > width and len(name) > 1:
        name = "…" + name[2:]
    return set_cell_size(name, width)

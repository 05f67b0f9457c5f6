"""The line charts and the sparklines."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralph_tui.ui.widgets.chart import Axis, Series, draw
from ralph_tui.ui.widgets.run_rows import sparkline

DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))


def picture(values, width, height, marks=None, **axis):
    series = Series(list(enumerate(values)), "", marks or {})
    grid = draw([series], Axis(len(values) - 1, **axis), width, height)
    return ["".join(text for text, _ in row).rstrip() for row in grid]


def depths(rows):
    """How far down the highest dot of each column of dots lies."""
    found = {}
    for row, line in enumerate(rows):
        for column, sign in enumerate(line):
            for side, bits in enumerate(DOTS if "⠁" <= sign <= "⣿" else ()):
                for dot in (dot for dot, bit in enumerate(bits) if ord(sign) & bit):
                    found.setdefault(2 * column + side, 4 * row + dot)
    return [found[x] for x in sorted(found)]


@pytest.mark.parametrize("points", [6, 15, 61, 5000])
def test_a_steady_fall_looks_like_one(points):
    found = depths(picture([points - 1 - n for n in range(points)], 36, 7))
    assert found == sorted(found) and len(found) == 60
    assert found[0] == 0 and found[-1] >= 22 and max(map(found.count, found)) <= 4


def test_marks_leave_the_axis_whole_and_an_unknown_count_leaves_a_gap():
    rows = picture([5, 1, 2, 1, None, 0], 27, 8, {4: ("?", "")}, events={2: ("▲", "")}, cursor=1)
    assert rows[0] == "             ▲"
    assert rows[-2].endswith("?   •") and rows[-1] == "     0       2       4"
    assert all(row[9] == "┊" or "⠁" <= row[9] <= "⣿" for row in rows[1:-1])


def test_a_small_fall_does_not_look_like_a_cliff():
    found = depths(picture([8, 8, 8, 7, 7, 7], 36, 7))
    assert max(found) - min(found) <= 3


def test_one_point_shows():
    assert picture([7], 20, 4)[0] == "   7┤•"


def test_one_error_left_does_not_look_like_none():
    assert depths(picture([900, 0, 0, 1, 1, 1], 30, 3))[-1] == 6


def test_a_see_saw_does_not_vanish_when_points_share_a_column():
    assert all(row.endswith("⣿" * 20) for row in picture([0, 10] * 2500, 40, 8)[:-1])


@given(
    st.lists(st.none() | st.integers(0, 10**9), min_size=1, max_size=300),
    st.integers(0, 120),
    st.integers(0, 20),
)
def test_any_data_fits_any_size_with_whole_number_axes(values, width, height):
    rows = picture(values, width, height, events={len(values) - 1: ("▲", "")}, cursor=0)
    assert len(rows) in (0, height)
    assert all(len(row) <= width for row in rows)
    assert not re.search(r"\d\.\d", "\n".join(rows))


@pytest.mark.parametrize(
    ("values", "drawn"),
    [
        ([80, 79, 77, 76], "▇▇▇▇"),
        ([40, 25, 1, 0], "▇▅▂▁"),
        ([9, 9, 9, 6, 6, 3, 3, 1, 1, 0], "▇▅▃▁"),
        ([0, 0], "▁▁"),
        ([4, None, 0], "▇·▁"),
        ([], ""),
    ],
)
def test_a_sparkline_shows_the_whole_run_from_zero(values, drawn):
    assert sparkline(values, 4) == drawn

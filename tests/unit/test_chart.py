"""The line charts."""

import re

from hypothesis import given
from hypothesis import strategies as st

from ralph_tui.ui.widgets.chart import Axis, Series, draw


def picture(values, width, height, **marks):
    grid = draw(
        [Series(list(enumerate(values)), "", dots=True)], Axis(len(values) - 1, **marks), width, height
    )
    return ["".join(text for text, _ in row).rstrip() for row in grid]


def test_a_see_saw_with_a_gap():
    assert picture([5, 1, 2, 1, None, 0], 27, 8, events={2: ("▲", "")}, cursor=1) == [
        "   5┤●─╮ ┊",
        "    │  │ ┊",
        "    │  │ ┊",
        "    │  │ ┊ ╭─●─╮",
        "    │  ╰─●─╯   ╰─●",
        "   0┤    ┊               ●",
        "             ▲",
        "     0   1   2   3   4   5",
    ]


def test_a_low_chart_still_tells_one_error_from_two():
    assert picture([6, 4, 2, 1, 2, 1], 22, 4) == [
        "   6┤██",
        "    │████",
        "   0┤████ ██ ▄▄ ██ ▄▄",
        "     0     2     4",
    ]


def test_bars_keep_their_marks_and_one_row_is_labelled_with_its_top():
    marks = {1: ("?", ""), 2: ("≥", "")}
    series = [Series([(0, 6), (1, None), (2, 3)], "", marks, dots=True)]
    tall, flat = (
        ["".join(c for c, _ in row).rstrip() for row in draw(series, Axis(2), 18, h)] for h in (3, 2)
    )
    assert tall[:2] == ["   6┤█   ≥", "   0┤█ ? █"]
    assert flat[0] == "   6┤█ ? ≥"


def test_a_see_saw_does_not_vanish_when_points_share_a_column():
    assert all(row.endswith("│" * 20) for row in picture([0, 10] * 2500, 40, 8)[:-1])


@given(
    st.lists(st.none() | st.integers(0, 10**7), min_size=1, max_size=300),
    st.integers(0, 120),
    st.integers(0, 20),
)
def test_any_data_fits_any_size_with_whole_number_axes(values, width, height):
    rows = picture(values, width, height, events={len(values) - 1: ("▲", "")}, cursor=0)
    assert len(rows) in (0, height)
    assert all(len(row) <= width for row in rows)
    assert not re.search(r"\d\.\d", "\n".join(rows))

"""How the main screen shares out its rows and columns. None of it depends on which run is selected."""

from typing import NamedTuple

TWO_PANES_FROM = 110
_BARS = 2
_FRAME = 2
_TAB_ROW = 1
_FEWEST_PLOT_ROWS, _MOST_PLOT_ROWS = 3, 12
_FEWEST_CONTENT_ROWS = 8
_TALLEST_HEADER = 6


class Layout(NamedTuple):
    """The size of each part of the main screen. A size of 0 hides the part."""

    list_width: int
    list_height: int
    header: int
    plots: int
    has_tabs: bool


def of(width: int, height: int, is_zoomed: bool, list_rows: int) -> Layout:
    """Work out the layout for a screen of this size.

    The content gets at least half of the rows. On a narrow screen the list is the content.
    """
    room, half = height - _BARS, -(-height // 2)
    if is_zoomed:
        return Layout(0, 0, header=3 if height >= 20 else 1, plots=0, has_tabs=True)
    if width >= TWO_PANES_FROM:
        header = 3 if height < 30 else 4 if width >= 170 else 5
        plots = _plot_rows(room - _FRAME - header - _TAB_ROW - half)
        return Layout(min(max(width * 38 // 100, 44), 64), room, header, plots, has_tabs=True)
    # The list stands above the run, each under a line with its title.
    header = 4 if width < 60 or height >= 30 else 3
    list_height = min(list_rows + 1, max(half + 1, room - 1 - header - max(height // 4 - 1, 0)))
    header += min(max(room - list_height - 1 - header - _MOST_PLOT_ROWS, 0), _TALLEST_HEADER - header)
    below = room - list_height - 1 - header
    plots = _plot_rows(height // 4)
    if below - plots - _TAB_ROW >= _FEWEST_CONTENT_ROWS:
        return Layout(width, list_height, header, plots, has_tabs=True)
    return Layout(width, list_height, header, _plot_rows(below), has_tabs=False)


def _plot_rows(room: int) -> int:
    return min(room, _MOST_PLOT_ROWS) if room >= _FEWEST_PLOT_ROWS else 0

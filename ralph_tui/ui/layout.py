"""How the main screen shares out its rows and columns. None of it depends on which run is selected."""

from typing import NamedTuple

_BARS, _TITLE, _TAB_ROW = 2, 1, 1
_PLOTS_BESIDE_FROM = 76
_NARROWEST_PLOTS, _WIDEST_PLOTS = 26, 60
_FEWEST_PLOT_ROWS, _MOST_PLOT_ROWS = 3, 8
_FEWEST_CONTENT_ROWS = 3


class Layout(NamedTuple):
    """The size of each part of the main screen. A size of 0 hides the part."""

    list_height: int = 0
    header: int = 0
    plots_width: int = 0
    """The width of the plots, if they stand beside the tabs."""
    plots_height: int = 0
    """The height of the plots, if they stand above the tabs."""


def of(width: int, height: int, is_zoomed: bool, runs: int) -> Layout:
    """Work out the layout for a screen of this size. The list is as tall as it needs, up to two fifths."""
    list_height = 0 if is_zoomed else min(runs + 1, max(height * 2 // 5, 2))
    header = 3 if is_zoomed or height >= 30 else 2
    if width >= _PLOTS_BESIDE_FROM:
        return Layout(
            list_height, header, plots_width=min(max(width * 3 // 10, _NARROWEST_PLOTS), _WIDEST_PLOTS)
        )
    room = height - _BARS - list_height - _TITLE - header - _TAB_ROW
    plots = min(max(room // 3, _FEWEST_PLOT_ROWS + 1), room - _FEWEST_CONTENT_ROWS, _MOST_PLOT_ROWS)
    return Layout(list_height, header, plots_height=plots if plots >= _FEWEST_PLOT_ROWS else 0)

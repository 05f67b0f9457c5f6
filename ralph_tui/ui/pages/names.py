"""Failures' names cut to a width, so that they still differ from each other."""

import os
from collections import defaultdict
from collections.abc import Collection

from rich.cells import cell_len, chop_cells

from ralph_tui.display.failures import distinct

_CONTEXT = 4


def shortened(names: Collection[str], width: int) -> dict[str, str]:
    """Return each name cut to `width`.

    A name is cut at its end. Where two would then read alike, the cut is made before the place at which they
    differ.
    """
    short, alike = distinct(names), defaultdict(list)
    for name, text in short.items():
        alike[_clipped(text, width)].append(name)
    cut = {}
    for clipped, same in alike.items():
        shared = len(os.path.commonprefix([short[name] for name in same]))  # noqa: RUF071 (not paths)
        for name in same:
            rest = _clipped(short[name][max(shared - _CONTEXT, 0) :], max(width * 2 // 3, 2))
            cut[name] = _clipped(clipped, max(width - cell_len(rest), 1)) + rest if same[1:] else clipped
    return cut


def _clipped(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return (chop_cells(text, width - 1)[0] if width > 2 else "") + "…"

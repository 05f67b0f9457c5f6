"""Names cut to a width, so that they still differ from each other."""

import os
from collections import defaultdict
from collections.abc import Collection

from rich.cells import cell_len, chop_cells

from ralph_tui.display.failures import distinct

_CONTEXT = 4


def of_failures(names: Collection[str], width: int) -> dict[str, str]:
    short = distinct(names)
    cut = shortened(short.values(), width)
    return {name: cut[text] for name, text in short.items()}


def shortened(names: Collection[str], width: int) -> dict[str, str]:
    """Return each name cut to `width`. Of names that begin alike, the part that they share is cut first."""
    cut, alike = {name: _clipped(name, width) for name in names}, defaultdict(list)
    for name in cut:
        alike[_clipped(name, width * 2 // 3)].append(name)
    for same in (same for same in alike.values() if same[1:]):
        shared = len(os.path.commonprefix(same))  # noqa: RUF071 (not paths)
        for name in (name for name in same if cell_len(name) > width):
            rest = _clipped(name[max(shared - _CONTEXT, 0) :], max(width * 2 // 3, 2))
            start = _clipped(f"{name[: max(shared - _CONTEXT, 0)]}…", max(width - cell_len(rest), 1))
            cut[name] = start + rest
    return cut


def _clipped(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return (chop_cells(text, width - 1)[0] if width > 2 else "") + "…"

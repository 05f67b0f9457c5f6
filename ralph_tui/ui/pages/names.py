"""Short names for failures, which still differ from each other."""

import os
import re
from collections import defaultdict
from collections.abc import Collection

from rich.cells import cell_len, chop_cells

from ralph_tui.system.text import one_line

_SEPARATOR = re.compile(r"::| > | › |/(?=[^\s/]*(?:[\s/:]|$))")
_DOTTED = re.compile(r"(?:\w+\.){2,}\w+")
_CONTEXT = 4


def shortened(names: Collection[str], width: int) -> dict[str, str]:
    """The last part of each name, after the part that tells it from its namesakes, and cut to the width."""
    parts = {name: _parts(one_line(name, 300)) for name in names}
    namesakes = defaultdict(list)
    for name, own in parts.items():
        namesakes[own[-1]].append(name)
    short: dict[str, str] = {}
    for last, same in namesakes.items():
        common = set.intersection(*(set(parts[name]) for name in same))
        telling = {name: [part for part in parts[name] if part not in common] for name in same}
        nearest_will_do = len({tuple(own[-1:]) for own in telling.values()}) == len(same)
        short |= {
            name: " ".join([*(own[-1:] if nearest_will_do else own), last]) for name, own in telling.items()
        }
    return _cut(short, width)


def _parts(name: str) -> list[str]:
    head, bracket, parameters = name.partition("[")
    parts = head.split(".") if _DOTTED.fullmatch(head) else _SEPARATOR.split(head)
    return [*parts[:-1], parts[-1] + bracket + parameters]


def _cut(short: dict[str, str], width: int) -> dict[str, str]:
    """At the end; or, where two would then read alike, up to the place at which they differ."""
    alike = defaultdict(list)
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

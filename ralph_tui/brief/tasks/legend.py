"""The key in which a Markdown list says what its marks mean. Its boxes are no tasks."""

import re
from collections.abc import Iterator

from ralph_tui.brief.tasks.outline import Node

_LEGEND = re.compile(r"\W*(?:(?:(?:status|task|checkbox) )?(?:key|legend|markers)|图例)\W*", re.IGNORECASE)
_CANCELLED = re.compile(
    r"(?i)cancel|skip|drop|abandon|obsolete|remov|defer|won['’]?t|not (?:needed|appl|doing)|n/a|取消"
)
_DASH = re.compile(r"\[-\]([^\[\n]*)")


def boxes_in(root: Node) -> set[Node]:
    return set(_boxes(root))


def has_open_dash(text: str, root: Node, legend: set[Node]) -> bool:
    """Tell whether the file explains `[-]`, and as anything but a task that is cancelled."""
    of_tasks = {box.box_line for box in root.boxes() if box not in legend}
    lines = (line for number, line in enumerate(text.split("\n")) if "[-]" in line and number not in of_tasks)
    meanings = [found[1] for line in lines for found in _DASH.finditer(line)]
    return bool(meanings) and not any(map(_CANCELLED.search, meanings))


def _boxes(root: Node) -> Iterator[Node]:
    for node in root.walk():
        items = [child for child in node.children if not child.level]
        if node.level > 0 and _LEGEND.fullmatch(node.title[:100]):
            yield from (box for item in items for box in item.boxes())
            continue
        # Tasks may follow in the same list. A key has each mark once.
        marks = set()
        for item in (
            item for item in items if item.mark is not None and _LEGEND.fullmatch(item.lead_in[:100])
        ):
            if item.mark in marks:
                break
            marks.add(item.mark)
            yield item

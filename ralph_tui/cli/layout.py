"""Tables and paragraphs that fit a terminal. `status` must start quickly, so this does without rich."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence

from ralph_tui.system.text import plain

UNLIMITED = sys.maxsize
_GAP = "  "
# Chinese and Japanese have no spaces, so a line may end after any of their characters.
_WORD = re.compile(r"( *)([\u2e80-\u9fff\uff00-\uff60]|[^ \u2e80-\u9fff\uff00-\uff60]+)")


def terminal_width() -> int:
    """Output that goes to a file or a program is never cut."""
    if not sys.stdout.isatty():
        return UNLIMITED
    columns = os.environ.get("COLUMNS", "")
    return (columns.isdecimal() and int(columns)) or os.get_terminal_size(sys.stdout.fileno()).columns or 80


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def shortened(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    kept = text[:width]
    while kept and width_of(kept) >= width:
        kept = kept[:-1]
    return kept + "…"


def table(rows: Sequence[dict[str, str]], width: int, dispensable: Sequence[str] = ()) -> str:
    """The keys are the headings. The `dispensable` columns are left out, in their order, until it fits."""
    columns = {heading: [heading, *(row[heading] for row in rows)] for heading in rows[0]}
    widths = {heading: max(map(width_of, cells)) for heading, cells in columns.items()}
    for heading in dispensable:
        if sum(widths.values()) + len(_GAP) * (len(widths) - 1) > width:
            del widths[heading]
    padded = ([_padded(cell, widths[heading]) for cell in columns[heading]] for heading in widths)
    return "\n".join(_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True))


def labelled(rows: Sequence[tuple[str, str]], width: int) -> str:
    """Each text is wrapped beside its label."""
    label_width = max(width_of(label) for label, _ in rows)
    return "\n".join(wrapped(text, width, _padded(label, label_width) + _GAP) for label, text in rows)


def wrapped(text: str, width: int, lead: str = "") -> str:
    """`lead` goes before the first line, and the others are indented as far."""
    margin = " " * width_of(lead)
    lines = []
    for paragraph in plain(text).expandtabs(4).split("\n"):
        indent = " " * (len(paragraph) - len(paragraph.lstrip(" ")))
        lines += _filled(paragraph.lstrip(" "), width, lead + indent, margin + indent)
        lead = margin
    return "\n".join(lines)


def _filled(paragraph: str, width: int, lead: str, margin: str) -> list[str]:
    """A word is never broken, so that an id or a path can be copied. A long one gives up the margin."""
    lines, used = [lead], width_of(lead)
    for space, word in _WORD.findall(paragraph):
        needed = width_of(word)
        if used + len(space) + needed <= width:
            lines[-1] += space + word
            used += len(space) + needed
        else:
            lines.append(margin[: max(width - needed, 0)] + word)
            used = width_of(lines[-1])
    return [line.rstrip() for line in lines if line.strip()] or [""]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))

"""Tables and paragraphs that fit a terminal. Rich's own tables would make `status` slow to start."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from ralph_tui.system.text import plain

UNLIMITED = sys.maxsize
_GAP = "  "
# Chinese and Japanese have no spaces, so a line may end after any of their characters.
_WORD = re.compile(r"( *)([\u2e80-\u9fff\uff00-\uff60]|[^ \u2e80-\u9fff\uff00-\uff60]+)")
_PIECE = re.compile(r".+?(?:::|/|$)")

_Word = tuple[str, str]
"""The spaces before a word, and the word itself."""


def terminal_width() -> int:
    """Return the terminal's width, or UNLIMITED: output that goes to a file or a program is never cut."""
    if not sys.stdout.isatty():
        return UNLIMITED
    columns = os.environ.get("COLUMNS", "")
    return (columns.isdecimal() and int(columns)) or os.get_terminal_size(sys.stdout.fileno()).columns or 80


def shortened(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    kept = text[:width]
    while kept and cell_len(kept) >= width:
        kept = kept[:-1]
    return kept + "…"


def table(rows: Sequence[dict[str, str]], headings: Sequence[str]) -> str:
    columns = [[heading, *(row[heading] for row in rows)] for heading in headings]
    padded = map(_aligned, columns)
    return "\n".join(_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True))


def column_widths(rows: Sequence[dict[str, str]]) -> dict[str, int]:
    """Return the width of each column, by its heading. The keys of a row are the headings."""
    return {key: max(cell_len(key), *(cell_len(row[key]) for row in rows)) for key in rows[0]}


def fitting(widths: dict[str, int], width: int, dispensable: Sequence[str]) -> dict[str, int]:
    """Leave out the `dispensable` columns, in their order, until the rest fit or none is left."""
    kept = dict(widths)
    for heading in dispensable:
        if spare(kept, width) < 0:
            kept.pop(heading, None)
    return kept


def spare(widths: dict[str, int], width: int) -> int:
    return width - sum(widths.values()) - len(_GAP) * (len(widths) - 1)


def labelled(rows: Sequence[tuple[str, str]], width: int) -> str:
    """Wrap each text beside its label. Words stay whole, so that an id or a path can be copied."""
    labels = _aligned([label for label, _ in rows])
    return "\n".join(
        wrapped(text, width, label + _GAP, whole_words=True)
        for label, (_, text) in zip(labels, rows, strict=True)
    )


def wrapped(text: str, width: int, lead: str = "", whole_words: bool = False) -> str:
    """Wrap text to a width. `lead` goes before the first line, and the other lines are indented as far."""
    margin = " " * cell_len(lead)
    lines = []
    for paragraph in plain(text).expandtabs(4).split("\n"):
        indent = " " * min(len(paragraph) - len(paragraph.lstrip(" ")), width // 2)
        words = _WORD.findall(paragraph.lstrip(" "))
        pieces = words if whole_words else _broken(words, max(width - len(margin + indent), 2))
        lines += _filled(pieces, width, lead + indent, margin + indent)
        lead = margin
    return "\n".join(lines)


def _broken(words: Iterable[_Word], room: int) -> Iterator[_Word]:
    """Break each word that is longer than a line after `::` or `/`, and failing that anywhere."""
    for space, word in words:
        for piece in _PIECE.findall(word) if cell_len(word) > room else [word]:
            for part in piece if cell_len(piece) > room else [piece]:
                yield space, part
                space = ""


def _filled(words: Iterable[_Word], width: int, lead: str, margin: str) -> list[str]:
    lines, used = [lead], cell_len(lead)
    for space, word in words:
        needed = cell_len(word)
        # Where no line has room for it, the terminal wraps it.
        if used + len(space) + needed <= width or (lines == [lead] and len(_GAP) + needed > width):
            lines[-1] += space + word
            used += len(space) + needed
        else:
            lines.append((margin if len(margin) + needed <= width else margin[: len(_GAP)]) + word)
            used = cell_len(lines[-1])
    return [line.rstrip() for line in lines if line.strip()] or [""]


def _aligned(cells: Sequence[str]) -> list[str]:
    width = max(map(cell_len, cells))
    return [cell + " " * (width - cell_len(cell)) for cell in cells]

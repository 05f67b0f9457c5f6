"""What a pane lists. An entry lays itself out for a width, and only when it comes into view."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from rich.cells import chop_cells
from textual.content import Content

from ralph_tui.display.narration import LABEL_WIDTH
from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import fitted, shown, spread

Part = tuple[str, Tone]

_CLOCK_NEEDS = 84
_LABEL_NEEDS = 36
_NARROWEST = 8


class Entry(Struct, frozen=True, cache_hash=True):
    """Words that wrap beside a margin."""

    text: str
    tone: Tone = "plain"
    time: str = ""
    label: str = ""
    key: str = ""
    """Set for an entry that can be picked."""
    is_open: bool | None = None
    """Whether the fold is open, for an entry that heads one. Otherwise None."""
    indent: int = 0

    def height(self, width: int) -> int:
        is_short = self.text.isascii() and self.text.isprintable() and len(self.text) <= self._room(width)
        return 1 if is_short else len(self.lines(width))

    def lines(self, width: int) -> Sequence[Content]:
        return _remembered(self, width)

    def lay_out(self, width: int) -> list[Content]:
        label = f"{self.label:<{self._label_width(width)}} " if self.label else ""
        tone = "quiet" if self.tone == "plain" else self.tone
        margin = Content.assemble(self._lead(), shown(self._clock(width), "quiet"), shown(label, tone))
        body = self.body(self._room(width))
        return [(Content(" " * margin.cell_length) if n else margin) + line for n, line in enumerate(body)]

    def body(self, width: int) -> list[Content]:
        return wrapped(shown(self.text, self.tone), width)

    def _lead(self) -> Content:
        if self.is_open is None:
            return Content(" " * self.indent)
        return shown(("▾ " if self.is_open else "▸ ").rjust(self.indent), "quiet")

    def _clock(self, width: int) -> str:
        return f"{self.time}  " if self.time and width >= _CLOCK_NEEDS else ""

    def _label_width(self, width: int) -> int:
        return max(len(self.label), LABEL_WIDTH if width >= _LABEL_NEEDS else 0)

    def _room(self, width: int) -> int:
        lead = max(self.indent, 0 if self.is_open is None else 2)
        label = self._label_width(width) + 1 if self.label else 0
        return max(width - lead - len(self._clock(width)) - label, _NARROWEST)


class Row(Entry, frozen=True):
    """One line, with a part at each end. Its `text` is for a search and for copying."""

    left: tuple[Part, ...] = ()
    right: tuple[Part, ...] = ()

    def height(self, width: int) -> int:
        return 1

    def body(self, width: int) -> list[Content]:
        left, right = (Content("").join(shown(*part) for part in end) for end in (self.left, self.right))
        return [spread(left, right, width) if right else fitted(left, width)]


class Prose(Entry, frozen=True):
    """An entry whose text is rendered as Markdown."""

    def height(self, width: int) -> int:
        return len(self.lines(width)) if _may_be_markdown(self.text) else Entry.height(self, width)

    def body(self, width: int) -> list[Content]:
        if not _may_be_markdown(self.text):
            return Entry.body(self, width)
        from ralph_tui.ui.pages import markdown  # Slow to import, and many runs never need it.

        return markdown.rendered(self.text, width)


class Verbatim(Entry, frozen=True):
    """One line of a program's output. Its spaces matter, so it breaks at the edge."""

    def body(self, width: int) -> list[Content]:
        return broken(shown(self.text, self.tone), width)


def row(
    *left: Part, right: Sequence[Part] = (), key: str = "", is_open: bool | None = None, indent: int = 0
) -> Row:
    text = "".join(words for words, _ in left)
    return Row(text, key=key, is_open=is_open, indent=indent, left=left, right=tuple(right))


def verbatim(text: str, indent: int = 0, tone: Tone = "plain") -> list[Entry]:
    """Return a program's output as entries. Of a line that it redrew, only the last version is kept."""
    drawn = (line.rstrip().rpartition("\r")[2] for line in text.rstrip().split("\n"))
    return [Verbatim(line, tone, indent=indent) for line in drawn] if text.strip() else []


def wrapped(content: Content, width: int) -> list[Content]:
    lines = content.split("\n", allow_blank=True)
    return [part for line in lines for part in ([line] if line.cell_length <= width else line.wrap(width))]


def broken(line: Content, width: int) -> list[Content]:
    if line.cell_length <= width:
        return [line]
    parts, start = [], 0
    for piece in chop_cells(line.plain, width):
        parts.append(line[start : (start := start + len(piece))])
    return parts


@lru_cache(maxsize=8192)
def _remembered(entry: Entry, width: int) -> list[Content]:
    return entry.lay_out(width)


def _may_be_markdown(text: str) -> bool:
    return any(sign in text for sign in ("`", "**", "# ", "|", "](", "\n- ", "\n* ", "\n1. ", "\n> "))


class View(NamedTuple):
    """What a tab is given to make its entries from."""

    run: Summary
    detail: Detail
    width: int
    keymap: Keymap
    folds: dict[str, bool]
    """The folds that the user has opened (True) or closed (False)."""

    @property
    def search(self) -> str:
        return self.detail.focus.search

    def is_open(self, key: str, at_first: bool = False) -> bool:
        return self.folds.get(key, at_first)

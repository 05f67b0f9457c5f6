"""A widget of ready-made lines, of which only those that change are painted again."""

from collections.abc import Iterable
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region
from textual.selection import Selection
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

_BLANK = Content("")
_STRIPS_KEPT = 128
_SELECTED = Style(reverse=True)


class Rows(Widget):
    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._lines: tuple[Content, ...] = ()
        self._strips: LRUCache[object, Strip] = LRUCache(_STRIPS_KEPT)
        """The painted lines. A scroll or a change of style makes Textual ask for every line again."""

    def draw(self) -> list[Content]:
        raise NotImplementedError

    def redraw(self) -> None:
        before, self._lines = self._lines, tuple(self.draw())
        pairs = enumerate(zip_longest(before, self._lines, fillvalue=_BLANK))
        if changed := [Region(0, y, self.size.width, 1) for y, (old, new) in pairs if not old.is_same(new)]:
            self.refresh(*changed)

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        line, width = self._lines[y] if y < len(self._lines) else _BLANK, self.size.width
        key = line.plain, tuple(line.spans), width, self.app.theme
        if key not in self._strips:
            self._strips[key] = painted(self, line, width)
        return selectable(self, self._strips[key], y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selected_text(selection, ((y, line.plain) for y, line in enumerate(self._lines))), "\n"


def painted(widget: Widget, line: Content, width: int) -> Strip:
    strips = Visual.to_strips(widget, line, width, 1, widget.visual_style, apply_selection=False, pad=True)
    return strips[0] if strips else Strip.blank(width, widget.rich_style)


def selectable(widget: Widget, strip: Strip, y: int) -> Strip:
    """Return a painted line so that the mouse can select in it, with what it has selected marked."""
    if span := widget.text_selection and widget.text_selection.get_span(y):
        start, end = (cell_len(strip.text if place < 0 else strip.text[:place]) for place in span)
        marked = Strip(Segment.apply_style(strip.crop(start, end), post_style=_SELECTED))
        strip = Strip.join([strip.crop(0, start), marked, strip.crop(end)])
    return strip.apply_offsets(0, y)


def selected_text(selection: Selection, lines: Iterable[tuple[int, str]]) -> str:
    spans = ((text, selection.get_span(y)) for y, text in lines)
    return "\n".join(
        text[span[0] : None if span[1] < 0 else span[1]].rstrip() for text, span in spans if span
    )

"""A widget of ready-made lines, of which only those that change are painted again."""

from itertools import zip_longest

from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

_BLANK = Content("")
_STRIPS_KEPT = 128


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
        return self._strips[key]


def painted(widget: Widget, line: Content, width: int) -> Strip:
    strips = Visual.to_strips(widget, line, width, 1, widget.visual_style, pad=True)
    return strips[0] if strips else Strip.blank(width, widget.rich_style)

"""A widget of ready-made lines, of which only those that change are painted again."""

from itertools import zip_longest

from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

_BLANK = Content("")


class Rows(Widget):
    _lines: tuple[Content, ...] = ()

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
        return painted(self, self._lines[y] if y < len(self._lines) else _BLANK, self.size.width)


def painted(widget: Widget, line: Content, width: int) -> Strip:
    strips = Visual.to_strips(widget, line, width, 1, widget.visual_style, pad=True)
    return strips[0] if strips else Strip.blank(width, widget.rich_style)

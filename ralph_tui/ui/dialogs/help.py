"""The keys of a screen, and what the signs and words mean."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ralph_tui.display.actions import GROUPS, Action
from ralph_tui.display.glossary import SIGNS, WORDS
from ralph_tui.ui.dialogs.questions import Dialog
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import fitted, lines, shown

_COLUMN = 57
_AROUND = 5
_NARROWEST = 8


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,q", "close"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
        Binding("space", "scroll(15)"),
    ]

    def __init__(self, actions: Sequence[Action], keymap: Keymap) -> None:
        super().__init__()
        self._keys = {
            title: [(keymap.shown(a.id), a.help) for a in sorted(group, key=lambda a: a.id != "panic")]
            for title, group in GROUPS.items()
            if group[0] in actions
        }

    def compose(self) -> ComposeResult:
        room = self.app.size.width - _AROUND
        columns, width = min(max(room // _COLUMN, 1), 3), min(room, _COLUMN)
        glossary = {"Signs": list(SIGNS.items()), "Words": list(WORDS.items())}
        keys, meanings = (_in_columns(_rows(part, width), columns, width) for part in (self._keys, glossary))
        rows = [*keys, Content(""), *meanings]
        hint = "↓ signs and words · Esc closes" if len(rows) + 2 > self.app.size.height else "Esc closes"
        box = self.frame("Help", hint, VerticalScroll(Static(lines(rows))))
        box.styles.width = columns * width + _AROUND
        yield box

    def action_scroll(self, rows: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=rows, animate=False)


def _rows(sections: dict[str, list[tuple[str, str]]], width: int) -> list[Content]:
    rows = []
    for title, terms in sections.items():
        indent = min(max(len(term) for term, _ in terms) + 1, 14)
        rows += [Content(""), shown(title, "quiet")]
        for term, meaning in terms:
            parts = textwrap.wrap(meaning, max(width - indent - 1, _NARROWEST))
            parts = ["", *parts] if len(term) >= indent else parts
            rows += [
                shown(("" if n else term).ljust(indent), "heading") + Content(p) for n, p in enumerate(parts)
            ]
    return rows[1:]


def _in_columns(rows: list[Content], columns: int, width: int) -> list[Content]:
    height = -(-len(rows) // columns)
    parts = [rows[start : start + height] for start in range(0, len(rows), height)]
    beside = zip_longest(*parts, fillvalue=Content(""))
    return [Content("").join(fitted(cell, max(width, 1)) for cell in cells) for cells in beside]

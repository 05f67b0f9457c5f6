"""A field of the form: it shows a key or a section, and says what the user has made of it."""

import re
import shlex
from collections.abc import Mapping
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Input, Label, Static, TextArea

from ralph_tui.brief import editing, sections
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet.authoring import outline
from ralph_tui.system.text import one_line, plain
from ralph_tui.ui.form.steps import Field
from ralph_tui.ui.form.tree import FileTree
from ralph_tui.ui.outside import shown

_OFF = ("false", "no", "off", "none")


class TickBox(Static, can_focus=True):
    """A box to tick. Textual's own shows its state by colour alone."""

    BINDINGS: ClassVar[list[BindingType]] = [("space", "turn")]

    class Changed(Message):
        """The user has ticked or cleared the box."""

    def __init__(self, words: str) -> None:
        super().__init__()
        self._words, self.is_on = words, False

    def set(self, is_on: bool) -> None:
        self.is_on = is_on
        self.update(shown(f"[{'x' if is_on else ' '}] {self._words}"))

    def action_turn(self) -> None:
        self.set(not self.is_on)
        self.post_message(self.Changed())

    def on_click(self) -> None:
        self.action_turn()


class FieldView(Horizontal):
    def __init__(self, field: Field) -> None:
        self.field, self.editor = field, _editor_for(field)
        self.file_tree = FileTree(self._toggle) if field.shape == "paths" else None
        beside = self.editor if self.file_tree is None else Vertical(self.editor, self.file_tree)
        super().__init__(Label(field.label), beside, id=field.key.replace(".", "-"), classes="row")
        self._raw: Raw = ""
        self._at_first = self._default = ""

    @property
    def is_section(self) -> bool:
        return self.field.key in sections.HEADINGS

    @property
    def text(self) -> str:
        if isinstance(self.editor, TickBox):
            return str(self.editor.is_on).lower()
        return (self.editor.value if isinstance(self.editor, Input) else self.editor.text).strip()

    @text.setter
    def text(self, text: str) -> None:
        if isinstance(self.editor, TickBox):
            self.editor.set(text.lower() not in _OFF if text else bool(getattr(Brief(), self.field.key)))
        elif isinstance(self.editor, Input):
            self.editor.value = text
            self.editor.cursor_position = len(text)
        else:
            self.editor.text = text
            self.editor.move_cursor(self.editor.document.end)

    @property
    def is_changed(self) -> bool:
        """Whether the user has changed the field. An unchanged one stays in the file exactly as written."""
        return self.text != self._at_first

    @property
    def value(self) -> Raw | None:
        items: list[Raw] = [*self.items]
        # A block of lines is one script, and stays one.
        if self.field.shape in ("line", "switch") or (
            self.field.shape == "lines" and isinstance(self._raw, str) and "\n" in self._raw.strip()
        ):
            return self.text or None
        return items[0] if len(items) == 1 else items or None

    @property
    def items(self) -> list[str]:
        """The field's text, split into items.

        An item from the file that holds a comma or several lines stays one item, while it is unchanged.
        """
        between = r"\n" if self.field.shape == "lines" else r"[,，、\n]"
        written = [str(item).strip() for item in (self._raw if isinstance(self._raw, list) else [self._raw])]
        whole = [re.escape(item) for item in written if re.search(between, item)]
        parts = re.findall(rf"\s*((?:{'|'.join([*whole, '(?!)'])})|.*?)[ \t]*(?:{between}|\Z)", self.text)
        return [part for part in parts if part]

    @property
    def summary(self) -> str:
        """The value in a few words, or "" if it is not worth a mention."""
        if isinstance(self.editor, TickBox):
            is_told = self.editor.is_on or getattr(Brief(), self.field.key)
            return self.field.brief.format("on" if self.editor.is_on else "off") if is_told else ""
        value = one_line(
            (self.text or self._default).replace("\n", "; " if self.field.shape == "lines" else " ")
        )
        return self.field.brief.format(value) if value.lower() not in ("", "none") else ""

    def load(self, source: BriefSource, defaults: Mapping[str, Raw]) -> None:
        written = editing.value_of(source, self.field.key) or ""
        self._raw = raw = outline.prose(source, self.field.key) if self.is_section else written
        self.show_default(defaults)
        self.text = self._as_text(raw) or (self._default if isinstance(self.editor, TickBox) else "")
        self._at_first = self.text
        self.display = bool(written) or not self.field.only_if_set

    def show_default(self, defaults: Mapping[str, Raw]) -> None:
        self._default = self._as_text(defaults.get(self.field.key, ""))
        if not isinstance(self.editor, TickBox):
            self.editor.placeholder = one_line(self._default or self.field.hint)

    def revert(self) -> None:
        self.text = self._at_first

    def _as_text(self, raw: Raw) -> str:
        """Return a value as the user would type it into this field."""
        if isinstance(raw, list):
            words = list(map(str, raw))
            between = "\n" if self.field.shape == "lines" else ", "
            raw = shlex.join(words) if self.field.shape == "line" else between.join(words)
        return plain(str(raw)).strip()

    def _toggle(self, pattern: str) -> None:
        others = [item for item in self.items if item != pattern]
        self.text = ", ".join(others if pattern in self.items else [*others, pattern])


def _editor_for(field: Field) -> Input | TextArea | TickBox:
    if field.shape == "switch":
        return TickBox(field.hint)
    if field.shape in ("prose", "lines") or field.key == "allowed_commands":
        return TextArea(compact=True, highlight_cursor_line=False)
    return Input(compact=True, select_on_focus=field.shape == "line")

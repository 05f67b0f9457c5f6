"""A field of the wizard: it shows a key or a section, and says what the user has made of it."""

import re
import shlex

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input, Label, OptionList, TextArea

from ralph_tui.brief import editing
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet.authoring import outline
from ralph_tui.system.text import plain
from ralph_tui.ui.outside import shown
from ralph_tui.ui.wizard.steps import Field
from ralph_tui.ui.wizard.tree import FileTree

_OFF = ("false", "no", "off", "none")


class FieldView(Vertical):
    def __init__(self, field: Field, files: tuple[str, ...] = ()) -> None:
        self.field = field
        self.editor = _editor_for(field)
        is_line = isinstance(self.editor, Input)
        is_inline = is_line and field.form == "line"
        super().__init__(id=field.key.replace(".", "-"), classes="field inline" if is_inline else "field")
        self.set_class(field.form == "paths" or isinstance(self.editor, TextArea), "tall")
        self._tree = FileTree(files, self._toggle) if field.form == "paths" else None
        self._raw: Raw = ""
        self._at_first = ""

    def compose(self) -> ComposeResult:
        yield Label(self.field.label)
        yield self.editor
        if self._tree:
            yield self._tree

    @property
    def is_section(self) -> bool:
        return self.field.key[0].isupper()

    @property
    def text(self) -> str:
        if isinstance(self.editor, OptionList) and self.field.is_on_by_default:
            return "true" if self.editor.highlighted else "false"
        if isinstance(self.editor, OptionList):
            return "true" if self.editor.highlighted else ""
        return (self.editor.value if isinstance(self.editor, Input) else self.editor.text).strip()

    @text.setter
    def text(self, text: str) -> None:
        if isinstance(self.editor, OptionList):
            self.editor.highlighted = int(text.lower() not in _OFF if text else self.field.is_on_by_default)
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
        if self.field.form == "line" or (
            self.field.form == "lines" and isinstance(self._raw, str) and "\n" in self._raw.strip()
        ):
            return self.text or None
        return items[0] if len(items) == 1 else items or None

    @property
    def items(self) -> list[str]:
        """The field's text, split into items.

        An item from the file that holds a comma or several lines stays one item, while it is unchanged.
        """
        between = r"\n" if self.field.form == "lines" else r"[,，、\n]"
        written = [str(item).strip() for item in (self._raw if isinstance(self._raw, list) else [self._raw])]
        whole = [re.escape(item) for item in written if re.search(between, item)]
        parts = re.findall(rf"\s*((?:{'|'.join([*whole, '(?!)'])})|.*?)[ \t]*(?:{between}|\Z)", self.text)
        return [part for part in parts if part]

    def load(self, source: BriefSource) -> None:
        written = editing.value_of(source, self.field.key) or ""
        self._raw = raw = outline.prose(source, self.field.key) if self.is_section else written
        self.text = self.as_text(raw)
        self._at_first = self.text
        self.display = bool(written) or not self.field.only_if_set

    def as_text(self, raw: Raw) -> str:
        """Return a value as the user would type it into this field."""
        if isinstance(raw, list):
            words = list(map(str, raw))
            between = "\n" if self.field.form == "lines" else ", "
            raw = shlex.join(words) if self.field.form == "line" else between.join(words)
        return plain(str(raw)).strip()

    def revert(self) -> None:
        self.text = self._at_first

    def mark(self) -> None:
        """Show what is chosen, where that is not plain to see."""
        if self._tree:
            self._tree.mark(self.items)
        if isinstance(self.editor, OptionList):
            for index, words in enumerate(self.field.choices):
                sign = "●" if index == self.editor.highlighted else "○"
                self.editor.replace_option_prompt_at_index(index, shown(f"{sign} {words}"))

    def _toggle(self, pattern: str) -> None:
        others = [item for item in self.items if item != pattern]
        self.text = ", ".join(others if pattern in self.items else [*others, pattern])


def _editor_for(field: Field) -> Input | TextArea | OptionList:
    if field.form == "choice":
        return OptionList(*field.choices, compact=True, classes="choice")
    if field.form in ("prose", "lines") or field.key == "allowed_commands":
        return TextArea(compact=True, placeholder=field.hint, highlight_cursor_line=False)
    return Input(placeholder=field.hint, compact=True, select_on_focus=field.form == "line")


def stops_in(step: Widget) -> list[Widget]:
    """Return the widgets of a step that Tab goes through."""
    return [w for w in step.query("Input, TextArea, OptionList, FileTree") if w.parent and w.parent.display]

"""The form's lines of text."""

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Static

from ralph_tui.ui.form.fields import FieldView, TickBox
from ralph_tui.ui.form.tree import FileTree
from ralph_tui.ui.outside import shown


def keys(focused: Widget | None, field: FieldView | None, width: int) -> Content:
    """Return as many key hints as fit the width, the most useful first."""
    hints = {"Tab": "next"}
    if isinstance(focused, FileTree):
        hints = {"Space": "pick", "→←": "open", **hints}
    elif isinstance(focused, TickBox):
        hints = {"Space": "switch", **hints}
    elif isinstance(focused, Button):
        hints = {"Enter": "choose" if focused.has_class("menu") else "do it"}
    elif field and field.field.shape == "lines":
        hints = {"Enter": "try it", "^J": "new line"}
    hints |= {"^R": "start", "F3": "plan it", "^N/^P": "step", "Esc": "leave", "^S": "save", "F2": "as text"}
    hints |= {"F4": "dry run", "^T": "try the check"}
    parts = [shown(key, "heading") + Content(f" {words}") for key, words in hints.items()]
    while Content("  ").join(parts).cell_length > width and len(parts) > 1:
        parts.pop()
    return Content("  ").join(parts)


class TextView(Static):
    """Text that is shown anew at each pause in the typing, and seldom differs."""

    def show(self, content: Content) -> None:
        """Show `content` if it differs. An update lays out the whole screen, even if it changes nothing."""
        if not (isinstance(self.content, Content) and self.content.is_same(content)):
            self.update(content)

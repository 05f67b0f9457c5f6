"""Text that is shown anew at each pause in the typing, and seldom differs."""

from textual.content import Content
from textual.widgets import Static


class TextView(Static):
    def show(self, content: Content) -> None:
        """An update has the whole screen laid out again, even if it changes nothing."""
        if not (isinstance(self.content, Content) and self.content.is_same(content)):
            self.update(content)

"""The dialog that asks how a run's work should land."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Checkbox, Input, Static

from ralph_tui.landing.accept import Preview
from ralph_tui.system.text import listing, one_line
from ralph_tui.ui.dialogs.questions import Choice
from ralph_tui.ui.outside import shown

_WAYS = {
    "commit": "Commit",
    "keep-commits": "Keep the run's own commits",
    "stage": "Stage, and leave the commit to me",
    "branch": "Commit on a new branch…",
    "pull-request": "Open a draft pull request",
}


class AcceptDialog(Choice):
    """Closes with a key of `_WAYS`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, preview: Preview, what: str, is_whole: bool) -> None:
        branch = one_line(preview.branch or "a detached HEAD", 24)
        moved = (
            f"\n{branch} has moved. A check that passed runs again on the result."
            if preview.has_moved
            else ""
        )
        ways = {way: label for way, label in _WAYS.items() if is_whole or way != "pull-request"}
        super().__init__(f"Accept into {one_line(preview.repository, 30)}, on {branch}?", what + moved, ways)
        self._subject, self._field = (
            preview.subject,
            Input(preview.subject, compact=True, select_on_focus=False),
        )
        self._hooks = Checkbox(shown(f"Run {listing(preview.hooks, 5)}"), value=True, compact=True)
        self._hooks.display = bool(preview.hooks)

    @property
    def message(self) -> str | None:
        """None unless the user has written their own."""
        return None if (typed := self._field.value.strip()) in ("", self._subject) else typed

    @property
    def runs_hooks(self) -> bool:
        return self._hooks.value

    def compose(self) -> ComposeResult:
        keys = "↑↓ choose · Enter accepts · Tab moves · Esc cancels"
        about, label = Static(shown(self._about)), Static(shown("\nMessage", "quiet"))
        yield self.frame(self._heading, keys, about, label, self._field, self._hooks, self._list)

    def on_input_submitted(self) -> None:
        self.close(self._list.highlighted_option.id if self._list.highlighted_option else "commit")

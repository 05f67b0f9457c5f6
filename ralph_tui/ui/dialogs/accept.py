"""The dialog that asks how a run's work should land. Meanwhile the check runs on the merged tree."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Checkbox, Input, OptionList, Static
from textual.widgets.option_list import Option

from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.landing.preview import Preview, Rehearsal
from ralph_tui.journal.kinds import Kind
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
_FOR_A_PLAN = {"commit": "Commit each task, or all as one if you edit the message"}
_CANCEL = {"cancel": "Cancel"}
_UPDATE = {"update": "Update the run, and have its agent fix that"}
_SIGNS: dict[str, tuple[str, Tone]] = {"passes": ("✔", "good"), "unchecked": ("▲", "warn")}


class AcceptDialog(Choice):
    """Asks how to accept a run, and closes with the key of the chosen way.

    If the work is not known to be good, the first way changes nothing.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, preview: Preview, what: str, is_whole: bool, is_failing: bool, kind: Kind) -> None:
        branch = one_line(preview.branch or "a detached HEAD", 24)
        ways = {way: label for way, label in _WAYS.items() if is_whole or way != "pull-request"}
        self._update = _UPDATE if kind.has_worktree else {}
        if kind.has_tasks:
            ways = {way: label for way, label in ways.items() if way != "keep-commits"} | _FOR_A_PLAN
        self._ways = _CANCEL | ways | {"commit": "Commit it all the same"} if is_failing else ways
        super().__init__(f"Accept into {one_line(preview.repository, 30)}, on {branch}?", what, self._ways)
        self._moved = f"{branch} has moved. " if preview.has_moved else ""
        self._verdict = Static(shown(f"◷ {self._moved}Checking what would land…", "quiet"), id="verdict")
        self._subject = preview.subject
        self._field = Input(preview.subject, compact=True, select_on_focus=False)
        self._hooks = Checkbox(shown(f"Run {listing(preview.hooks, 5)}"), value=True, compact=True)
        self._hooks.display = bool(preview.hooks)
        self.rehearsal: Rehearsal | None = None
        self._chosen_early: str | None = None

    @property
    def message(self) -> str | None:
        """The commit message that the user has written, or None if they have written none."""
        return None if (typed := self._field.value.strip()) in ("", self._subject) else typed

    @property
    def runs_hooks(self) -> bool:
        return self._hooks.value

    def compose(self) -> ComposeResult:
        keys = "↑↓ choose · Enter · Tab moves · Esc cancels"
        about, label = Static(shown(self._about)), Static(shown("Message", "quiet"))
        yield self.frame(
            self._heading, keys, about, self._verdict, label, self._field, self._hooks, self._list
        )

    def take(self, rehearsal: Rehearsal) -> None:
        if not self.is_attached:
            return
        self.rehearsal, (sign, tone) = rehearsal, _SIGNS.get(rehearsal.verdict, ("✖", "bad"))
        self._verdict.update(shown(f"{sign} {self._moved}{rehearsal.words}", tone))
        if rehearsal.verdict in ("fails", "conflict"):
            unchecked = {"unchecked": "Commit it all the same"} if rehearsal.verdict == "fails" else {}
            self._offer(_CANCEL | self._update | unchecked)
        elif rehearsal.verdict == "refused":
            self._offer(_CANCEL | self._ways)
        elif self._chosen_early:
            self.close(self._chosen_early)

    def on_input_submitted(self) -> None:
        self._choose(self._list.highlighted_option.id if self._list.highlighted_option else None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.prevent_default()
        self._choose(event.option_id)

    def _choose(self, way: str | None) -> None:
        if self.rehearsal or way == "cancel":
            self.close(way)
        elif way:
            self._chosen_early = way
            waiting = f"◷ {self._moved}Checking what would land. If that goes well: {self._ways[way]}"
            self._verdict.update(shown(waiting))

    def _offer(self, ways: dict[str, str]) -> None:
        self._list.set_options(Option(shown(label), id=way) for way, label in ways.items())
        self._list.highlighted, self._list.styles.height = 0, len(ways)

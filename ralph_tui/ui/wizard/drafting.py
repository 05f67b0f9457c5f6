"""What the quick start and the wizard share: the draft is kept, and ends in a file or a run."""

import time

from textual.timer import Timer

from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring.draft import BriefWriter, FinalAction, WizardResult
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.errors import InputError, explain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Modal
from ralph_tui.ui.wizard.notes import Note
from ralph_tui.ui.wizard.trials import Trials

_PAUSE = 0.3
_LONGEST_WAIT = 1.5
"""The longest wait before a draft is saved: a dropped connection costs a word, and not a paragraph."""


class DraftingScreen(Modal[WizardResult]):
    app: BaseApp
    point: StartingPoint

    def __init__(self, writer: BriefWriter) -> None:
        super().__init__()
        self.writer, self.trials = writer, Trials(self.app)
        self.holds_draft = False
        """False until the screen turns to a starting point, and after it leaves or hands the draft on."""
        self.outcome: Note | None = None
        """The outcome of what the user last asked for."""
        self.is_finishing = self.is_gone = False
        self.edited_before: BriefSource | None = None
        """The draft that the starting point had when the screen turned to it."""
        self._built: tuple[object, BriefSource] | None = None
        self._pause: Timer | None = None
        self._waits_since: float | None = None

    def draft(self) -> BriefSource:
        if not self._built or self._built[0] != self.ingredients():
            self._built = self.ingredients(), self.build()
        return self._built[1]

    def ingredients(self) -> object:
        """Return all that `build` depends on."""
        raise NotImplementedError

    def build(self) -> BriefSource:
        raise NotImplementedError

    def is_changed(self) -> bool:
        """Tell whether the draft has changed since the screen turned to its starting point."""
        raise NotImplementedError

    def show(self) -> None:
        raise NotImplementedError

    def on_unmount(self) -> None:
        self._let_go()

    def show_after_a_pause(self) -> None:
        """Call `show` once the typing pauses.

        Building, judging and saving the brief costs several times what drawing a key does.
        """
        now = time.monotonic()
        self._waits_since = self._waits_since or now
        if now + _PAUSE - self._waits_since <= _LONGEST_WAIT:
            if self._pause:
                self._pause.stop()
            self._pause = self.set_timer(_PAUSE, self._end_pause)

    def say(self, outcome: Note) -> None:
        self.outcome = outcome
        self.show()

    def turn_to(self, point: StartingPoint) -> None:
        self.keep_draft()
        self.point, self.edited_before, self.holds_draft = point, point.edited, True

    def keep_draft(self) -> None:
        if self.holds_draft and not self.is_finishing:
            try:
                self.point.keep(self.draft() if self.is_changed() else self.edited_before)
            except InputError as error:
                self.outcome = str(error), "bad"

    def leave(self, tells_of_draft: bool = True) -> None:
        if not self.is_finishing:
            current = self.point if self.holds_draft else None
            self._let_go()
            points = self.writer.starting_points
            is_kept = any(each.edited and (each is current or each.kind != "draft") for each in points)
            kept = WizardResult("Your draft is kept, and will be offered next time.")
            self.close(kept if is_kept and tells_of_draft else None)

    def finish(self, name: str, ending: FinalAction) -> None:
        def attempt() -> Note | WizardResult:
            try:
                return self.writer.finish(draft, self.point, name, ending)
            except Exception as error:
                return explain(error), "bad"

        def done(outcome: Note | WizardResult) -> None:
            if isinstance(outcome, WizardResult):
                self.close(outcome)
            else:
                self.is_finishing = False
                self.say(outcome)

        if not self.is_finishing:
            draft = self.draft()
            self.keep_draft()
            self.is_finishing = True
            self.trials.cancel()  # It may hold a port or a lock that the run's own check needs.
            self.say(("Saving…" if ending == "save" else "Starting…", "quiet"))
            self.app.fetch(attempt, done)

    def _end_pause(self) -> None:
        self._waits_since = None
        self.show()

    def _let_go(self) -> None:
        self.keep_draft()
        self.holds_draft, self.is_gone = False, True
        self.trials.cancel()

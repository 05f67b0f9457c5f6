"""The screen for a new loop. Its brief is a starting point plus the fields that the user has changed."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.timer import Timer
from textual.widgets import Input, TextArea

from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring import changes
from ralph_tui.fleet.authoring.draft import BriefWriter, FinalAction, Finished
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.errors import InputError, explain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.editor import TextEditor
from ralph_tui.ui.dialogs.questions import Modal
from ralph_tui.ui.form import bars, menus, notes, preview
from ralph_tui.ui.form.bars import TextView
from ralph_tui.ui.form.check_result import DECISIVE, CheckResultView
from ralph_tui.ui.form.fields import FieldView, TickBox
from ralph_tui.ui.form.form import Form
from ralph_tui.ui.form.sheet import Sheet
from ralph_tui.ui.form.steps import FIELDS
from ralph_tui.ui.outside import shown
from ralph_tui.ui.widgets.pane import Pane

_PREVIEW_NEEDS, _ROOMY_HEIGHT = 100, 30
_PAUSE = 0.3
_LONGEST_WAIT = 1.5
"""The longest wait before a draft is saved: a dropped connection costs a word, and not a paragraph."""
_MAY_BE_HALF_TYPED = "The command of a draft may be half typed. Ctrl-t tries it."
_WOULD_FAIL: notes.Note = (
    "The run would fail as the trial did. Mend the check, or press again to start anyway.",
    "bad",
)


class FormScreen(Modal[Finished]):
    app: BaseApp
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "press('start')", priority=True),
        Binding("f3", "press('plan')", priority=True),
        Binding("f4", "press('dry-run')", priority=True),
        Binding("ctrl+s", "press('save')", priority=True),
        Binding("ctrl+t", "try_check", priority=True),
        Binding("f2", "edit_text", priority=True),
        Binding("escape,ctrl+c", "leave", priority=True),
    ]

    def __init__(self, writer: BriefWriter, known_repos: Sequence[str]) -> None:
        super().__init__()
        self._writer, self._known_repos = writer, [str(writer.repo), *known_repos]
        self._point: StartingPoint | None = None
        """None until the screen has turned to a starting point, and after it has been left."""
        self._as_found: tuple[BriefSource, BriefSource | None] | None = None
        """The point's brief and its unsaved draft, when the screen turned to it."""
        self._form, self._result = Form(), CheckResultView(self.app)
        self._sheet = Sheet(self._form, self._result, self.action_press, self._focus_moved)
        self._preview, self._notes, self._keys = Pane(id="preview"), TextView(id="notes"), TextView(id="keys")
        self._sheet.border_title, self._preview.border_title = "New loop", "Preview"
        self._outcome: notes.Note | None = None
        """The outcome of what the user last asked for."""
        self._is_finishing = False
        self._asked: object = None
        self._pause: Timer | None = None
        self._waits_since: float | None = None

    def compose(self) -> ComposeResult:
        yield Container(self._sheet, Vertical(self._preview, self._notes, id="side"), id="work")
        yield self._keys

    def on_mount(self) -> None:
        self._begin(self._writer.first_point())
        self._sheet.go_to(self._form.fields["Goal"].editor)

    def on_unmount(self) -> None:
        self._let_go()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _PREVIEW_NEEDS, "narrow")
        self.set_class(event.size.height >= _ROOMY_HEIGHT, "roomy")
        self._focus_moved(None)

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(TickBox.Changed)
    def _typed(self, event: Input.Changed | TextArea.Changed | TickBox.Changed) -> None:
        if event.control is self.focused and not self._is_finishing:
            self._outcome = None
        self._show_after_a_pause()

    async def action_press(self, button: str) -> None:
        if self._is_finishing or not self.is_active or self._point is None:
            return
        writer, rows = self._writer, self._form.menus
        match button:
            case "repository":
                menu = menus.repositories(self._known_repos, writer.repo, self._move_to, rows[button].button)
            case "source":
                self._keep_draft()
                menu = menus.starting_points(writer, self._point, self._begin, rows[button].button)
            case "agent":
                menu = menus.agents(self._form.agent, self._choose_agent, rows[button].button)
            case "start" | "plan" | "dry-run" | "save":
                self._finish(self._point, button)
                return
            case _:
                return
        self.app.push_screen(menu)
        await menu.ready.wait()  # Keys that were typed ahead are for the menu.

    def action_try_check(self) -> None:
        self._settle()
        self._result.stop()
        self._show()

    async def action_edit_text(self) -> None:
        def edited(text: str | None) -> None:
            if text is not None and self._point:
                self._form.load(BriefSource(self._form.base.filename, text), self._point, self._writer)
                self._settle()
                self._show()

        try:
            self.app.push_screen(editor := TextEditor(self._draft()), edited)
        except InputError as error:
            self._say((str(error), "bad"))
        else:
            await editor.ready.wait()

    def action_leave(self) -> None:
        if not self._is_finishing:
            current = self._point
            self._let_go()
            points = self._writer.starting_points
            is_kept = any(each.edited and (each is current or each.kind != "draft") for each in points)
            self.close(Finished("Your draft is kept, and will be offered next time.") if is_kept else None)

    def _draft(self) -> BriefSource:
        return changes.applied(self._form.base, self._form.changes())

    def _keep_draft(self) -> None:
        if self._point and self._as_found and not self._is_finishing:
            with suppress(InputError):  # `_show` names the mistake.
                draft, (source, edited) = self._draft(), self._as_found
                self._point.keep(edited if draft == source else draft)

    def _let_go(self) -> None:
        self._keep_draft()
        self._point = None
        self._result.cancel()

    def _begin(self, point: StartingPoint) -> None:
        self._keep_draft()
        source = point.source()
        source.written()  # If it cannot be read, nothing has changed yet.
        self._point, self._as_found, self._outcome = point, (source, point.edited), None
        self._form.load(source, point, self._writer)
        self._sheet.file.value = ""
        # A draft may have been left in the middle of a command.
        if not point.edited:
            self._settle()
        self._sheet.show_summaries()
        self._show_after_a_pause()

    def _move_to(self, folder: Path) -> None:
        """Switch to another repository.

        What was typed moves along, unless it belongs to a brief or a draft of the old repository.
        """
        writer, old, form = BriefWriter(folder, self._writer.file), self._point, self._form
        if writer.repo == self._writer.repo or old is None:
            return
        typed, agent, is_all_typed = (
            form.typed(),
            form.changes().get("agent"),
            self._as_found == (form.base, None),
        )
        if old.kind == "new":
            typed["Goal"] = form.fields["Goal"].text
        self._writer = writer
        self._known_repos.append(str(writer.repo))
        self._begin(new := writer.first_point(old))
        if old.kind == new.kind:
            form.choose_agent(str(agent or form.agent))
            for key, text in typed.items():
                form.fields[key].text = text
            self._keep_draft()
            if is_all_typed:
                old.keep(None)

    def _choose_agent(self, agent: str) -> None:
        self._form.choose_agent(agent)
        self._show_after_a_pause()

    def _finish(self, point: StartingPoint, ending: FinalAction) -> None:
        def attempt() -> notes.Note | Finished:
            try:
                return writer.finish(draft, point, name, ending)
            except Exception as error:
                return explain(error), "bad"

        def done(outcome: notes.Note | Finished) -> None:
            if isinstance(outcome, Finished):
                self.close(outcome)
            else:
                self._is_finishing = False
                self._say(outcome)

        try:
            writer, draft = self._writer, self._draft()
        except InputError as error:
            self._say((str(error), "bad"))
            return
        if changes.lacks_goal(draft):
            self._sheet.go_to(self._form.fields["Goal"].editor)
            self._say(("Write the goal first.", "bad"))
            return
        if self._result.has_failed and ending != "save" and self._outcome != _WOULD_FAIL:
            self._sheet.go_to(self._form.fields["check"].editor)
            self._say(_WOULD_FAIL)
            return
        name = self._sheet.file.value.strip() or writer.name_for(draft, point)
        self._keep_draft()
        self._is_finishing = True
        self._result.cancel()
        self._say(("Saving…" if ending == "save" else "Starting…", "quiet"))
        self.app.fetch(attempt, done)

    def _focus_moved(self, left: FieldView | None) -> None:
        if left and _decides_the_trial(left.field.key) and (left.is_changed or left.field.key == "check"):
            self._settle()
        self.call_after_refresh(self._show_keys)
        self._show_after_a_pause()

    def _brief_to_try(self) -> Brief:
        """Return the brief with only the changes that matter to a trial. A half-typed limit does not."""
        decisive = {key: raw for key, raw in self._form.changes().items() if _decides_the_trial(key)}
        return self._writer.complete(changes.applied(self._form.base, decisive)).resolve()

    def _settle(self) -> None:
        with suppress(InputError):
            self._result.settle(self._brief_to_try())

    def _say(self, outcome: notes.Note) -> None:
        self._outcome = outcome
        self._show()

    def _show_after_a_pause(self) -> None:
        """Show the draft once the typing pauses. To build, judge and save it costs several times a key."""

        def end_pause() -> None:
            self._waits_since = None
            self._show()

        now = time.monotonic()
        self._waits_since = self._waits_since or now
        if now + _PAUSE - self._waits_since <= _LONGEST_WAIT:
            if self._pause:
                self._pause.stop()
            self._pause = self.set_timer(_PAUSE, end_pause)

    def _show(self) -> None:
        if (point := self._point) is None:
            return
        self._keep_draft()
        self._sheet.show_summaries()
        if not self._is_finishing:
            self._follow_check()
        writer, step, self._asked = self._writer, self._sheet.step, (asked := object())
        try:
            draft = self._draft()
            others = changes.other_keys(writer.complete(draft), [key.partition(".")[0] for key in FIELDS])
        except InputError as error:
            self._show_notes([(str(error), "bad")])
            return
        self._sheet.also.show(shown(f"  Also {' · '.join(others)} (F2)" if others else "", "quiet"))
        self._sheet.file.placeholder = writer.name_for(draft, point)
        self._preview.show(preview.entries(draft.text, self._sheet.field), key=point)
        self._preview.pick(preview.OWN)

        def show(found: list[notes.Note]) -> None:
            if self._point and asked is self._asked:
                self._show_notes(found)

        self.app.fetch(lambda: notes.of_draft(draft, step, writer), show)

    def _follow_check(self) -> None:
        is_typing = self._sheet.field and _decides_the_trial(self._sheet.field.field.key)
        try:
            why = "It is tried when you leave the field." if is_typing else _MAY_BE_HALF_TYPED
            self._result.follow(self._brief_to_try(), self._writer.repo, why)
        except InputError:  # The notes name the mistake.
            self._result.stop(("It is tried once the brief is valid.", "quiet"))

    def _show_notes(self, found: list[notes.Note]) -> None:
        self._notes.show(notes.as_lines([*filter(None, [self._outcome]), *found]))

    def _show_keys(self) -> None:
        self._keys.show(bars.keys(self.focused, self._sheet.field, self.size.width - 2))


def _decides_the_trial(key: str) -> bool:
    return key.partition(".")[0] in DECISIVE

"""The wizard. The brief is always what it started from, with the fields that the user has changed."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, Label, OptionList, Static, TextArea

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.authoring import outline, trial
from ralph_tui.authoring.draft import BriefWriter, FinalAction, WizardResult
from ralph_tui.brief import editing, sections
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.errors import CockpitError, InputError, explain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.editor import TextEditor
from ralph_tui.ui.dialogs.modal import Modal
from ralph_tui.ui.outside import lines, shown
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.ui.wizard import bars, choices, notes
from ralph_tui.ui.wizard.fields import FieldView, stops_in
from ralph_tui.ui.wizard.steps import FINISH, START, STEPS, Step

_PREVIEW_NEEDS = 70


class Wizard(Modal[WizardResult]):
    app: BaseApp
    CSS_PATH = "screen.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "move_focus(1)", priority=True),
        Binding("shift+tab", "move_focus(-1)", priority=True),
        Binding("enter", "enter", priority=True),
        Binding("ctrl+n,pagedown", "go(1)", priority=True),
        Binding("ctrl+p,pageup", "go(-1)", priority=True),
        Binding("ctrl+s", f"go({len(STEPS)})", priority=True),
        Binding("ctrl+t", "try_check", priority=True),
        Binding("f2", "edit_text", priority=True),
        Binding("escape,ctrl+c", "leave", priority=True),
    ]

    def __init__(self, writer: BriefWriter) -> None:
        super().__init__()
        self._writer = writer
        self._starting_points = choices.starting_points(writer)
        self._begun_from: int | None = None
        self._drafts: dict[int, BriefSource] = {}
        """What was made of the other beginnings, should the user come back to one."""
        self._base = self._untouched = BriefSource("brief.md", "")
        self._index = 0
        self._outcome: notes.Note | None = None
        """Of the last trial, or the last attempt to finish."""
        self._asked: object = None
        self._busy = self._is_gone = False
        self._fields = {f.key: FieldView(f, writer.files) for step in STEPS for f in step.fields}
        self._starts = OptionList(
            *(shown(beginning.words) for beginning in self._starting_points), compact=True
        )
        self._endings, self._file, self._named = OptionList(compact=True), Input(compact=True), ""
        self._preview, self._notes = Pane(id="preview"), Static(id="notes")

    def compose(self) -> ComposeResult:
        naming = Vertical(Label("Save as"), self._file, classes="field inline")
        lists: dict[Step, list[Widget]] = {START: [self._starts], FINISH: [naming, self._endings]}
        yield Static(id="steps")
        with Horizontal(id="work"):
            for step in STEPS:
                fields = lists.get(step) or [self._fields[field.key] for field in step.fields]
                yield Vertical(Static(step.about, classes="about"), *fields, classes="step")
            yield self._preview
        yield self._notes
        yield Static(id="keys")

    def on_mount(self) -> None:
        self._go_to(0)
        if self._writer.opened and not self._writer.kept_drafts():
            self._go_to(1)

    def on_unmount(self) -> None:
        self._is_gone = True

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _PREVIEW_NEEDS, "narrow")
        self._show()

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(OptionList.OptionHighlighted)
    @on(events.DescendantFocus)
    def _changed(self) -> None:
        # A proposal that the chosen agent cannot honour would only get the brief refused.
        for key in unsupported_keys(self._fields["agent"].text.lower()):
            if (view := self._fields.get(key)) and view.text and not view.is_changed:
                view.text = ""
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "enter" or not isinstance(self.focused, TextArea)

    def action_enter(self) -> None:
        if self.focused is self._endings and self._endings.highlighted_option:
            self._finish(cast("FinalAction", self._endings.highlighted_option.id))
        else:
            self.action_move_focus(1)

    def on_option_list_option_selected(self) -> None:
        self.action_enter()

    def action_move_focus(self, step: int) -> None:
        stops = stops_in(self.query(".step")[self._index])
        index = stops.index(self.focused) + step if self.focused in stops else 0
        if 0 <= index < len(stops):
            self.set_focus(stops[index])
        elif STEPS[self._index] is FINISH and step > 0:
            self.set_focus(stops[0])
        else:
            self.action_go(step)

    def action_go(self, step: int) -> None:
        self._go_to(min(max(self._index + step, 0), len(STEPS) - 1))

    def action_try_check(self) -> None:

        def attempt() -> notes.Note:
            brief = self._writer.complete(draft).resolve().in_phase(0)
            return trial.try_check(brief, self._writer.repo, lambda: self._is_gone)

        if self._index:
            draft = self._draft()
            self._work(attempt, "Trying the setup and the check in a worktree…")

    def action_edit_text(self) -> None:
        def edited(text: str | None) -> None:
            if text is not None:
                self._load(outline.outlined(BriefSource(self._base.filename, text)))

        if self._index:
            self.app.push_screen(TextEditor(self._draft()), edited)

    def action_leave(self) -> None:
        kept = self._begun_from is not None and self._draft() != self._untouched
        self._keep_draft()
        self.close(WizardResult("Your draft is kept, and the wizard will offer it.") if kept else None)

    def _draft(self) -> BriefSource:
        draft, changed = self._base, [view for view in self._fields.values() if view.is_changed]
        for view in changed:
            if not view.is_section:
                draft = editing.with_key(draft, view.field.key, view.value)
        return outline.with_prose(draft, {view.field.key: view.text for view in changed if view.is_section})

    def _load(self, source: BriefSource) -> None:
        self._base = source
        for view in self._fields.values():
            view.load(source)
        self._show()

    def _begin(self) -> None:
        chosen = self._starts.highlighted or 0
        if chosen != self._begun_from:
            source = self._starting_point()
            if self._begun_from is not None:
                self._drafts[self._begun_from] = self._draft()
            self._begun_from = chosen
            self._load(source)
            self._untouched = self._draft()
            if file := self._starting_points[chosen].draft_file:
                self._writer.go_on_with(file)

    def _starting_point(self) -> BriefSource:
        chosen = self._starts.highlighted or 0
        if chosen == self._begun_from:
            return self._draft()
        return self._drafts.get(chosen) or self._starting_points[chosen].make()

    def _go_to(self, index: int) -> None:
        if index and not self._index:
            try:
                self._begin()
            except InputError as error:
                self._say((str(error), "bad"))
                return
        self._index, self._outcome = index, self._outcome if self._busy else None
        for number, step in enumerate(self.query(".step")):
            step.set_class(number == index, "current")
        if STEPS[index] is FINISH:
            self._offer_endings()
        stops = stops_in(self.query(".step")[index])
        self.set_focus(stops[-1 if STEPS[index] is FINISH else 0])
        self._show()

    def _offer_endings(self) -> None:
        draft = self._draft()
        self._endings.set_options(choices.endings(notes.is_long(self._writer.complete(draft))))
        self._endings.highlighted = 0
        if self._file.value == self._named:
            self._file.value = self._named = choices.file_name(draft, self._writer)

    def _finish(self, ending: FinalAction) -> None:
        draft, name = self._draft(), self._file.value
        if sections.text_of(editing.task_of(draft), "Goal"):
            self._work(lambda: self._writer.finish(draft, name, ending), "Saving…")

    def _work(self, operation: Callable[[], notes.Note | WizardResult], meanwhile: str) -> None:
        def attempt() -> notes.Note | WizardResult:
            try:
                return operation()
            except (CockpitError, OSError) as error:
                return explain(error), "bad"

        def done(outcome: notes.Note | WizardResult) -> None:
            self._busy = False
            if isinstance(outcome, WizardResult):
                self.close(outcome)
            else:
                self._say(outcome)

        if not self._busy:
            self._busy = True
            self._say((meanwhile, "quiet"))
            self.app.fetch(attempt, done)

    def _say(self, outcome: notes.Note) -> None:
        self._outcome = outcome
        self._show()

    def _keep_draft(self) -> None:
        if self._begun_from is not None and (draft := self._draft()) != self._untouched and not self._busy:
            with suppress(OSError):
                self._writer.keep_draft(draft)

    def _show(self) -> None:
        if self._is_gone or not self.is_active:
            return
        step, width = STEPS[self._index], self.app.size.width - 2
        self.query_one("#steps", Static).update(bars.steps(self._index, width))
        self.query_one("#keys", Static).update(bars.keys(step, self.focused, width))
        for field in step.fields:
            self._fields[field.key].mark()
        try:
            draft = self._draft() if self._index else self._starting_point()
        except InputError as error:
            self._notes.update(shown(str(error), "bad"))
            return
        self._show_preview(draft)
        self._keep_draft()
        self._asked = asked = draft, step

        def show(found: list[notes.Note]) -> None:
            if not self._is_gone and asked == self._asked:
                found = [*filter(None, [self._outcome]), *found]
                told = {notes.without_line_number(words): tone for words, tone in found}
                self._notes.update(lines([shown(words, tone) for words, tone in told.items()]))

        self.app.fetch(lambda: notes.of_step(step, draft, self._writer), show)

    def _show_preview(self, draft: BriefSource) -> None:
        """Scrolled to the line that the focused field writes."""
        view = next((view for view in self._fields.values() if self.focused in view.children), None)
        rows = draft.text.rstrip().split("\n")
        wanted = view and re.compile(rf"\s*#+ {view.field.key}" if view.is_section else rf"{view.field.key}:")
        first = next((index for index, row in enumerate(rows) if wanted and wanted.match(row)), None)
        after = rows[first + 1 :] if first is not None and view and view.is_section else []
        length = 1 + next((index for index, row in enumerate([*after, "#"]) if row.strip().startswith("#")))
        own = range(first, first + length) if first is not None else range(0)
        entries = [
            Entry(row, "heading" if row.startswith("##") else "plain", key="own" if index in own else "")
            for index, row in enumerate(rows)
        ]
        self._preview.border_title = "Preview"
        self._preview.show(entries, key=(self._index, self._starts.highlighted, first is None), picked="own")

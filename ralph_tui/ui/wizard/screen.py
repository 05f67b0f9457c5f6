"""The wizard. Its brief is always the starting brief plus the fields that the user has changed."""

import re
from collections.abc import Callable
from typing import ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, Label, OptionList, Static, TextArea
from textual.widgets.option_list import Option

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.brief import editing
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring import outline
from ralph_tui.fleet.authoring.draft import BriefWriter, FinalAction
from ralph_tui.fleet.authoring.quick import lacks_goal
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.errors import InputError
from ralph_tui.ui.dialogs.editor import TextEditor
from ralph_tui.ui.outside import shown
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.ui.wizard import bars, notes
from ralph_tui.ui.wizard.bars import TextView
from ralph_tui.ui.wizard.drafting import DraftingScreen
from ralph_tui.ui.wizard.fields import FieldView, stops_in
from ralph_tui.ui.wizard.steps import ENDINGS, FIELDS, FINISH, START, STEPS, WizardStep

_PREVIEW_NEEDS, _ROOMY_HEIGHT = 70, 30


class Wizard(DraftingScreen):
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

    def __init__(
        self,
        writer: BriefWriter,
        point: StartingPoint | None = None,
        back: Callable[[StartingPoint], object] | None = None,
    ) -> None:
        """Create the wizard. With `point` it goes on from the quick start, and Escape leads `back` there."""
        super().__init__(writer)
        self._handed_over, self._back = point, back
        self._base = self._untouched = BriefSource("brief.md", "")
        self._begun: StartingPoint | None = None
        self._index = 0
        self._asked: object = None
        self._fields = {key: FieldView(field, writer.files) for key, field in FIELDS.items()}
        self._starts = OptionList(*(shown(each.title) for each in writer.starting_points), compact=True)
        self._endings, self._file, self._named = OptionList(compact=True), Input(compact=True), ""
        self._preview, self._notes = Pane(id="preview"), TextView(id="notes")
        self._preview.border_title = "Preview"
        self._steps, self._keys = TextView(id="steps"), TextView(id="keys")

    def compose(self) -> ComposeResult:
        naming = Vertical(Label("Save as"), self._file, id="naming", classes="field inline")
        lists: dict[WizardStep, list[Widget]] = {START: [self._starts], FINISH: [naming, self._endings]}
        yield self._steps
        with Horizontal(id="work"):
            for step in STEPS:
                fields = lists.get(step) or [self._fields[field.key] for field in step.fields]
                yield Vertical(Static(step.about, classes="about"), *fields, classes="step")
            yield self._preview
        yield self._notes
        yield self._keys

    def on_mount(self) -> None:
        points = self.writer.starting_points
        self._starts.highlighted = points.index(self._handed_over or points[0])
        self._go_to(0)
        if self._handed_over or (self.writer.opened and not any(point.edited for point in points)):
            self._go_to(1)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _PREVIEW_NEEDS, "narrow")
        self.set_class(event.size.height >= _ROOMY_HEIGHT, "roomy")
        self.show()

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _typed(self) -> None:
        self._drop_unsupported()
        self.show_after_a_pause()

    @on(OptionList.OptionHighlighted)
    @on(events.DescendantFocus)
    def _moved(self) -> None:
        self.show()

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
        if self._index:
            try:
                brief = self.writer.complete(self.draft()).resolve()
            except InputError as error:
                self.say((str(error), "bad"))
            else:
                self.say(("Trying the setup and the check in a worktree…", "quiet"))
                self.trials.start(brief, self.writer.repo, self.say)

    def action_edit_text(self) -> None:
        def edited(text: str | None) -> None:
            if text is not None:
                self._load(BriefSource(self._base.filename, text))
                self.show()

        if self._index:
            self.app.push_screen(TextEditor(self.draft()), edited)

    def action_leave(self) -> None:
        self.leave(tells_of_draft=not self._back)
        if self._back and self._handed_over and self.is_gone:
            self._back(self._begun or self._handed_over)

    def is_changed(self) -> bool:
        return self.draft() != self._untouched

    def ingredients(self) -> object:
        return self._base, [view.text for view in self._fields.values()]

    def build(self) -> BriefSource:
        draft, changed = self._base, [view for view in self._fields.values() if view.is_changed]
        for view in changed:
            if not view.is_section:
                draft = editing.with_key(draft, view.field.key, view.value)
        return outline.with_prose(draft, {view.field.key: view.text for view in changed if view.is_section})

    def _drop_unsupported(self) -> None:
        """Clear the proposals that the chosen agent cannot honour, which would only get the brief refused."""
        for key in unsupported_keys(self._fields["agent"].text.lower()):
            if (view := self._fields.get(key)) and view.text and not view.is_changed:
                view.text = ""

    def _load(self, source: BriefSource) -> None:
        self._base = outline.outlined(source)
        for view in self._fields.values():
            view.load(self._base)

    def _begin(self) -> None:
        if self._highlighted is not self._begun:
            source = outline.outlined(self._highlighted.source())
            self.turn_to(self._highlighted)
            self._begun = self.point
            self._load(source)
            self._untouched = self.draft()

    @property
    def _highlighted(self) -> StartingPoint:
        return self.writer.starting_points[self._starts.highlighted or 0]

    def _previewed(self) -> BriefSource:
        if self._highlighted is self._begun:
            return self.draft()
        return outline.outlined(self._highlighted.source())

    def _go_to(self, index: int) -> None:
        if index and not self._index:
            try:
                self._begin()
            except InputError as error:
                self.say((str(error), "bad"))
                return
        self._index = index
        if not (self.is_finishing or self.trials.is_running):
            self.outcome = None
        for number, step in enumerate(self.query(".step")):
            step.set_class(number == index, "current")
        if STEPS[index] is FINISH:
            self._offer_endings()
        stops = stops_in(self.query(".step")[index])
        self.set_focus(stops[-1 if STEPS[index] is FINISH else 0])
        self.show()

    def _offer_endings(self) -> None:
        draft = self.draft()
        first = "dry-run" if notes.is_long(self.writer.complete(draft)) else "start"
        order = sorted(ENDINGS, key=lambda ending: ending != first)
        self._endings.set_options(Option(shown(ENDINGS[ending]), id=ending) for ending in order)
        self._endings.highlighted = 0
        if self._file.value == self._named:
            self._file.value = self._named = self.writer.name_for(draft, self.point)

    def _finish(self, ending: FinalAction) -> None:
        if not lacks_goal(self.draft()):
            self.finish(self._file.value, ending)

    def show(self) -> None:
        if self.is_gone or not self.is_active:
            return
        step, width = STEPS[self._index], self.app.size.width - 2
        self._steps.show(bars.steps(self._index, width))
        self._keys.show(bars.keys(step, self.focused, width, bool(self._back)))
        for field in step.fields:
            self._fields[field.key].mark()
        try:
            draft = self._previewed()
        except InputError as error:
            self._notes.show(shown(str(error), "bad"))
            return
        self._show_preview(draft)
        self.keep_draft()
        self._asked = asked = draft, step

        def show(found: list[notes.Note]) -> None:
            if not self.is_gone and asked == self._asked:
                self._notes.show(notes.as_lines([*filter(None, [self.outcome]), *found]))

        self.app.fetch(lambda: notes.of_step(step, draft, self.writer), show)

    def _show_preview(self, draft: BriefSource) -> None:
        """Show the draft in the preview, scrolled to the line that the focused field writes."""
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
        self._preview.show(entries, key=(self._index, self._starts.highlighted, first is None))
        self._preview.pick("own")

"""The quick start: a new loop from one screen."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Button, Input, TextArea

from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring import quick
from ralph_tui.fleet.authoring.draft import BriefWriter, FinalAction, WizardResult
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.errors import InputError
from ralph_tui.ui.dialogs.message import is_at_edge
from ralph_tui.ui.wizard import bars, menus, notes
from ralph_tui.ui.wizard.bars import TextView
from ralph_tui.ui.wizard.check_result import CheckResultView
from ralph_tui.ui.wizard.drafting import DraftingScreen
from ralph_tui.ui.wizard.form import Form
from ralph_tui.ui.wizard.menu import Menu
from ralph_tui.ui.wizard.screen import Wizard

_BUTTONS = {"start": "Start", "dry-run": "Dry run", "save": "Save only", "more": "More…"}
_ROOMY_HEIGHT, _NARROW_BELOW = 30, 64
_MAY_BE_HALF_TYPED = "The command of a draft may be half typed. Ctrl-t tries it."


class QuickStart(DraftingScreen):
    """The quick start's screen.

    Every key is a priority binding, so that it has taken effect before the next one is looked at.
    """

    CSS_PATH = "quick.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "move_focus(1)", priority=True),
        Binding("shift+tab", "move_focus(-1)", priority=True),
        Binding("down", "leave_row(1)", priority=True),
        Binding("up", "leave_row(-1)", priority=True),
        Binding("right", "beside(1)", priority=True),
        Binding("left", "beside(-1)", priority=True),
        Binding("enter", "enter", priority=True),
        Binding("space", "push", priority=True),
        Binding("ctrl+j", "new_line", priority=True),
        Binding("ctrl+r", "press('start')", priority=True),
        Binding("ctrl+s", "press('save')", priority=True),
        Binding("ctrl+o", "press('more')", priority=True),
        Binding("ctrl+t", "try_check", priority=True),
        Binding("escape,ctrl+c", "leave", priority=True),
    ]

    def __init__(self, writer: BriefWriter, known_repos: Sequence[str]) -> None:
        super().__init__(writer)
        self._known_repos = [str(writer.repo), *known_repos]
        self._result = CheckResultView(self.trials)
        self._form, self._notes = Form(self._result), TextView(id="notes")
        self._goal, self._check = (self._form.fields[key].editor for key in ("Goal", "check"))
        self._frame = VerticalScroll(id="frame", can_focus=False)
        self._frame.border_title = "New loop"
        self._was_in_check = False
        self._asked: object = None

    def compose(self) -> ComposeResult:
        with self._frame:
            yield self._form
            with Vertical(id="ending"):
                yield self._notes
                yield Horizontal(*(Button(words, id=name, compact=True) for name, words in _BUTTONS.items()))

    def on_mount(self) -> None:
        self._begin(_same_point(self.writer))
        self.set_focus(self._goal)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.height >= _ROOMY_HEIGHT, "roomy")
        self.set_class(event.size.width < _NARROW_BELOW, "narrow")
        self.call_after_refresh(self._show_keys)

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _typed(self, event: Input.Changed | TextArea.Changed) -> None:
        if event.control.has_focus and not self.is_finishing:
            self.outcome = None
        self.show_after_a_pause()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._was_in_check |= event.widget is self._check
        self._form.mark(event.widget)
        self._show_keys()
        self.show_after_a_pause()

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.action_press(str(event.button.id))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Tell whether a key's action applies now. False leaves the key to the focused field."""
        field = self.focused
        if action in ("push", "beside"):
            return isinstance(field, Button)
        if action == "leave_row" and isinstance(field, TextArea):
            return is_at_edge(field, 1 if parameters == (1,) else -1)
        return action != "enter" or field is not self._goal

    def action_move_focus(self, step: int) -> None:
        (self.focus_next if step > 0 else self.focus_previous)()

    def action_beside(self, step: int) -> None:
        if self.focused and self.focused.id in _BUTTONS:
            names = list(_BUTTONS)
            self.set_focus(self.query_one(f"#{names[(names.index(self.focused.id) + step) % len(names)]}"))

    def action_leave_row(self, step: int) -> None:
        rows = *self._form.children, self.query_one("#ending")
        chain = self.focus_chain
        stops = [inside for row in rows if (inside := [field for field in chain if row in field.ancestors])]
        here = next((index for index, inside in enumerate(stops) if self.focused in inside), 0)
        self.set_focus(stops[min(max(here + step, 0), len(stops) - 1)][0])

    async def action_enter(self) -> None:
        if isinstance(self.focused, Button):
            await self.action_push()
        else:
            self.focus_next()

    async def action_push(self) -> None:
        await self.action_press(str(self.focused and self.focused.id))

    def action_new_line(self) -> None:
        if isinstance(self.focused, TextArea):
            self.focused.insert("\n")

    async def action_press(self, button: str) -> None:
        if self.is_finishing or not self.is_active:
            return
        below = self._form.menus[button].button if button in self._form.menus else self._frame
        try:
            match button:
                case "repository":
                    await self._open_menu(
                        menus.repositories(self._known_repos, self.writer.repo, self._move_to, below)
                    )
                case "source":
                    self.keep_draft()
                    await self._open_menu(menus.starting_points(self.writer, self.point, self._begin, below))
                case "agent":
                    await self._open_menu(menus.agents(self._form.agent, self._choose_agent, below))
                case "more":
                    await self._open_wizard()
                case "start" | "dry-run" | "save":
                    self._finish(button)
        except InputError as error:
            self.say((str(error), "bad"))

    def action_try_check(self) -> None:
        self._settle()
        self._result.stop()
        self.show()

    def action_leave(self) -> None:
        self.leave()

    def ingredients(self) -> object:
        return self._form.base, self._form.changes()

    def build(self) -> BriefSource:
        return quick.edited(self._form.base, self._form.changes())

    def is_changed(self) -> bool:
        return bool(self._form.changes())

    def show(self) -> None:
        if not self.holds_draft:
            return
        self.keep_draft()
        if not self.is_finishing:
            self._follow_check()
        try:
            draft = self.draft()
            self._form.show_rest(self.writer.complete(draft), self._file_in_words(draft))
        except InputError as error:
            self._show_notes([(str(error), "bad")])
            return
        self._asked = asked = object()
        writer = self.writer

        def show(found: list[notes.Note]) -> None:
            if self.holds_draft and asked is self._asked:
                self._show_notes(found)

        self.app.fetch(lambda: notes.of_quick_start(draft, writer), show)

    def _show_notes(self, found: list[notes.Note]) -> None:
        found = [*filter(None, [self.outcome]), *found]
        self._notes.show(notes.as_lines(found))
        self._notes.display = bool(found)

    def _show_keys(self) -> None:
        field = self.focused
        hints = {"Tab": "next"} if field is self._goal else {"Enter": "next"}
        if field is self._check:
            hints = {"Enter": "try it"}
        elif isinstance(field, Button):
            hints = {"Enter": "do it" if field.id in _BUTTONS else "choose"}
        hints |= {"^R": "start", "Esc": "leave"} | ({"^J": "new line"} if field is self._check else {})
        hints |= {"^S": "save", "^O": "more", "^T": "try again"}
        self._frame.border_subtitle = bars.hints_within(hints, self._frame.outer_size.width - 6)

    def _file_in_words(self, draft: BriefSource) -> str:
        name = self.writer.name_for(draft, self.point)
        if self.point.file:
            return f"{name}, {'with your changes' if self.point.edited else 'as it is'}"
        return f"{name}, a new file"

    def _follow_check(self) -> None:
        # With no focus at all, the user has only turned to another window.
        if self._was_in_check and self.focused not in (None, self._check):
            self._was_in_check = False
            self._settle()
        try:
            why = "It is tried when you leave the field." if self._was_in_check else _MAY_BE_HALF_TYPED
            self._result.follow(self._brief_to_try(), self.writer.repo, why)
        except InputError as error:
            self._result.stop((str(error), "bad"))

    def _brief_to_try(self) -> Brief:
        """Return the brief with the edited check, and without the user's other changes.

        A half-typed limit is no reason to drop a trial.
        """
        check = {key: raw for key, raw in self._form.changes().items() if key == "check"}
        return self.writer.complete(quick.edited(self._form.base, check)).resolve()

    def _settle(self) -> None:
        with suppress(InputError):
            self._result.settle(self._brief_to_try())

    def _begin(self, point: StartingPoint) -> None:
        self.keep_draft()
        source = point.source()
        source.written()  # If it cannot be read, nothing has changed yet.
        self.turn_to(point)
        self._form.load(source, point, self.writer)
        self.outcome, self._was_in_check = None, self.focused is self._check
        # A draft may have been left in the middle of a command.
        if not point.edited:
            self._settle()
        self.show_after_a_pause()

    def _move_to(self, folder: Path) -> None:
        """Switch to another repository.

        What was typed moves along, unless it belongs to a brief or a draft of the old repository.
        """
        writer = BriefWriter(folder, self.writer.file)
        if writer.repo == self.writer.repo:
            return
        typed, agent, old = self._form.typed(), self._form.changes().get("agent"), self.point
        is_all_typed = not self.edited_before
        if old.kind == "new":
            typed["Goal"] = self._form.fields["Goal"].text
        self.writer = writer
        self._known_repos.append(str(writer.repo))
        self._begin(_same_point(writer, old))
        if old.kind == self.point.kind:
            self._form.choose_agent(str(agent or self._form.agent))
            for key, text in typed.items():
                self._form.fields[key].text = text
            self.keep_draft()
            if is_all_typed:
                old.keep(None)

    def _choose_agent(self, agent: str) -> None:
        self._form.choose_agent(agent)
        self.show_after_a_pause()

    def _finish(self, ending: FinalAction) -> None:
        draft = self.draft()
        if quick.lacks_goal(draft) and (self.is_changed() or not self.point.file):
            self.set_focus(self._goal)
            self.say(("Write the goal first.", "bad"))
        else:
            if self.trials.is_running:
                self._result.stop()
            self.finish(self.writer.name_for(draft, self.point), ending)

    async def _open_menu(self, menu: Menu) -> None:
        self.app.push_screen(menu)
        await menu.ready.wait()  # Keys that were typed ahead are for the menu.

    async def _open_wizard(self) -> None:
        def closed(result: WizardResult | None) -> None:
            if result:
                self.close(result)

        def back(point: StartingPoint) -> None:
            try:
                self._begin(point)
            except InputError:  # Its file has gone meanwhile.
                self._begin(_same_point(self.writer))

        self.keep_draft()
        if self._was_in_check:
            self._settle()
        self._result.stop()
        wizard = Wizard(self.writer, self.point, back)
        self.holds_draft = False
        self.app.push_screen(wizard, closed)
        await wizard.ready.wait()


def _same_point(writer: BriefWriter, other: StartingPoint | None = None) -> StartingPoint:
    """Return this writer's starting point for the sample `other`, or else the one for a new goal."""
    kind, name = (other.kind, other.name) if other and other.kind == "sample" else ("new", "")
    return next(point for point in writer.starting_points if (point.kind, point.name) == (kind, name))

"""The form on the screen: one step is open, and the keys lead through all the fields to the buttons."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Input, Label, TextArea

from ralph_tui.ui.dialogs.message import is_at_edge
from ralph_tui.ui.form.bars import TextView
from ralph_tui.ui.form.fields import FieldView, TickBox
from ralph_tui.ui.form.form import Form
from ralph_tui.ui.form.steps import STEPS, Step
from ralph_tui.ui.form.tree import FileTree
from ralph_tui.ui.outside import shown

BUTTONS = {"start": "Start", "plan": "Plan it for me", "dry-run": "Dry run", "save": "Save only"}


class Sheet(Vertical):
    """Every key is a priority binding, so that it has taken effect before the next one is looked at."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "move(1)", priority=True),
        Binding("shift+tab", "move(-1)", priority=True),
        Binding("down", "leave_row(1)", priority=True),
        Binding("up", "leave_row(-1)", priority=True),
        Binding("right", "beside(1)", priority=True),
        Binding("left", "beside(-1)", priority=True),
        Binding("ctrl+n,pagedown", "step(1)", priority=True),
        Binding("ctrl+p,pageup", "step(-1)", priority=True),
        Binding("enter", "enter", priority=True),
        Binding("space", "push", priority=True),
        Binding("ctrl+j", "new_line", priority=True),
    ]

    def __init__(
        self,
        form: Form,
        check_result: Widget,
        press: Callable[[str], Awaitable[object]],
        leave: Callable[[FieldView | None], object],
    ) -> None:
        """Create the sheet. `press` gets a button's id, and `leave` the field that the focus has left."""
        super().__init__()
        self.step = STEPS[0]
        self.field: FieldView | None = None
        self.file, self.also = Input(compact=True), TextView(id="also")
        self._form, self._check_result, self._press, self._leave = form, check_result, press, leave
        self._buttons = [Button(words, id=name, compact=True) for name, words in BUTTONS.items()]
        self._titles = {step: TextView(classes="title") for step in STEPS}
        rows: dict[str, Widget] = {**form.fields, **form.menus}
        self._bodies = {step: Vertical(*(rows[f.key] for f in step.fields), classes="step") for step in STEPS}
        self._focused: Widget | None = None

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for step in STEPS:
                yield self._titles[step]
                if any(field.key == "check" for field in step.fields):
                    yield self._check_result
                yield self._bodies[step]
            yield self.also
        yield Horizontal(Label("Save as"), self.file, id="file", classes="row")
        yield Horizontal(*self._buttons, id="buttons")

    def go_to(self, widget: Widget) -> None:
        self._turn_to(widget)
        self.screen.set_focus(widget, scroll_visible=False)
        self.call_after_refresh(widget.scroll_visible, animate=False)

    def show_summaries(self) -> None:
        for step, title in self._titles.items():
            is_open = step is self.step
            name = shown(f"{'▾' if is_open else '▸'} {step.title:<12}", "heading" if is_open else "plain")
            title.show(name + shown(step.about if is_open else self._form.summary(step) or "none", "quiet"))
        if self.field and self.field.file_tree is not None:
            self.field.file_tree.mark(self.field.items)

    def on_descendant_focus(self) -> None:
        # Not the event's widget, since keys may have moved the focus on since.
        if self.screen.focused:
            self._turn_to(self.screen.focused)

    def on_click(self, event: events.Click) -> None:
        for step in [s for s, title in self._titles.items() if title.region.contains(*event.screen_offset)]:
            self._open(step)

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self._press(str(event.button.id))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Tell whether a key's action applies now. False leaves the key to the focused field."""
        focused = self._focused
        if action in ("push", "beside"):
            return isinstance(focused, Button)
        if action == "leave_row" and isinstance(focused, TextArea):
            return is_at_edge(focused, 1 if parameters == (1,) else -1)
        if action == "leave_row" and isinstance(focused, FileTree):
            return focused.cursor_line == (focused.last_line if parameters == (1,) else 0)
        return not (action == "enter" and self.field and self.field.is_section)

    def action_move(self, step: int) -> None:
        stops = self._stops()
        here = stops.index(self._focused) if self._focused in stops else 0
        self.go_to(stops[(here + step) % len(stops)])

    def action_leave_row(self, step: int) -> None:
        if self._focused in self._buttons:
            self.go_to(self.file if step < 0 else self._buttons[0])
        elif step > 0 or self._focused is not self._stops()[0]:
            self.action_move(step)

    def action_beside(self, step: int) -> None:
        if isinstance(self._focused, Button) and self._focused in self._buttons:
            self.go_to(self._buttons[(self._buttons.index(self._focused) + step) % len(self._buttons)])

    def action_step(self, step: int) -> None:
        """Open the next or the previous step. After the last one come the buttons."""
        is_below = self._focused in (self.file, *self._buttons)
        index = (len(STEPS) if is_below else STEPS.index(self.step)) + step
        self._open(STEPS[max(index, 0)]) if index < len(STEPS) else self.go_to(self._buttons[0])

    async def action_enter(self) -> None:
        await self.action_push() if isinstance(self._focused, Button) else self.action_move(1)

    async def action_push(self) -> None:
        await self._press(str(self._focused and self._focused.id))

    def action_new_line(self) -> None:
        if isinstance(self._focused, TextArea):
            self._focused.insert("\n")

    def _open(self, step: Step) -> None:
        """Go to a step's first field that takes typing."""
        self.go_to(next(stop for stop in _stops_in(self._bodies[step]) if not isinstance(stop, Button)))

    def _stops(self) -> list[Widget]:
        in_steps = (stop for body in self._bodies.values() for stop in _stops_in(body))
        return [*in_steps, self.file, *self._buttons]

    def _turn_to(self, widget: Widget) -> None:
        """Open the widget's step, and highlight its row. `:focus-within` would outlast an open menu."""
        if widget is self._focused:
            return
        around, left, self._focused = widget.ancestors, self.field, widget
        self.step = next((step for step, body in self._bodies.items() if body in around), self.step)
        self.field = next((view for view in around if isinstance(view, FieldView)), None)
        for step, body in self._bodies.items():
            body.display = step is self.step
        for row in self.query(".row"):
            row.set_class(row in around, "current")
        self.show_summaries()
        self._leave(None if left is self.field else left)


def _stops_in(body: Widget) -> list[Widget]:
    inside = (widget for row in body.children if row.display for widget in row.walk_children(Widget))
    return [widget for widget in inside if isinstance(widget, Input | TextArea | TickBox | FileTree | Button)]

"""The form for questions that come with choices."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from ralph_tui.display import choices
from ralph_tui.ui.dialogs.questions import Dialog
from ralph_tui.ui.outside import shown

_AROUND_THE_LIST = 4


class Answers(Dialog):
    """Closes with the message for the agent. The recommended answers are chosen, so Enter alone goes on."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", priority=True),
        Binding("space", "choose", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("tab,shift+tab", "turn", priority=True),
    ]

    def __init__(self, title: str, questions: list[choices.Question], draft: str) -> None:
        super().__init__()
        self._heading, self._questions = title, questions
        self._chosen = [question.recommended for question in questions]
        self._list = OptionList()
        self.words = Input(draft, "Or answer in your own words (Tab)", compact=True, select_on_focus=False)

    def compose(self) -> ComposeResult:
        yield self.frame(
            self._heading, "Enter sends · ↑↓ and Space choose · Esc closes", self._list, self.words
        )

    def on_mount(self) -> None:
        self._list.styles.max_height = max(self.app.size.height - _AROUND_THE_LIST, 1)
        self._show(f"0:{self._chosen[0]}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or self.focused is self._list

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    def action_turn(self) -> None:
        self.set_focus(self.words if self.focused is self._list else self._list)

    def action_move(self, step: int) -> None:
        self.set_focus(self._list)
        self._list.action_cursor_down() if step > 0 else self._list.action_cursor_up()

    def action_choose(self) -> None:
        number, index = self._highlighted
        self._chosen[number] = index
        self._show(f"{number}:{index}")

    def action_enter(self) -> None:
        """Send the answers. On a choice that is not made yet, Enter only makes it."""
        number, index = self._highlighted
        if self.focused is self._list and self._chosen[number] != index:
            self.action_choose()
        else:
            self.close(choices.answer(self._questions, self._chosen, self.words.value.strip()))

    @property
    def _highlighted(self) -> tuple[int, int]:
        """The indexes of the question and of its choice."""
        option = self._list.highlighted_option
        number, _, index = (option.id if option and option.id else f"0:{self._chosen[0]}").partition(":")
        return int(number), int(index)

    def _show(self, highlighted: str) -> None:
        self._list.set_options(self._options())
        self._list.highlighted = self._list.get_option_index(highlighted)

    def _options(self) -> Iterator[Option]:
        for number, question in enumerate(self._questions):
            yield Option(shown(f"{number + 1}. {question.text}", "heading"), disabled=True)
            for index, words in enumerate(question.choices):
                sign = "●" if index == self._chosen[number] else "○"
                remark = " (recommended)" if index == question.recommended else ""
                yield Option(shown(f"   {sign} {words}{remark}"), id=f"{number}:{index}")

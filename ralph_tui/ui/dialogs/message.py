"""The box in which the user writes to an agent."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

import msgspec
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from ralph_tui.fleet.views import cards
from ralph_tui.guard.secrets import Secrets
from ralph_tui.journal.summary import Summary
from ralph_tui.system import folders
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import count
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Dialog, Evidence

_REMEMBERED = 50


def write_to(
    app: BaseApp,
    title: str,
    runs: list[Summary],
    send: Callable[[str], object],
    other_ways: Callable[[], object] | None = None,
    comments: int = 0,
) -> None:
    """Open the message box, under the run's question if it has one. Unsent text is there the next time."""
    recipients, only = " ".join(run.id for run in runs), runs[0] if len(runs) == 1 else None
    about = cards.question_of(only) if only and only.question else ""
    if comments and not (only and only.needs_answer):
        about = f"It gets {count(comments, 'comment')}, each with its line. Add words if you wish."
    suggestion = cards.advice_for_the_agent(only) if only and not about else ""
    box = MessageBox(
        title, app.drafts.pop(recipients, ""), suggestion, about, has_other_ways=bool(other_ways)
    )

    def closed(text: str | None) -> None:
        if text:
            _remember(text)
        if text or (text == "" and comments):
            send(text)
        elif text is None:
            app.drafts[recipients] = box.own_text
            if other_ways and box.wants_other_ways:
                other_ways()

    app.push_screen(box, closed)


class MessageBox(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", priority=True),
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("tab", "other_ways", priority=True),
        *Evidence.PAGING,
    ]

    def __init__(
        self,
        title: str,
        draft: str,
        suggestion: str = "",
        about: str = "",
        has_other_ways: bool = False,
        enter: str = "sends",
    ) -> None:
        super().__init__()
        self._about = Evidence(about) if about else None
        self._has_other_ways, self.wants_other_ways = has_other_ways, False
        self._heading, self._suggestion, self._enter = title, suggestion, enter
        self._texts = [*_history(), draft or suggestion]
        self._position = len(self._texts) - 1
        self._area = TextArea(
            self._texts[-1],
            placeholder="Type here" if about else "What should the agent know?",
            compact=True,
            highlight_cursor_line=False,
        )
        self._area.cursor_blink = False

    @property
    def own_text(self) -> str:
        """What the user has typed, even if they have turned to an earlier message since."""
        is_looking_back = self._position < len(self._texts) - 1
        texts = [self._texts[-1], self._area.text] if is_looking_back else [self._area.text]
        return next((text for text in texts if text not in ("", self._suggestion)), "")

    def compose(self) -> ComposeResult:
        keys = [f"Enter {self._enter}", "Ctrl-j new line", "↑ earlier", "Esc closes"]
        if self._has_other_ways:
            keys = ["Enter answers and goes on", "Tab other ways", "Esc closes"]
        hint = " · ".join(keys if self.app.size.width > 60 else keys[:2])
        yield self.frame(self._heading, hint, *([] if self._about is None else [self._about]), self._area)

    def action_other_ways(self) -> None:
        if self._has_other_ways:
            self.wants_other_ways = True
            self.close()

    def action_page(self, step: int) -> None:
        if self._about is not None:
            self._about.page(step)

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)
        if not self.own_text:
            # Typing replaces the suggestion, and an arrow keeps it.
            self._area.select_all()

    def action_send(self) -> None:
        self.close(self._area.text.strip())

    def action_new_line(self) -> None:
        self._area.insert("\n")

    def action_move(self, step: int) -> None:
        """Move the cursor by a line. Past the first or the last line, turn to another message."""
        area = self._area
        if not is_at_edge(area, step):
            area.action_cursor_up() if step < 0 else area.action_cursor_down()
        elif 0 <= self._position + step < len(self._texts):
            self._texts[self._position] = area.text
            self._position += step
            area.text = self._texts[self._position]
            area.move_cursor(area.document.end)


def is_at_edge(area: TextArea, step: int) -> bool:
    """Tell whether a step up (-1) or down (1) would take the cursor out of the text."""
    lines = area.navigator
    return (lines.is_first_wrapped_line if step < 0 else lines.is_last_wrapped_line)(area.cursor_location)


def _history() -> list[str]:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(folders.message_history().read_bytes(), type=list[str])
    return []


def _remember(text: str) -> None:
    masked = Secrets(os.environ).mask(text)
    kept = [*(earlier for earlier in _history() if earlier != masked), masked][-_REMEMBERED:]
    with suppress(OSError):
        folders.make_state_folder()
        write_atomically(folders.message_history(), msgspec.json.encode(kept))

"""A screen that takes all keys, and closes with an answer."""

import asyncio
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

Answer = TypeVar("Answer")


class Modal(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self) -> None:
        super().__init__()
        self.ready = asyncio.Event()
        """Set once it takes keys."""

    def on_mount(self) -> None:
        self.ready.set()

    def close(self, answer: Answer | None = None) -> None:
        """Over a slow link a second Enter can arrive before the dialog has gone."""
        if self.is_active:
            self.dismiss(answer)

    def action_close(self) -> None:
        self.close()

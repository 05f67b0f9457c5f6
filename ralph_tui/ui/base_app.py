"""What every screen needs from the app: the keys, notices, and work done off the screen's thread."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.timer import Timer

from ralph_tui.fleet.requests import RunRequest
from ralph_tui.remote import machines
from ralph_tui.system.errors import explain
from ralph_tui.system.text import plain
from ralph_tui.ui.keymap import Keymap

Result = TypeVar("Result")


class BaseApp(App[str]):
    keymap: Keymap
    _next_notice: Timer | None = None

    async def on_event(self, event: events.Event) -> None:
        """In a dialog, each key takes effect before the next, however fast they come.

        Textual would run a binding only once its key has bubbled up, by when later keys have overtaken it.
        """
        field = self.focused if isinstance(event, events.Key) and not event.is_forwarded else None
        if (
            isinstance(event, events.Key)
            and field
            and not field.check_consume_key(event.key, event.character)
        ):
            typed = asyncio.Event()
            if field.call_later(typed.set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(typed.wait(), timeout=1)
            if await self._check_bindings(event.key, priority=True) or await self._check_bindings(event.key):
                return
        await super().on_event(event)

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        def show() -> None:
            self.clear_notifications()
            seconds = 15 if severity == "error" else 4
            self.notify(plain(text), severity=severity, markup=False, timeout=seconds)

        # After a burst of keys only the last notice is shown; they would otherwise pile up.
        if self._next_notice:
            self._next_notice.stop()
        self._next_notice = self.set_timer(0.02, show)

    def fetch(self, operation: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """A thread of its own: it waits behind no other work, and quitting lets it finish."""

        def work() -> None:
            try:
                result = operation()
            except Exception as error:
                self.back_on_screen(self.tell, explain(error), "error")
            else:
                self.back_on_screen(then, result)

        threading.Thread(target=work).start()

    def do(self, operation: Callable[[], str], meanwhile: str) -> None:
        """Acknowledge at once, and say what happened when it has."""
        self.tell(meanwhile)
        self.fetch(operation, self.tell)

    def send(self, request: RunRequest[Result], meanwhile: str) -> None:
        self.do(lambda: machines.carry_out(request), meanwhile)

    def back_on_screen(self, callback: Callable[..., object], *arguments: object) -> None:
        if self.is_running:
            self.call_later(callback, *arguments)

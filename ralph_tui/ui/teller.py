"""What every screen needs from the app: the keys, notices, and work done off the screen's thread."""

import threading
from collections.abc import Callable
from typing import TypeVar

from textual.app import App
from textual.notifications import SeverityLevel
from textual.timer import Timer

from ralph_tui.system.errors import explain
from ralph_tui.system.text import plain
from ralph_tui.ui.keymap import Keymap

Result = TypeVar("Result")


class Teller(App[None]):
    keymap: Keymap
    _next_notice: Timer | None = None

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        def show() -> None:
            self.clear_notifications()
            words = self.keymap.in_words(plain(text))
            self.notify(words, severity=severity, markup=False, timeout=15 if severity == "error" else 4)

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
                self._back_on_screen(self.tell, explain(error), "error")
            else:
                self._back_on_screen(then, result)

        threading.Thread(target=work).start()

    def do(self, operation: Callable[[], str], meanwhile: str) -> None:
        """Acknowledge at once, and say what happened when it has."""
        self.tell(meanwhile)
        self.fetch(operation, self.tell)

    def _back_on_screen(self, callback: Callable[..., object], *arguments: object) -> None:
        if self.is_running:
            self.call_later(callback, *arguments)

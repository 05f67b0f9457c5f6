"""An app that shows one notice at a time."""

from textual.app import App
from textual.notifications import SeverityLevel
from textual.timer import Timer

from ralph_tui.system.text import plain


class Teller(App[None]):
    _next_notice: Timer | None = None

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        def show() -> None:
            self.clear_notifications()
            self.notify(
                plain(text), severity=severity, markup=False, timeout=15 if severity == "error" else 4
            )

        # After a burst of keys only the last notice is shown; they would otherwise pile up.
        if self._next_notice:
            self._next_notice.stop()
        self._next_notice = self.set_timer(0.02, show)

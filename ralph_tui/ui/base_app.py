"""What every screen needs from the app: the keys, notices, and work done off the screen's thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from textual import events
from textual.app import App, SuspendNotSupported
from textual.notifications import SeverityLevel
from textual.timer import Timer

from ralph_tui.system.errors import explain
from ralph_tui.system.text import plain
from ralph_tui.ui import internals
from ralph_tui.ui.keymap import Keymap

Result = TypeVar("Result")
_MOST_THREADS = 256
_OPENING_A_FIELD = ("message", "filter", "jump", "palette", "help", "new")


class BaseApp(App[str]):
    keymap: Keymap
    _next_notice: Timer | None = None

    def on_load(self) -> None:
        self.drafts: dict[str, str] = {}
        """The messages that the user has begun, by the runs that they are for."""
        # Workers run on these threads. The emergency stop must never wait behind other work for one.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_THREADS))

    async def on_event(self, event: events.Event) -> None:
        """Handle an event so that, in a dialog, each key takes effect before the next, however fast.

        Textual would run a binding only once its key has bubbled up, by when later keys have overtaken it.
        """
        if isinstance(event, internals.Burst) and self._takes_text(event.text[0]):
            for key in event.keys:
                await self.on_event(key)
        elif isinstance(event, events.Paste) and not (event.is_forwarded or self._has_text_field):
            self.tell("Pasted text is not taken as keys. Open a box for it first.", "warning")
        elif not (isinstance(event, events.Key) and await self._run_binding_in_turn(event)):
            await super().on_event(event)

    @property
    def _has_text_field(self) -> bool:
        return self.focused is not None and self.focused.check_consume_key("a", "a")

    def _takes_text(self, first: str) -> bool:
        """Tell whether text that begins with this character would go into a field, or open one."""
        opening = (self.keymap.keys(action) for action in _OPENING_A_FIELD)
        is_on_a_screen = not self.screen.is_modal
        return self._has_text_field or (
            is_on_a_screen and any(internals.key_name(first) in k for k in opening)
        )

    async def _run_binding_in_turn(self, event: events.Key) -> bool:
        field = self.focused
        if event.is_forwarded or not field or field.check_consume_key(event.key, event.character):
            return False
        typed = asyncio.Event()
        if field.call_later(typed.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(typed.wait(), timeout=1)
        return await internals.run_binding(self, event.key)

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        def show() -> None:
            self.clear_notifications()
            seconds = 15 if severity == "error" else 4
            self.notify(plain(text), severity=severity, markup=False, timeout=seconds)

        # After a burst of keys only the last notice is shown; they would otherwise pile up.
        if self._next_notice:
            self._next_notice.stop()
        self._next_notice = self.set_timer(0.02, show)

    def fetch(
        self,
        operation: Callable[[], Result],
        then: Callable[[Result], object],
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """Run `operation` on a thread, and give its result to `then`.

        An error is given to `otherwise` in words, or else shown as a notice. Quitting lets the operation
        finish.
        """

        def work() -> None:
            try:
                result = operation()
            except Exception as error:
                self.back_on_screen(otherwise or partial(self.tell, severity="error"), explain(error))
            else:
                self.back_on_screen(then, result)

        self.run_worker(work, thread=True)

    def fetch_for_dialog(self, operation: Callable[[], Result], show: Callable[[Result], object]) -> None:
        """Fetch what a dialog needs and `show` it, unless another dialog has opened meanwhile.

        A late dialog would take an Enter that was meant for the other one.
        """

        def unless_in_a_dialog(result: Result) -> None:
            if self.screen.is_modal:
                self.tell("Another dialog is open, so your earlier action was cancelled.", "warning")
            else:
                show(result)

        self.fetch(operation, unless_in_a_dialog)

    def do(self, operation: Callable[[], str], meanwhile: str) -> None:
        """Show `meanwhile` at once, run `operation` on a thread, and then show what it returns."""
        self.tell(meanwhile)
        self.fetch(operation, self.tell)

    def use_bare_terminal(self, operation: Callable[[], str | None]) -> None:
        try:
            with self.suspend():
                # Caught inside, or Textual would not take the terminal back.
                try:
                    outcome: tuple[str | None, SeverityLevel] = operation(), "information"
                except Exception as error:
                    outcome = explain(error), "error"
        except SuspendNotSupported:
            outcome = "This needs a real terminal.", "error"
        if outcome[0]:
            self.tell(outcome[0], outcome[1])

    def back_on_screen(self, callback: Callable[..., object], *arguments: object) -> None:
        if self.is_running:
            self.call_later(callback, *arguments)

"""The cockpit: it composes the main screen, and owns the one key that works on every screen."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.filter import LineFilter, NoColor

from ralph_tui.brief import settings
from ralph_tui.system.errors import CockpitError
from ralph_tui.ui import internals, themes
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.screens.main import MainScreen

if TYPE_CHECKING:
    from ralph_tui.fleet.authoring.draft import BriefWriter, Finished
    from ralph_tui.fleet.control.panic import PanicReport

_SETTLED = 0.8
_TERMINAL_POLL = 2
# How long a thread that reads runs may keep a key waiting.
_THREAD_SLICE = 0.001


class Cockpit(BaseApp):
    TITLE = "ralph-cockpit"
    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "app.tcss"

    def __init__(self, selected: str | None = None, writer: "BriefWriter | None" = None) -> None:
        super().__init__()
        self._selected, self._writer = selected, writer
        config = settings.load()
        self.keymap = Keymap(config.keys)
        self._hosts = list(config.hosts)
        themes.apply(self, config.theme)
        internals.recognise_pastes()
        # A text field keeps its printable keys, so there X is typed and F12 stops.
        internals.bind(self, {key: ["panic"] for key in self.keymap.keys("panic")})

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self._selected, self.keymap, self._hosts)

    def on_mount(self) -> None:
        self.set_timer(_SETTLED, lambda: self.fetch(_import_ahead, lambda _: _collect_as_usual()))
        if not self.is_headless:
            self.set_interval(_TERMINAL_POLL, _hang_up_if_terminal_is_gone)
            self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
            for number in (signal.SIGTERM, signal.SIGQUIT):
                self._exit_on(number)
        if self._writer:
            from ralph_tui.ui.form.opening import open_new

            open_new(self, self._after_the_form, writer=self._writer)

    def _exit_on(self, number: int) -> None:
        """Put the terminal back before a signal ends the cockpit."""
        leave = partial(self.exit, return_code=128 + number)
        loop = asyncio.get_running_loop()
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(leave))

    def _after_the_form(self, closing: "Finished | None") -> None:
        """Show the run that the form has started, or else exit: `new` has no other reason to stay."""
        if closing and closing.run and isinstance(self.screen_stack[0], MainScreen):
            self.screen_stack[0].after_the_form(closing)
        else:
            self.exit(closing and closing.words)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Add a filter that removes all colour under NO_COLOR, where Textual would still paint in greys."""
        return [*super().get_line_filters(), *([NoColor()] if self.no_color else [])]

    def action_panic(self) -> None:
        from ralph_tui.fleet.remote import emergency_stop

        def meanwhile(here: "PanicReport") -> None:
            self.back_on_screen(self.tell, f"{here} Waiting for the other machines…")

        self.do(lambda: _told(emergency_stop.everywhere(meanwhile), self.keymap), "Emergency stop…")


def _hang_up_if_terminal_is_gone() -> None:
    """End the process if its terminal has closed.

    SIGHUP does not always arrive, and Textual would then read the closed terminal without end.
    """
    if not os.isatty(0):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGHUP)


def _import_ahead() -> None:
    """Import what the urgent keys need, so that they wait for no import.

    This runs on a thread, once the screen is up.
    """
    from ralph_tui.fleet.remote import emergency_stop  # noqa: F401
    from ralph_tui.ui import interventions  # noqa: F401


def _collect_as_usual() -> None:
    """Resume garbage collection, which was put off during the start.

    The objects made so far stay, and need never be swept.
    """
    sys.setswitchinterval(_THREAD_SLICE)
    gc.freeze()
    gc.set_threshold(5000)


def _told(report: "PanicReport", keymap: Keymap) -> str:
    if report.left or report.troubles:
        raise CockpitError("\n".join([str(report), *report.troubles]))
    hint = " When you are ready, resume one {pause} or all {resume_all}." if report.resumable else ""
    return str(report) + keymap.spelled(hint)

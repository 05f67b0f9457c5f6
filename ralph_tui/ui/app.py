"""The cockpit: it composes the main screen, and owns the one key that works on every screen."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from ralph_tui.brief import config
from ralph_tui.ui import interventions, themes
from ralph_tui.ui.actions import BY_ID
from ralph_tui.ui.screens.main import MainScreen
from ralph_tui.ui.teller import Teller


class Cockpit(Teller):
    TITLE = "ralph-cockpit"
    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "app.tcss"
    # A text field keeps its printable keys, so there X is typed and F12 stops.
    BINDINGS: ClassVar[list[BindingType]] = [Binding(BY_ID["panic"].keys, "panic", priority=True)]

    def __init__(self, selected: str | None = None) -> None:
        super().__init__()
        self._selected = selected
        theme = themes.load(config.load().theme)
        self.register_theme(theme)
        self.theme = theme.name

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self._selected)

    def action_panic(self) -> None:
        interventions.emergency_stop(self)

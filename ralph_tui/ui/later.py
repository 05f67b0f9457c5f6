"""What the first frame does not need. Each name is imported when it is first used."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ralph_tui.authoring.draft import Writing
    from ralph_tui.demo.launch import start as start_demo
    from ralph_tui.fleet.panic import everywhere as panic_everywhere
    from ralph_tui.ui.interventions import Interventions
    from ralph_tui.ui.screens.dialogs import Help, Picker, Question
    from ralph_tui.ui.screens.review import ReviewScreen
    from ralph_tui.ui.wizard.screen import Wizard

__all__ = [
    "Help",
    "Interventions",
    "Picker",
    "Question",
    "ReviewScreen",
    "Wizard",
    "Writing",
    "panic_everywhere",
    "start_demo",
]
_PLACES = {
    "start_demo": "demo.launch.start",
    "panic_everywhere": "fleet.panic.everywhere",
    "Writing": "authoring.draft.Writing",
    "Interventions": "ui.interventions.Interventions",
    "Help": "ui.screens.dialogs.Help",
    "Picker": "ui.screens.dialogs.Picker",
    "Question": "ui.screens.dialogs.Question",
    "ReviewScreen": "ui.screens.review.ReviewScreen",
    "Wizard": "ui.wizard.screen.Wizard",
}


def _imported(name: str) -> object:
    if name not in _PLACES:
        raise AttributeError(name)
    module, _, attribute = _PLACES[name].rpartition(".")
    return getattr(importlib.import_module(f"ralph_tui.{module}"), attribute)


def prepare() -> None:
    """For a thread, once the screen is up: the keys that are pressed in a hurry should wait for nothing."""
    for name in ("panic_everywhere", "Interventions"):
        _imported(name)


if not TYPE_CHECKING:
    __getattr__ = _imported

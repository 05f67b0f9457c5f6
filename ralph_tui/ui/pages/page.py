"""What a tab is given to make its entries from."""

from typing import NamedTuple

from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.keymap import Keymap


class View(NamedTuple):
    run: Summary
    detail: Detail
    width: int
    keymap: Keymap
    folds: dict[str, bool]
    """Those that the user has opened or closed."""

    @property
    def search(self) -> str:
        return self.detail.focus.search

    def is_open(self, key: str, at_first: bool = False) -> bool:
        return self.folds.get(key, at_first)

"""What a brief can be started from, and what the user has made of it so far."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ralph_tui.brief.source import BriefSource
from ralph_tui.system import folders

Kind = Literal["new", "draft", "brief", "sample"]
_TITLES: dict[Kind, str] = {
    "new": "A new goal",
    "draft": "Unsaved draft: ",
    "brief": "Brief: ",
    "sample": "Sample: ",
}


@dataclass(eq=False)
class StartingPoint:
    kind: Kind
    name: str
    make: Callable[[], BriefSource]
    draft_file: Path
    """The file that keeps the unsaved changes. Each point has its own, so no draft overwrites another."""
    file: Path | None = None
    """The brief's own file, once it has one."""
    edited: BriefSource | None = None

    @property
    def title(self) -> str:
        return _TITLES[self.kind] + self.name

    def source(self) -> BriefSource:
        return self.edited or self.make()

    def keep(self, edited: BriefSource | None) -> None:
        """Save the draft to disk, so that neither Escape nor a lost connection loses it. None drops it."""
        if edited == self.edited:
            return
        self.edited = edited
        with suppress(OSError):
            if edited:
                folders.make_state_folder()
                self.draft_file.parent.mkdir(parents=True, exist_ok=True)
                edited.save(self.draft_file)
            else:
                self.draft_file.unlink()

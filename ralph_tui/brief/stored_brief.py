"""The brief that a run keeps in its folder."""

from ralph_tui.brief import source
from ralph_tui.brief.model import Brief
from ralph_tui.journal.folder import RunFolder


def of(folder: RunFolder) -> Brief:
    return source_of(folder).resolve()


def source_of(folder: RunFolder) -> source.BriefSource:
    """Return the brief as it was written, with the keys that have been set since."""
    return source.load(folder.brief)

"""A run that is locked for writing, by its runner or by a command: its log and its files."""

from collections.abc import Iterator
from contextlib import contextmanager

from ralph_tui.brief.model import Brief
from ralph_tui.engine.log import RunLog
from ralph_tui.engine.workspaces import files_of
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder


class Run:
    def __init__(self, journal: store.Journal) -> None:
        self.log = RunLog(journal)
        self.files = files_of(self.log)
        self.folder, self.state = journal.folder, journal.state

    @property
    def brief(self) -> Brief:
        return self.log.brief


@contextmanager
def holding(folder: RunFolder) -> Iterator[Run]:
    with store.writing(folder) as journal:
        yield Run(journal)

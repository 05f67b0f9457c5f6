"""What a reviewer needs of one run."""

from typing import NamedTuple

from ralph_tui.brief import source
from ralph_tui.fleet import diffs, runs
from ralph_tui.fleet.diffs import Diff
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace.changes import Change


class Dossier(NamedTuple):
    state: RunState
    diff: Diff | None
    files: list[Change]
    """What `accept` would bring, so without the work log."""
    trouble: str | None = None


def dossier(folder: RunFolder) -> Dossier:
    state = runs.state(folder)
    try:
        diff = diffs.of_run(folder)
    except CockpitError as error:
        return Dossier(state, None, [], str(error))
    work_log = source.load(folder.brief).resolve().work_log
    return Dossier(state, diff, [change for change in diff.changes if change.path != work_log])

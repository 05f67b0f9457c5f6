"""What a reviewer needs of one run."""

from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief import source
from ralph_tui.fleet import diffs, runs
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint, Point
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import changes
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class Dossier(NamedTuple):
    points: list[Point]
    checkpoints: list[Checkpoint]
    best: Point | None
    files: list[Change]
    """What `accept` would bring, so without the work log."""
    ends: tuple[str, str] = "", ""
    """The trees between which they differ."""
    trouble: str | None = None


def dossier(folder: RunFolder) -> Dossier:
    state = runs.state(folder)
    known = Dossier(state.points, state.checkpoints, state.best, [])
    try:
        diff = diffs.of_run(folder)
    except CockpitError as error:
        return known._replace(trouble=str(error))
    work_log = source.load(folder.brief).resolve().work_log
    return known._replace(files=[c for c in diff.changes if c.path != work_log], ends=(diff.old, diff.new))


def patch(folder: RunFolder, old: str, new: str, path: str) -> str:
    git = Git.at_top(Path(runs.summary(folder).repo))
    return diffs.Diff(git, old, new, [c for c in changes.between(git, old, new) if c.path == path]).to_show()

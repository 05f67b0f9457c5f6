"""A run's files as they are now, which the user may have edited since it ended."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ralph_tui.brief import stored_brief
from ralph_tui.evidence import work
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import TreeId
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import Snapshots


def tree(folder: RunFolder, state: RunState) -> TreeId | None:
    """Return the tree of the run's present files, or None if they are gone or are no longer the run's."""
    workdir = Path(state.origin.workdir)
    is_ours = (
        worktrees.is_linked(workdir) if state.origin.kind.has_worktree else state.lifecycle.state != "ended"
    )
    if not (is_ours and workdir.is_dir()):
        return None
    # Work on a copy of the private index, which a live runner is using.
    with tempfile.TemporaryDirectory() as store:
        for file in (folder.git / name for name in ("index", "ignored")):
            if file.exists():
                shutil.copy2(file, store)
        snapshots = Snapshots(Git.at_top(workdir), Path(store))
        snapshots.checkout = None if state.origin.in_place else Path(state.origin.repo)
        return snapshots.tree()


def has_unjudged_work(folder: RunFolder, state: RunState) -> bool:
    """Tell whether the worktree of an ended run holds work that its last point does not."""
    with suppress(CockpitError, OSError):
        if state.lifecycle.state == "ended" and state.current and (now := tree(folder, state)):
            git, brief = Git.at_top(Path(state.origin.workdir)), stored_brief.of(folder)
            return work.has_new_work(git, now, state, brief)
    return False

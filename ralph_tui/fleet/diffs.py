"""A run's own changes: not the user's uncommitted work that it began from, nor what its check wrote."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief import source
from ralph_tui.evidence import work
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.queries import RunRecord, record_of
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import CommitId
from ralph_tui.journal.state import RunState
from ralph_tui.run import base
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import changes, patches, worktrees
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import Snapshots

_MOST_FILES_SHOWN = 200
_MOST_LINES_SHOWN = 3000
_LARGEST_SHOWN = 100_000


class Diff(NamedTuple):
    git: Git
    old: str
    new: str
    changes: list[Change]

    def patch(self) -> bytes:
        return patches.text(self.git, self.old, self.new, [c.raw_path for c in self.changes], binary=True)

    def to_show(self, only: Change | None = None) -> str:
        """Cut to what a screen can take."""
        wanted = [only] if only else self.changes[:_MOST_FILES_SHOWN]
        small = [change for change in wanted if change.added + change.removed <= _LARGEST_SHOWN]
        patch = patches.text(self.git, self.old, self.new, [c.raw_path for c in small], binary=False)
        lines = [line[:1000] for line in patch.decode(errors="replace").split("\n")]
        is_cut = len(lines) > _MOST_LINES_SHOWN or len(small) < (1 if only else len(self.changes))
        note = ["@@ Too large to show whole: use `ralph-cockpit diff`."] if is_cut else []
        return "\n".join([*lines[:_MOST_LINES_SHOWN], *note])


class GetDiff(RunRequest[tuple[list[Change], bytes]]):
    """Returns the files, and the patch."""

    with_patch: bool = True

    def perform(self) -> tuple[list[Change], bytes]:
        diff = of_run(self.folder, recovery.recovered_state(self.folder))
        return diff.changes, diff.patch() if self.with_patch else b""


class Review(NamedTuple):
    record: RunRecord
    files: list[Change]
    """What `accept` would bring, so without the work log."""
    ends: tuple[str, str] = "", ""
    """The trees between which they differ."""
    trouble: str | None = None


class GetReview(RunRequest[Review]):
    def perform(self) -> Review:
        record = record_of(self.folder, state := recovery.recovered_state(self.folder))
        try:
            diff = of_run(self.folder, state)
        except CockpitError as error:
            return Review(record, [], trouble=str(error))
        work_log = source.load(self.folder.brief).resolve().work_log
        return Review(record, [c for c in diff.changes if c.path != work_log], (diff.old, diff.new))


class GetFileDiff(RunRequest[str]):
    ends: tuple[str, str]
    path: str

    def perform(self) -> str:
        git = Git.at_top(Path(listing.summary(self.folder).repo))
        wanted = [change for change in changes.between(git, *self.ends) if change.path == self.path]
        return Diff(git, *self.ends, wanted).to_show()


def of_run(folder: RunFolder, state: RunState) -> Diff:
    """Up to the files as they are now, where those are the run's alone."""
    if not state.current:
        raise CockpitError(f"{folder.id} has not begun to work, so it has no changes.")
    workdir = Path(state.origin.workdir)
    is_ours = state.lifecycle.state != "ended" if state.origin.in_place else worktrees.is_linked(workdir)
    if not (is_ours and workdir.is_dir()):
        return up_to(folder, state, state.checkpoints.taken[-1].id)
    # On a copy of the private index, which a live runner is using.
    with tempfile.TemporaryDirectory() as store:
        for file in (folder.git / name for name in ("index", "ignored")):
            if file.exists():
                shutil.copy2(file, store)
        snapshots = Snapshots(git := Git.at_top(workdir), Path(store))
        snapshots.checkout = None if state.origin.in_place else Path(state.origin.repo)
        tree, old = snapshots.tree(), str(state.checkpoints.base.id)
    for arrival in base.arrivals(git, state, source.load(folder.brief).resolve()):
        old = arrival.added_to(git, old)
    return up_to(folder, state, tree, old)


def up_to(folder: RunFolder, state: RunState, new: str, old: str | None = None) -> Diff:
    git, old = Git.at_top(Path(state.origin.repo)), old or state.checkpoints.base_of(new).id
    return Diff(git, old, new, work.own_changes(git, new, state, source.load(folder.brief).resolve(), old))


def of_step(state: RunState, checkpoint_id: CommitId) -> Diff:
    """All that changed from the checkpoint before."""
    git, ids = Git.at_top(Path(state.origin.repo)), [saved.id for saved in state.checkpoints.taken]
    before = ids[max(ids.index(checkpoint_id) - 1, 0)]
    return Diff(git, before, checkpoint_id, changes.between(git, before, checkpoint_id))

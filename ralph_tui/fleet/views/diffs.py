"""A run's own changes: not the user's uncommitted work that it began from, nor what its check wrote."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ralph_tui.brief import stored_brief
from ralph_tui.engine import base
from ralph_tui.evidence import work
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import present
from ralph_tui.fleet.views.queries import RunRecord, record_of
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import CommitId
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import clip
from ralph_tui.workspace import changes, patches
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git

_MOST_SEARCHED = 200
_MOST_LINES_SHOWN = 20_000
_LONGEST_LINE_SHOWN = 2000
_LARGEST_SHOWN = 100_000
_TOO_LARGE = "\\ Too large to show whole. `ralph-cockpit diff` prints it."


class Diff(NamedTuple):
    git: Git
    old: str
    new: str
    changes: list[Change]

    def patch(self) -> bytes:
        return patches.text(self.git, self.old, self.new, [c.raw_path for c in self.changes], binary=True)

    def to_show(self, change: Change) -> str:
        """Return one file's patch, cut to what a screen can take."""
        if change.added + change.removed > _LARGEST_SHOWN:
            return _TOO_LARGE
        patch = patches.text(self.git, self.old, self.new, [change.raw_path], binary=False)
        lines = [clip(line, _LONGEST_LINE_SHOWN) for line in patch.decode(errors="replace").split("\n")]
        return "\n".join([*lines[:_MOST_LINES_SHOWN], *([_TOO_LARGE] * (len(lines) > _MOST_LINES_SHOWN))])


class GetDiff(RunRequest[tuple[list[Change], bytes]]):
    """Get a run's changed files, and its patch."""

    is_repeatable = True
    with_patch: bool = True

    def perform(self) -> tuple[list[Change], bytes]:
        diff = of_run(self.folder, recovery.recovered_state(self.folder))
        return diff.changes, diff.patch() if self.with_patch else b""


class Review(NamedTuple):
    record: RunRecord
    files: list[Change]
    """What `accept` would bring, so without the files that stay with the run."""
    ends: tuple[str, str] = "", ""
    """The two trees between which the files differ."""
    trouble: str | None = None
    seen: frozenset[str] = frozenset()
    """The files that the user has looked at, and that have not changed since."""


class GetReview(RunRequest[Review]):
    is_repeatable = True

    def perform(self) -> Review:
        record = record_of(self.folder, state := recovery.recovered_state(self.folder))
        try:
            diff = of_run(self.folder, state)
        except CockpitError as error:
            return Review(record, [], trouble=str(error))
        private = stored_brief.of(self.folder).private_files
        files, marks = [c for c in diff.changes if c.path not in private], _seen_marks(self.folder)
        seen = frozenset(change.path for change in files if marks.get(change.path) == change.after)
        return Review(record, files, (diff.old, diff.new), seen=seen)


class MarkSeen(RunRequest[None]):
    is_repeatable = True
    path: str
    content: str | None
    """The content id that the user saw; None takes the mark away."""

    def perform(self) -> None:
        with self.folder.seen.open("ab") as file:
            file.write(msgspec.json.encode([self.path, self.content]) + b"\n")


def _seen_marks(folder: RunFolder) -> dict[str, str | None]:
    with suppress(OSError, ValueError):
        return dict(msgspec.json.Decoder(tuple[str, str | None]).decode_lines(folder.seen.read_bytes()))
    return {}


class GetFileDiff(RunRequest[str]):
    is_repeatable = True
    ends: tuple[str, str]
    path: str

    def perform(self) -> str:
        git = Git.at_top(Path(listing.summary(self.folder).repo))
        wanted = [change for change in changes.between(git, *self.ends) if change.path == self.path]
        return "".join(map(Diff(git, *self.ends, wanted).to_show, wanted))


class FindInDiff(RunRequest[list[str]]):
    """Find the files whose diff holds the words."""

    is_repeatable = True
    ends: tuple[str, str]
    words: str

    def perform(self) -> list[str]:
        git = Git.at_top(Path(listing.summary(self.folder).repo))
        diff, words = Diff(git, *self.ends, changes.between(git, *self.ends)), self.words.lower()
        searched = diff.changes[:_MOST_SEARCHED]
        return [c.path for c in searched if words in diff.to_show(c).partition("\n@@")[2].lower()]


def of_run(folder: RunFolder, state: RunState) -> Diff:
    """Return the run's diff up to its files as they are now.

    If those are gone or may hold the user's edits, the diff ends at the last checkpoint.
    """
    if not state.current:
        raise CockpitError(f"{folder.id} has not begun to work, so it has no changes.")
    if (tree := present.tree(folder, state)) is None:
        return up_to(folder, state, state.checkpoints.taken[-1].id)
    git, old = Git.at_top(Path(state.origin.workdir)), str(state.checkpoints.base.id)
    for arrival in base.arrivals(git, state, stored_brief.of(folder)):
        old = arrival.added_to(git, old)
    return up_to(folder, state, tree, old)


def up_to(folder: RunFolder, state: RunState, new: str, old: str | None = None) -> Diff:
    git, old = Git.at_top(Path(state.origin.repo)), old or state.checkpoints.base_of(new).id
    return Diff(git, old, new, work.own_changes(git, new, state, stored_brief.of(folder), old))


def between(state: RunState, old: CommitId, new: CommitId) -> Diff:
    """Return all that changed between two checkpoints."""
    git = Git.at_top(Path(state.origin.repo))
    return Diff(git, old, new, changes.between(git, old, new))

"""A diff for a screen: all its files, and the lines of those that are open."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import CommitId
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace.changes import Change

if TYPE_CHECKING:
    from ralph_tui.fleet.views.diffs import Diff

_SMALL_FILES, _SMALL_LINES = 8, 400


class ShownDiff(NamedTuple):
    files: list[Change] = []
    patches: dict[str, str] = {}
    is_small: bool = False
    """Whether the diff is so small that every file is open from the start."""
    trouble: str | None = None


class DiffReader:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._diff: tuple[object, Diff] | None = None
        self._patches: dict[tuple[str, str, str], str] = {}

    def read(
        self, state: RunState, checkpoint: CommitId, only_its_step: bool, opened: Collection[str] | None
    ) -> ShownDiff:
        """Return the run's work up to a checkpoint, or with `only_its_step` what that checkpoint changed.

        If `opened` is None, every file counts as open.
        """
        from ralph_tui.fleet.views import diffs  # Slow to import, and the first frame shows no diff.

        try:
            if self._diff is None or self._diff[0] != (checkpoint, only_its_step):
                step = diffs.of_step(state, checkpoint) if only_its_step else None
                self._diff = (checkpoint, only_its_step), step or diffs.up_to(self._folder, state, checkpoint)
            diff = self._diff[1]
            lines = sum(change.added + change.removed for change in diff.changes)
            is_small = len(diff.changes) <= _SMALL_FILES and lines <= _SMALL_LINES
            wanted = [
                change for change in diff.changes if is_small or opened is None or change.path in opened
            ]
            keys = {(c.path, c.before, c.after): c for c in wanted[: diffs.MOST_SEARCHED]}
            self._patches = {key: self._patches.get(key) or diff.to_show(c) for key, c in keys.items()}
        except CockpitError as error:
            return ShownDiff(trouble=str(error))
        return ShownDiff(diff.changes, {key[0]: patch for key, patch in self._patches.items()}, is_small)

"""What an iteration changed, for a screen: all its files, and the lines of those that are open."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ralph_tui.journal.parts.files import iteration_ends
from ralph_tui.journal.records import CommitId
from ralph_tui.journal.state import RunState
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace.changes import Change

if TYPE_CHECKING:
    from ralph_tui.fleet.views.diffs import Diff

_SMALL_FILES, _SMALL_LINES = 4, 120


class ShownDiff(NamedTuple):
    files: list[Change] = []
    patches: dict[str, str] = {}
    is_small: bool = False
    """Whether the diff is so small that every file is open from the start."""
    trouble: str | None = None


class DiffReader:
    """Reads the diffs of iterations, and keeps those that are still in view."""

    def __init__(self) -> None:
        self._diffs: dict[tuple[CommitId, CommitId], Diff] = {}
        self._patches: dict[Change, str] = {}

    def read(
        self, state: RunState, iterations: Collection[int], opened: Collection[str], work_log: str
    ) -> dict[int, ShownDiff]:
        """Return the diff of each iteration that has a checkpoint. A file in `opened` is `ITERATION:PATH`."""
        if not iterations:
            return {}
        from ralph_tui.fleet.views import diffs  # Slow to import, and the first frame shows no diff.

        taken, found = state.checkpoints.taken, dict[int, ShownDiff]()
        ends = iteration_ends(state.progress.points, taken)
        known_diffs, known_patches, self._diffs, self._patches = self._diffs, self._patches, {}, {}
        for number in (number for number in iterations if number and number in ends):
            before = next((saved for saved in reversed(taken) if saved.iteration < number), taken[0])
            pair = before.id, ends[number].id
            try:
                diff = self._diffs[pair] = known_diffs.get(pair) or diffs.between(state, *pair)
                files = [change for change in diff.changes if change.path != work_log]
                is_small = (
                    len(files) <= _SMALL_FILES and sum(c.added + c.removed for c in files) <= _SMALL_LINES
                )
                wanted = [change for change in files if is_small or f"{number}:{change.path}" in opened]
                self._patches |= {c: known_patches.get(c) or diff.to_show(c) for c in wanted}
                found[number] = ShownDiff(files, {c.path: self._patches[c] for c in wanted}, is_small)
            except CockpitError as error:
                found[number] = ShownDiff(trouble=str(error))
        return found

"""The work between two checkpoints, line by line."""

from functools import cached_property

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import patches
from ralph_tui.workspace.changes import ABSENT, Change
from ralph_tui.workspace.git import Git

_LARGEST_DIFF_READ = 20_000


class Diff:
    """The changes between two checkpoints. git is asked only for what is used, and only once."""

    def __init__(self, git: Git, state: RunState, brief: Brief, old: str, new: str) -> None:
        self.git, self._state, self._brief, self.old, self.new = git, state, brief, old, new

    def since(self, old: str) -> "Diff":
        return Diff(self.git, self._state, self._brief, old, self.new)

    @cached_property
    def changes(self) -> list[Change]:
        own = work.own_changes(self.git, self.new, self._state, self._brief, self.old)
        kind = Classifier(self._brief).kind
        return [change for change in own if kind(change.path, change.is_binary) is Kind.WORK]

    @cached_property
    def old_paths(self) -> set[str]:
        """Return the changed files that already existed in the older checkpoint."""
        return {change.path for change in self.changes if change.before != ABSENT}

    @cached_property
    def hunks(self) -> list[patches.Hunk]:
        readable = [c.raw_path for c in self.changes if c.added + c.removed <= _LARGEST_DIFF_READ]
        return patches.hunks(self.git, self.old, self.new, readable)

    def versions(self, path: str) -> list[str]:
        contents = (patches.content(self.git, tree, path) for tree in (self.old, self.new))
        return [(content or b"").decode(errors="replace") for content in contents]

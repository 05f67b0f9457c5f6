"""Which of a run's changes are to land, and the tree that they make on a branch."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ralph_tui.engine.held import Run
from ralph_tui.evidence import work
from ralph_tui.fleet.landing import history, joining
from ralph_tui.journal.records import Checkpoint, TreeId
from ralph_tui.proof import subject
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import merge
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class ConflictError(CockpitError):
    def __init__(self, words: str, paths: Sequence[str]) -> None:
        super().__init__(words)
        self.paths = paths


@dataclass(frozen=True)
class Selection:
    run: Run
    git: Git
    """The user's checkout, or a plan's."""
    old: str
    """The run's base, with whatever has landed already."""
    target: Checkpoint
    changes: list[Change]
    """The changes that are to land, without their counts of lines."""

    @classmethod
    def of(cls, run: Run, git: Git, target: Checkpoint, onto: str | None) -> Self:
        """Return the work up to `target`, with that of the runs which it follows, less what `onto` has."""
        return cls.since(run, git, history.already_there(git, run.state, target.id, onto), target)

    @classmethod
    def since(cls, run: Run, git: Git, old: str, target: Checkpoint) -> Self:
        own = work.own_changes(git, target.id, run.state, run.brief, old, with_counts=False)
        return cls(
            run, git, old, target, [change for change in own if change.path not in run.brief.private_files]
        )

    @property
    def paths(self) -> set[str]:
        return {change.path for change in self.changes}

    def only(self, paths: Sequence[str]) -> Self:
        """Narrow the selection to `paths`.

        A folder stands for all files in it, and no paths for everything.
        """
        chosen: set[str] = set()
        for path in paths:
            name = posixpath.normpath(path).removeprefix(f"{self.git.folder}/")
            fitting = {c.path for c in self.changes if name == "." or f"{c.path}/".startswith(f"{name}/")}
            if not fitting:
                raise InputError(
                    f"{self.run.state.name} has no change in {path} that is still to accept. "
                    f"Give a path as `ralph-cockpit diff --stat {self.run.folder.id}` lists it."
                )
            chosen |= fitting
        return self.without({change.path for change in self.changes} - chosen) if paths else self

    def without(self, paths: set[str]) -> Self:
        return replace(self, changes=[c for c in self.changes if c.path not in paths]) if paths else self

    @cached_property
    def applied(self) -> TreeId:
        """`old` with these changes."""
        return merge.with_files_of(self.git, self.old, self.target.id, [c.raw_path for c in self.changes])

    def merged_onto(self, onto: str, its_name: str) -> TreeId:
        """Return the tree that `onto` becomes. Raises ConflictError."""
        git, files = self.git, [change.raw_path for change in self.changes]
        # A file that the setup had written or refreshed, and that the run then edited, is work as a whole.
        old = merge.with_files_of(git, self.old, subject.without_the_setups_files(self.run, self.old), files)
        tree, conflicts = joining.apply(self.run, git, onto, old, self.applied)
        if conflicts:
            raise ConflictError(
                f"The run's changes conflict with {its_name} in {listing(conflicts, 10)}.", conflicts
            )
        return tree


def require_nothing_unsaved(paths: set[str]) -> None:
    if paths:
        raise CockpitError(
            f"The run's changes conflict with your uncommitted work in {listing(sorted(paths), 10)}. "
            "Nothing was changed. Commit or stash that, or move it aside if git ignores it, and accept again."
        )

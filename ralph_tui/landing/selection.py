"""Which of a run's changes are to land, and the tree that they make on a branch."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ralph_tui.evidence import work
from ralph_tui.journal.records import Checkpoint, TreeId
from ralph_tui.run.held import Run
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.text import listing
from ralph_tui.workspace import checkout, merge
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git


class ConflictError(CockpitError):
    pass


@dataclass(frozen=True)
class Selection:
    run: Run
    git: Git
    """The user's checkout."""
    old: str
    """The run's base, with whatever has landed already."""
    target: Checkpoint
    changes: list[Change]
    """Without their counts of lines."""

    @classmethod
    def of(cls, run: Run, git: Git, old: str, target: Checkpoint) -> Self:
        own = work.own_changes(git, target.id, run.state, run.brief, old, with_counts=False)
        return cls(run, git, old, target, [change for change in own if change.path != run.brief.work_log])

    def only(self, paths: Sequence[str]) -> Self:
        """A folder stands for all files in it, and no paths for everything."""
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

    def merged_onto(self, onto: str, its_name: str, is_checkout: bool = False) -> TreeId:
        run, brought = self.run, {change.path for change in self.changes}
        suspects = [path for path in run.state.checkpoints.conflicted if path in brought]
        if marked := merge.with_markers(self.git, self.target.id, suspects):
            raise CockpitError(
                f"There are still conflict markers in {listing(marked, 10)}. Nothing was changed. "
                f"Resume {run.folder.id}, or resolve them in {run.files.folder}."
            )
        tree, conflicts = merge.apply(self.git, onto, self.old, self.applied)
        if conflicts and run.state.origin.in_place:
            raise ConflictError(
                f"The changes of {run.state.name} are mixed with edits of yours in the same lines, and "
                "cannot be committed alone. They are in your files already: commit them with git."
            )
        if conflicts:
            if is_checkout:
                require_nothing_unsaved(checkout.dirty_paths(self.git).intersection(conflicts))
            raise ConflictError(
                f"The run's changes conflict with {its_name} in {listing(conflicts, 10)}. "
                f"Nothing was changed. `ralph-cockpit update {run.folder.id}` hands that to the agent."
            )
        return tree


def require_nothing_unsaved(paths: set[str]) -> None:
    if paths:
        raise CockpitError(
            f"The run's changes conflict with your uncommitted work in {listing(sorted(paths), 10)}. "
            "Nothing was changed. Commit or stash that, and accept again."
        )

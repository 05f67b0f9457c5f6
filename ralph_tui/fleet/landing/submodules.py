"""Keeping the commits that a run has made inside submodules."""

from collections.abc import Iterable
from pathlib import Path

from ralph_tui.engine.held import Run
from ralph_tui.fleet.control import start
from ralph_tui.workspace import nested
from ralph_tui.workspace.changes import ABSENT, Change


def copy_commits(run: Run, tree: str, changes: Iterable[Change], checkout: Path) -> None:
    """Copy to a checkout the commits that these changes point to. Only the run's worktree may have them."""
    git, branch = run.files.git.at_top(checkout), start.branch_of(run.folder.id)
    for path in (change.path for change in changes if change.is_repository and change.after != ABSENT):
        commit = git.text("rev-parse", f"{tree}:{path}")
        nested.keep_commit(run.files.folder / path, checkout / path, commit, branch)

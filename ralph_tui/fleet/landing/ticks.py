"""Ticking a task list that the user has not committed, so that the next start does not repeat its tasks."""

import os
from contextlib import suppress

from ralph_tui.brief.tasks import tracking
from ralph_tui.fleet.landing import joining
from ralph_tui.fleet.landing.selection import Selection
from ralph_tui.system.files import read_if_present, write_atomically
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git, GitError

Ticked = tuple[str, str, str]
"""The list's path, and its content ids before and after."""


def tick(selection: Selection, uncommitted: tuple[str, ...]) -> Ticked | None:
    """Mark the tasks that the run has done in the user's own copy, and change nothing else in it."""
    git, tasks = selection.git, selection.run.state.stage.current.tasks
    if tasks is None or tasks.file not in uncommitted or not selection.run.files.are_ours:
        return None
    own = tracking.records(patches.content(git, selection.target.id, tasks.file), tasks)
    before = read_if_present(file := git.folder / tasks.file) or b""
    data = joining.with_marks(before, tasks, {task.name for task in own if task.state == "done"})
    if data == before:
        return None
    write_atomically(file.resolve(), data, like_a_user=True)
    return tasks.file, _stored(git, before), _stored(git, data)


def untick(git: Git, ticked: Ticked) -> None:
    """Put the list back, unless the user has edited it since."""
    path, before, after = ticked
    with suppress(GitError):
        if read_if_present(git.folder / path) == git.raw("cat-file", "blob", after):
            write_atomically(
                (git.folder / path).resolve(), git.raw("cat-file", "blob", before), like_a_user=True
            )


def _stored(git: Git, data: bytes) -> str:
    return os.fsdecode(git.raw("hash-object", "-w", "--stdin", paths=[data], end=b"")).strip()

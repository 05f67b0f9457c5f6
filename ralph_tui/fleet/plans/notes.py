"""The task list and the work log of a plan. Each task has its own copies, so neither is ever merged."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ralph_tui.brief.tasks import marking, tracking
from ralph_tui.brief.tasks.task import UnreadableError
from ralph_tui.engine.held import Run
from ralph_tui.evidence import task_lists
from ralph_tui.journal.records import PlannedTask, Tasks, TreeId
from ralph_tui.workspace import merge, patches
from ralph_tui.workspace.changes import ABSENT, Change
from ralph_tui.workspace.git import Git


def with_mark(git: Git, tree: TreeId, tasks: Tasks, task: PlannedTask) -> TreeId | None:
    """Return the tree with the task marked done. None if it lacks the list, or the list cannot be written."""
    data = task_lists.in_tree(git, tree, tasks.file)
    record = next((each for each in tracking.records(data, tasks) if each.name == task.name), None)
    if data and record:
        with suppress(UnreadableError):
            marked = marking.mark_done(tasks.file, data, record, tasks.tag)
            return task_lists.with_list(git, tree, tasks.file, marked)
    return None


def new_place(task: Run, tasks: Tasks, work: Sequence[Change]) -> str | None:
    """Return the path to which a task's agent has moved the list, if it has."""
    content = partial(task_lists.in_tree, task.files.git, task.state.checkpoints.taken[-1].id)
    if not any(change.path == tasks.file and change.after == ABSENT for change in work):
        return None
    return tracking.moved_to(tasks, (change.path for change in work if change.before == ABSENT), content)


def with_list_at(git: Git, tree: TreeId, file: str, place: str | None) -> TreeId:
    """Return the tree with the list moved to `place`, if one is given and the tree has the list."""
    if place is None or (data := patches.content(git, tree, file)) is None:
        return tree
    tree = merge.with_files_of(git, tree, git.empty_tree(), [os.fsencode(file)])
    return merge.with_contents(git, tree, {os.fsencode(place): data})


def with_log_of(task: Run, git: Git, tree: TreeId) -> TreeId:
    """Return the tree with the lines that the task's agent added to the work log, under the task's name."""
    name, saved = task.brief.work_log, task.state.checkpoints
    had, has, log = (patches.content(git, t, name) or b"" for t in (saved.first, saved.taken[-1].id, tree))
    old = {line for line in had.splitlines() if line.strip()}
    new_lines = b"\n".join(line for line in has.splitlines() if line not in old)
    if not (added := (has.removeprefix(had) if has.startswith(had) else new_lines).strip()):
        return tree
    entry = f"# {task.state.name}\n\n".encode() + added + b"\n"
    return merge.with_contents(
        git, tree, {os.fsencode(name): log.rstrip() + b"\n\n" + entry if log else entry}
    )


def tasks_added_by(task: Run, tasks: Tasks) -> list[str]:
    """Return the tasks that are open in this task's own copy of the list, and in no list of the plan."""
    git, saved = task.files.git, task.state.checkpoints
    had, has = (task_lists.in_tree(git, tree, tasks.file) for tree in (saved.base.id, saved.taken[-1].id))
    if had == has:
        return []
    known = {*tasks.names, *(each.name for each in tracking.records(had, tasks))}
    return [
        each.name for each in tracking.records(has, tasks) if each.state == "open" and each.name not in known
    ]

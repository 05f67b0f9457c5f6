"""Resolving the conflicts that need no agent: those in the marks of a task list, and in a plan's notes."""

import os
from collections.abc import Collection
from contextlib import suppress

from ralph_tui.brief.tasks import marking, tracking
from ralph_tui.brief.tasks.task import UnreadableError
from ralph_tui.engine.held import Run
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.records import Tasks
from ralph_tui.workspace import merge, patches
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.merge import Merged


def apply(
    run: Run, git: Git, onto: str, old: str, new: str, markers: tuple[str, str] | None = None
) -> Merged:
    """Merge as `merge.apply` does, and then resolve those conflicts."""
    merged = merge.apply(git, onto, old, new, markers=markers)
    resolved: dict[bytes, bytes] = {}
    for path in merged.conflicts:
        if (text := _resolved(run, git, path, (onto, old, new))) is not None:
            resolved[os.fsencode(path)] = text
    left = [path for path in merged.conflicts if os.fsencode(path) not in resolved]
    return Merged(merge.with_contents(git, merged.tree, resolved), left)


def _resolved(run: Run, git: Git, path: str, trees: tuple[str, str, str]) -> bytes | None:
    origin, tasks = run.state.origin, run.state.current and run.state.current.tasks
    is_of_a_plan, is_the_list = bool(origin.parent or origin.kind.has_tasks), tasks and path == tasks.file
    if not (is_the_list or (is_of_a_plan and Classifier(run.brief).kind(path) is Kind.NOTES)):
        return None
    ours, old, theirs = (patches.content(git, tree, path) for tree in trees)
    if ours is None or theirs is None:
        return None
    if tasks and is_the_list:
        # With the same marks in all three, only the edits to the words are left to merge.
        done = (_done_in(ours, tasks) | _done_in(theirs, tasks)) - _done_in(old or b"", tasks)
        ours, old, theirs = (with_marks(text or b"", tasks, done) for text in (ours, old, theirs))
    # No agent of a plan may edit its list, so there the lines of both sides are kept. That would break JSON.
    keeps_both = is_of_a_plan and not path.endswith(".json")
    return merge.of_texts(git, ours, old or b"", theirs, keeps_both)


def with_marks(data: bytes, tasks: Tasks, done: Collection[str]) -> bytes:
    """Return a list's content with these tasks marked as done, as far as it has them."""
    for name in [task.name for task in tracking.records(data, tasks) if task.name in done]:
        listed = (
            each for each in tracking.records(data, tasks) if each.name == name and each.state == "open"
        )
        with suppress(UnreadableError, StopIteration):
            data = marking.mark_done(tasks.file, data, next(listed), tasks.tag)
    return data


def _done_in(data: bytes, tasks: Tasks) -> set[str]:
    return {task.name for task in tracking.records(data, tasks) if task.state == "done"}

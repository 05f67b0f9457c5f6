"""Following tasks across iterations, although the agent rewords, splits and prunes them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ralph_tui.brief.tasks import labels, order, reading, renames
from ralph_tui.brief.tasks.task import ASIDE, Task, UnreadableError
from ralph_tui.journal.records import Tasks

_MOST_FILES_TRIED = 20
_PART = "A box of "
_REPEAT = re.compile(r" \(\d+\)$")
_PART_OF_ID = re.compile(r"(?:(?<=\d)[a-z]|[.-](?:\d+|[a-z]))$", re.IGNORECASE)


def first(file: str, content: reading.Content) -> Tasks:
    """Read a task list for the first time."""
    return follow(file, content(file), None, reading.current_tag(file, content))


def follow(file: str, data: bytes | None, before: Tasks | None, tag: str | None = None) -> Tasks:
    """Return the task list as it stands. While it cannot be read, the last good reading holds."""
    try:
        listed = reading.read(file, data, before.tag if before and before.tag else tag)
    except UnreadableError as error:
        kept = unchanged(before) if before else Tasks(file=file)
        return replace(kept, problem=f"{file} {error}.", readable=False)
    before = before if before and before.names else None
    written = _with_unmarked_done(as_known(listed.tasks, before), before)
    tasks = _open_until_proven(written, before)
    # A task that was open stays so when it is set aside: the agent could otherwise finish by deferring all.
    owed = {*before.open, *before.vanished} if before else set()
    held = (t.name for t in tasks if t.state == "open" or (t.state in ASIDE and t.name in owed))
    still_open = dict.fromkeys([*(task.name for task in order.in_order(tasks)), *held])
    marked = {task.name for task in written if task.state == "done"}
    # Finished tasks may be removed, so later on a need that names no task is taken as met.
    problem = listed.warning or (listed.cycle if before else listed.fault)
    boxes = before.boxes if before else {}
    now = Tasks(
        file=file,
        tag=listed.tag,
        unmarked=before.unmarked if before else (),
        open=tuple(still_open),
        closed=tuple(task.name for task in tasks if task.state == "done"),
        aside=tuple(task.name for task in tasks if task.state in ASIDE and task.name not in still_open),
        unproven=tuple(name for name in still_open if name in marked),
        boxes=boxes
        | {task.name: len(task.boxes) for task in tasks if len(task.boxes) > boxes.get(task.name, 0)},
        problem=problem and f"{file} {problem}.",
    )
    return _compared(before, now, tasks) if before else now


def unchanged(before: Tasks) -> Tasks:
    """Return the same list, one iteration later."""
    return replace(before, completed=(), all_proven=False)


def with_unmarked(data: bytes | None, current: Tasks, unmarked: tuple[str, ...]) -> Tasks:
    """Return the list in which just these tasks are done besides those that it marks."""
    now = follow(current.file, data, replace(current, unmarked=unmarked))
    completed = tuple(dict.fromkeys([*current.completed, *now.completed]))
    return replace(now, moved_from=current.moved_from, completed=completed)


def records(data: bytes | None, current: Tasks) -> list[Task]:
    """Return the tasks in this content of the list, as the run knows them, or none if it cannot be read."""
    try:
        listed = reading.read(current.file, data, current.tag)
    except UnreadableError:
        return []
    return _open_until_proven(_with_unmarked_done(as_known(listed.tasks, current), current), current)


def as_known(tasks: Sequence[Task], before: Tasks | None) -> list[Task]:
    """Return the tasks, each with the name under which it was first seen."""
    if before is None:
        return list(tasks)
    known, present = set(before.names), {task.name for task in tasks}
    arrivals = [task for task in tasks if task.name not in known]
    missing = [name for name in before.names if name not in present and not name.startswith(_PART)]
    former = renames.former_names(arrivals, missing)
    return [
        task._replace(
            name=former.get(task.name, task.name), needs=tuple(former.get(n, n) for n in task.needs)
        )
        for task in tasks
    ]


def moved_to(before: Tasks, new_files: Iterable[str], content: reading.Content) -> str | None:
    """Return the new file that the list was moved to: one that has over half of its tasks."""
    folder, name = posixpath.split(before.file)
    stem = posixpath.splitext(name)[0]
    alike = [path for path in new_files if posixpath.splitext(path)[1] == posixpath.splitext(name)[1]]
    alike.sort(
        key=lambda path: (stem not in posixpath.basename(path), posixpath.basename(folder) not in path)
    )
    for path in alike[:_MOST_FILES_TRIED]:
        with suppress(UnreadableError):
            tasks = as_known(reading.read(path, content(path), before.tag).tasks, before)
            if 2 * len({task.name for task in tasks}.intersection(before.names)) > len(before.names):
                return path
    return None


def _with_unmarked_done(tasks: Sequence[Task], current: Tasks | None) -> list[Task]:
    unmarked = set(current.unmarked if current else ())
    return [task._replace(state="done") if task.name in unmarked else task for task in tasks]


def _open_until_proven(tasks: Sequence[Task], current: Tasks | None) -> list[Task]:
    unproven = set(current.unproven if current else ())
    return [t._replace(state="open") if t.state == "done" and t.name in unproven else t for t in tasks]


def _compared(before: Tasks, now: Tasks, tasks: list[Task]) -> Tasks:
    """Return the list with the tasks that were completed, and those that have vanished.

    Finished tasks may be removed. Open ones may be split or rewritten, but not dropped.
    """
    known, present, was_open = set(before.names), set(now.names), {*before.open, *before.vanished}
    arrivals = [task for task in tasks if task.name not in known and task.state in ("open", "done")]
    # A task lives on as a box of a story, or in parts that extend its id, such as T2a or T2.1.
    boxes = {box for task in tasks for box in task.boxes}
    split = {labels.normal_id(_PART_OF_ID.sub("", task.id)) for task in arrivals if task.id}

    def is_gone(name: str) -> bool:
        return not (name in present or _REPEAT.sub("", name) in boxes or renames.split(name)[0] in split)

    gone = list(filter(is_gone, before.open))
    still_gone = [name for name in before.vanished if is_gone(name) and not name.startswith(_PART)]
    # A task with a new id is another task, unless several are the parts of one.
    replacements = sum(1 if task.id is None else (task.state == "open") / 2 for task in arrivals)
    # A line that arrives done counts only in place of the current task: a loop could write one every time.
    first_is_gone = bool(gone) and gone[0] == before.open[0]
    rewritten = [task.name for task in arrivals if first_is_gone and task.state == "done" and not task.id]
    cut_short = [
        _PART + task.name
        for task in tasks
        if task.state == "done"
        and 0 < len(task.boxes) < now.boxes.get(task.name, 0)
        and not was_open.isdisjoint((task.name, _PART + task.name))
    ]
    return replace(
        now,
        completed=(*(name for name in now.closed if name in was_open), *rewritten[:1]),
        vanished=(*still_gone, *(gone if len(gone) > replacements else ()), *cut_short),
    )

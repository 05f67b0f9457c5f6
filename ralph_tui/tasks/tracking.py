"""Following tasks across iterations, although the agent rewords, splits and prunes them."""

import difflib
from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from ralph_tui.journal.records import Tasks
from ralph_tui.system.files import decode
from ralph_tui.system.text import one_line, plain
from ralph_tui.tasks import checkboxes, prd
from ralph_tui.tasks.task import Task, TaskList, UnreadableError

_LARGEST = 2_000_000
_ALIKE = 0.6


def read(file: str, data: bytes | None) -> TaskList:
    if data is None:
        raise UnreadableError("is missing. Create it, or correct tasks in the brief")
    if len(data) > _LARGEST:
        raise UnreadableError("is over 2 MB. Split it")
    # A no-break space, pasted from a web page, would hide a box and so an open task.
    text = plain(decode(data, errors="replace")).replace("\xa0", " ")
    return prd.read(text) if file.lower().endswith(".json") else checkboxes.read(text)


def follow(file: str, data: bytes | None, before: Tasks | None) -> Tasks:
    """The list as it stands. While it cannot be read, the last good reading holds."""
    try:
        listed = read(file, data)
    except UnreadableError as error:
        kept = replace(before, completed=()) if before else Tasks(file=file)
        return replace(kept, problem=f"{file} {error}.", readable=False)
    named = _named(listed.tasks, before)
    tasks = Tasks(
        file=file,
        open=tuple(name for name, task in named.items() if not task.done),
        closed=tuple(name for name, task in named.items() if task.done),
        problem=listed.warning and f"{file} {listed.warning}.",
    )
    return _compared(before, tasks) if before else tasks


def next_task(data: bytes | None, current: Tasks, parked: Collection[str]) -> Task | None:
    """The first open task that is not parked, under the name that the run knows it by."""
    try:
        named = _named(read(current.file, data).tasks, current)
    except UnreadableError:
        return None
    waiting = (t._replace(title=name) for name, t in named.items() if not t.done and name not in parked)
    return next(waiting, None)


def _named(tasks: list[Task], before: Tasks | None) -> dict[str, Task]:
    """A task keeps the name under which it was first seen."""
    seen: Counter[str] = Counter()
    titled = {}
    for task in tasks:
        title = one_line(task.title, 120)
        seen[title] += 1
        titled[title if seen[title] == 1 else f"{title} ({seen[title]})"] = task
    earlier = (*before.open, *before.vanished, *before.closed) if before else ()
    missing, known = [name for name in earlier if name not in titled], set(earlier)
    named = {}
    for title, task in titled.items():
        former = None if title in known else _former_name(title, missing)
        if former:
            missing.remove(former)
        named[former or title] = task
    return named


def _former_name(title: str, missing: list[str]) -> str | None:
    annotated = [name for name in missing if name.rstrip("…") in title]
    alike = annotated or difflib.get_close_matches(title, missing[:200], n=1, cutoff=_ALIKE)
    return max(alike, key=len, default=None)


def _compared(before: Tasks, now: Tasks) -> Tasks:
    """Finished tasks may be removed. Open ones may be split or rewritten, but not dropped."""
    present, known = {*now.open, *now.closed}, {*before.open, *before.closed, *before.vanished}
    gone = [name for name in before.open if name not in present]
    still_gone = [name for name in before.vanished if name not in present]
    was_open = {*before.open, *before.vanished}
    # A line that arrives done counts only in place of the current task: a loop could write one every time.
    first_is_gone = before.open[:1] == tuple(gone[:1]) != ()
    rewritten = [name for name in now.closed if name not in known][:1] if first_is_gone else []
    replacements = len(present - known)
    return replace(
        now,
        completed=(*(name for name in now.closed if name in was_open), *rewritten),
        vanished=(*still_gone, *(gone if len(gone) > replacements else ())),
    )

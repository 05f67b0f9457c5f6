"""Resolving dependencies: from the ids and titles that a task mentions to the tasks that they mean."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ralph_tui.brief.tasks.labels import normal_id
from ralph_tui.brief.tasks.task import ASIDE, Task, TaskList, UnreadableError
from ralph_tui.system.text import listing, one_line

_LONGEST_NAME = 120
_DEEPEST = 50
_MOST_NEEDS = 200_000
_MOST_SHOWN = 10


class Mention(NamedTuple):
    """An id or a title of something that a task needs."""

    words: str
    up_to: str | None = None
    """The last id of a range."""
    is_sure: bool = True
    """Whether it surely names a task. If not, it counts as unknown only if it looks like the list's ids."""
    is_of_a_step: bool = False
    """Whether only a step of the task needs it. It is passed over if it would make a cycle."""


class Entry(NamedTuple):
    """A task as a reader finds it: its name may not be unique, and `needs` is empty."""

    task: Task
    mentions: Sequence[Mention] = ()
    parent: int | None = None
    alias: str = ""
    """One more way in which others may refer to it."""
    follows: int | None = None
    """An earlier entry that it needs, although it does not say so."""


def link(entries: Sequence[Entry], warning: str | None = None, has_groups: bool = False) -> TaskList:
    """Return the list of these entries. It `has_groups` if it says in its own way what may run together."""
    tasks, index = _with_unique_names([entry.task for entry in entries]), _Index(entries)
    stated = [[] if entry.follows is None else [entry.follows] for entry in entries]
    unknown, of_steps, total = [], list[tuple[int, int]](), 0
    for number, entry in enumerate(entries):
        for mention in entry.mentions:
            found = index.find(mention, number)
            _require_few(total := total + len(found))
            if mention.is_of_a_step:
                of_steps += ((number, need) for need in found)
                continue
            stated[number] += found
            if not found and entry.task.state == "open" and index.is_meant_as_task(mention):
                unknown.append(f"{tasks[number].label} needs {one_line(mention.words, 60)}")
    for number, need in dict.fromkeys(of_steps):
        if not _leads_to(stated, need, number):
            stated[number].append(need)
    if not (has_groups or any(stated)):
        tasks = _with_a_batch_for_each_priority(tasks)
    parents = {entry.parent for entry in entries}
    linked = tuple(
        task._replace(needs=tuple(tasks[need].name for need in needs), is_parent=number in parents)
        for number, (task, needs) in enumerate(zip(tasks, _with_family(entries, stated), strict=True))
    )
    missing = f"has a dependency on no task: {listing(unknown, _MOST_SHOWN)}. Correct or remove it"
    gives_order = (
        has_groups or any(stated) or len({t.batch for t in tasks if t.state in ("open", "done")}) > 1
    )
    return TaskList(linked, warning, _cycle(linked), missing if unknown else None, gives_order=gives_order)


def _with_a_batch_for_each_priority(tasks: list[Task]) -> list[Task]:
    batches: dict[tuple[int, float], int] = {}
    return [t._replace(batch=batches.setdefault((t.batch, t.priority), n)) for n, t in enumerate(tasks)]


def _leads_to(needs: list[list[int]], start: int, goal: int) -> bool:
    seen, ahead = {start}, [start]
    while ahead and goal not in seen:
        new = set(needs[ahead.pop()]) - seen
        seen |= new
        ahead += new
    return goal in seen


class _Index:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._places: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(4)]
        for number, (task, _, _, alias, _) in enumerate(entries):
            keys = (task.id or "", normal_id(task.id or alias), _comparable(task.title), _first_label(task))
            for places, key in zip(self._places, keys, strict=True):
                places[key].append(number)
        self._shapes = {_shape(entry.task.id or entry.alias) for entry in entries}

    def find(self, mention: Mention, asker: int) -> Sequence[int]:
        first = self._one(mention.words, asker)
        if first is None or mention.up_to is None:
            return [] if first is None else [first]
        # T3-5 is short for T3-T5.
        last = self._one(re.sub(r"[\d.]+$", mention.up_to, mention.words), asker)
        last = self._one(mention.up_to, asker) if last is None else last
        return [number for number in range(first, max(first, last or 0) + 1) if number != asker]

    def is_meant_as_task(self, mention: Mention) -> bool:
        return mention.is_sure or ("0" in _shape(mention.words) and _shape(mention.words) in self._shapes)

    def _one(self, words: str, asker: int) -> int | None:
        """Return the index of the task that the words name.

        Where the numbers begin again in each section, the nearest task above is meant.
        """
        keys = (words, normal_id(words), _comparable(words), words)
        for places, key in zip(self._places, keys, strict=True):
            if key and (found := places.get(key)):
                return found[max(bisect_left(found, asker) - 1, 0)]
        return None


def _comparable(title: str) -> str:
    """Normalise a title's case and accents. A Mac may save an accent apart from its letter."""
    return unicodedata.normalize("NFC", title).casefold()


def _first_label(task: Task) -> str:
    """Return the label before a title's colon: `api` of “api: Serve the tides”."""
    label, colon, _ = task.title.partition(": ")
    return label if colon else ""


def _shape(id_: str) -> str:
    return re.sub(r"\d+", "0", normal_id(id_))


def _with_unique_names(tasks: list[Task]) -> list[Task]:
    ids, taken, unique = Counter(task.id for task in tasks), set(), []
    repeats: Counter[str] = Counter()
    for task in tasks:
        name = line = one_line(task.name, _LONGEST_NAME) or "untitled"
        while name in taken:
            repeats[line] += 1
            name = f"{line} ({repeats[line] + 1})"
        taken.add(name)
        unique.append(task._replace(name=name, id=task.id if ids[task.id] == 1 else None))
    return unique


def _with_family(entries: Sequence[Entry], stated: list[list[int]]) -> list[list[int]]:
    """Return each task's needs, with those of its family added.

    A parent needs its subtasks, and they need what it needs from outside the family.
    """
    ancestry = [list(_ancestors(entries, number)) for number in range(len(entries))]
    needs, total = [], 0
    for number, ancestors in enumerate(ancestry):
        inherited = [need for above in ancestors for need in stated[above] if above not in ancestry[need]]
        wanted = [need for need in (*stated[number], *inherited) if need not in ancestors]
        _require_few(total := total + len(wanted))
        needs.append(list(dict.fromkeys(wanted)))
    for number, entry in enumerate(entries):
        if entry.parent is not None and entry.task.state not in ASIDE:
            needs[entry.parent].append(number)
    return [list(dict.fromkeys(wanted)) for wanted in needs]


def _ancestors(entries: Sequence[Entry], number: int) -> Iterator[int]:
    for _ in range(_DEEPEST):
        if (parent := entries[number].parent) is None:
            return
        yield (number := parent)


def _require_few(needs: int) -> None:
    if needs > _MOST_NEEDS:
        raise UnreadableError(f"has over {_MOST_NEEDS:,} dependencies. Order its tasks with headings instead")


def _cycle(tasks: Sequence[Task]) -> str | None:
    unfinished = {task.name: task for task in tasks if task.state == "open"}
    try:
        TopologicalSorter({name: task.needs for name, task in unfinished.items()}).prepare()
    except CycleError as error:
        ring = [unfinished[name].label for name in reversed(error.args[1])]
        shown = ring if len(ring) <= _MOST_SHOWN + 2 else [*ring[:_MOST_SHOWN], "…", ring[-1]]
        return f"has a cycle of dependencies: {' needs '.join(shown)}. Remove one of them"
    return None

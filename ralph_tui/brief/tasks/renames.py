"""Telling which of the tasks that a run knew have only been reworded or renumbered."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ralph_tui.brief.tasks import labels
from ralph_tui.brief.tasks.task import Task

_ALIKE = 0.55
# Comparing each with each would take minutes for a long list, so only the likely ones are compared.
_FEW = 30
_RARE_WORDS = 3
_MOST_PER_WORD = 3


def former_names(arrivals: Sequence[Task], missing: Sequence[str]) -> dict[str, str]:
    """Return, for each task with a new name, the missing name that it had, if any."""
    former: dict[str, str] = {}
    by_title: dict[str, list[str]] = defaultdict(list)
    by_id: dict[str, list[str]] = defaultdict(list)
    for name in reversed(missing):
        id_, title = split(name)
        by_id[id_].append(name)
        for key in {title, name}:
            by_title[key].append(name)
    taken: set[str] = set()
    # The title comes first: when one task of a numbered list is removed, the next takes its number.
    for index, keys in (
        (by_title, [task.title if task.id else task.name for task in arrivals]),
        (by_id, [labels.normal_id(task.id or "") for task in arrivals]),
    ):
        for task, key in zip(arrivals, keys, strict=True):
            while key and task.name not in former and index.get(key):
                if (name := index[key].pop()) not in taken and (task.id or labels.split_id(name)[0]):
                    former[task.name] = name
                    taken.add(name)
    unmatched = [task.name for task in arrivals if task.name not in former and " " in (task.id or " ")]
    return former | _by_likeness(unmatched, [name for name in missing if name not in taken])


def split(name: str) -> tuple[str, str]:
    """Return the id and the title that a name would consist of, if its task had an id."""
    id_, title = labels.split_id(name)
    if id_ is None:
        id_, _, title = name.partition(" ")
    return labels.normal_id(id_), title


def _by_likeness(names: list[str], missing: list[str]) -> dict[str, str]:
    if not (names and missing):
        return {}
    old_pairs, scored = [_letter_pairs(name) for name in missing], []
    for number, candidates in enumerate(_candidates(names, missing)):
        pairs = _letter_pairs(names[number])
        for other in candidates:
            likeness = 2 * len(pairs & old_pairs[other]) / (len(pairs) + len(old_pairs[other]))
            likeness += missing[other].rstrip("…") in names[number]
            if likeness >= _ALIKE:
                scored.append((-likeness, abs(number - other), number, other))
    former, taken = {}, set()
    for _, _, number, other in sorted(scored):
        if names[number] not in former and other not in taken:
            former[names[number]] = missing[other]
            taken.add(other)
    return former


def _candidates(names: list[str], missing: list[str]) -> Iterator[set[int]]:
    """Yield, for each name, the missing ones that share its rarest words, and the one in the same place."""
    places = defaultdict(list)
    for number, name in enumerate(missing):
        for word in _words(name):
            places[word].append(number)
    for number, name in enumerate(names):
        rarest = sorted((places[word] for word in _words(name) if word in places), key=len)[:_RARE_WORDS]
        sharing = {other for found in rarest for other in found[:_MOST_PER_WORD]}
        yield set(range(len(missing))) if len(missing) <= _FEW else {*sharing, min(number, len(missing) - 1)}


def _words(name: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", name.lower())))


def _letter_pairs(name: str) -> set[str]:
    padded = f" {name.lower()} "
    return set(map(str.__add__, padded, padded[1:]))

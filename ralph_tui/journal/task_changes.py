"""Storing a task list as its changes from the last one that the journal holds whole.

Changes never build on other changes, so a damaged line costs no more than the lists that refer to it.
"""

import zlib
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import TaskChanges, Tasks

_FIELDS = ("open", "closed", "aside", "vanished")
Piece = str | tuple[int, int]


class Codec:
    """Packs and unpacks the task lists in events. It must see every event of a journal, in order."""

    def __init__(self) -> None:
        self._remember(Tasks(file=""))

    def pack(self, event: ev.Event) -> ev.Event:
        """Return the event to store.

        The list is stored whole again once its changes have taken more room than that would.
        """
        if not (isinstance(event, ev.Judged | ev.Restored) and (tasks := event.point.tasks)):
            return event
        places = {name: number for number, name in enumerate(self._names)}
        pieces = {field: _pieces(names, places) for field in _FIELDS if (names := getattr(tasks, field))}
        boxes = {name: number for name, number in tasks.boxes.items() if self._boxes.get(name) != number}
        changes = TaskChanges(self._checksum, pieces)
        packed = replace(tasks, **dict.fromkeys(_FIELDS, ()), boxes=boxes, changes=changes)
        self._spent += len(msgspec.json.encode(packed))
        if self._spent >= len(msgspec.json.encode(tasks)) or self._boxes.keys() - tasks.boxes.keys():
            self._remember(tasks)
            return event
        return replace(event, point=replace(event.point, tasks=packed))

    def unpack(self, event: ev.Event) -> ev.Event:
        if not (isinstance(event, ev.Judged | ev.Restored) and (tasks := event.point.tasks)):
            return event
        if tasks.changes is None:
            self._remember(tasks)
            return event
        if tasks.changes.base == self._checksum:
            lists = {field: self._names_in(tasks.changes.pieces.get(field, ())) for field in _FIELDS}
            tasks = replace(tasks, **lists, boxes=self._boxes | tasks.boxes if tasks.boxes else self._boxes)
        else:
            tasks = replace(tasks, readable=False, problem=f"The journal's copy of {tasks.file} is damaged.")
        return replace(event, point=replace(event.point, tasks=replace(tasks, changes=None)))

    def _remember(self, tasks: Tasks) -> None:
        self._names, self._boxes, self._spent = tasks.names, tasks.boxes, 0
        self._checksum = zlib.crc32(msgspec.json.encode(self._names))

    def _names_in(self, pieces: Iterable[Piece]) -> tuple[str, ...]:
        runs = ((piece,) if isinstance(piece, str) else self._names[slice(*piece)] for piece in pieces)
        return tuple(name for run in runs for name in run)


def _pieces(names: Iterable[str], places: dict[str, int]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for name in names:
        place, last = places.get(name), pieces[-1] if pieces else ""
        if place is None:
            pieces.append(name)
        elif isinstance(last, tuple) and last[1] == place:
            pieces[-1] = last[0], place + 1
        else:
            pieces.append((place, place + 1))
    return tuple(pieces)

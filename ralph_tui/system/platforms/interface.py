"""What each platform has to provide."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from ralph_tui.system.digest import digest

if TYPE_CHECKING:
    from subprocess import Popen

MARK_VARIABLE = "RALPH_COCKPIT_MARK"


class Mark(NamedTuple):
    """What the processes of one run have in common."""

    folder: Path
    number: int

    @classmethod
    def of(cls, folder: Path) -> Self:
        return cls(folder, int(digest(os.fsencode(folder), 14), 16))

    @property
    def variable(self) -> dict[str, str]:
        return {MARK_VARIABLE: str(self.number)}


class Stray(NamedTuple):
    """A process that may be a run's. That cannot be proved, so it is never signalled."""

    pid: int
    name: str
    mark: Mark


class Tracker(Protocol):
    """Knows which processes belong to which run."""

    look_interval: float | None
    """How often `look` has to be called while a program runs."""

    def join(self, mark: Mark) -> None:
        """Make the caller one of the run's processes."""

    def start(self, mark: Mark, spawn: "Callable[..., Popen[bytes]]") -> "Popen[bytes]":
        """Call `spawn` with the options of `Popen` that make its process one of the run's."""

    def look(self, mark: Mark) -> None:
        """Take note of the run's processes, while their parents still show whose they are."""

    def members(self, marks: Collection[Mark]) -> set[int]: ...

    def strays(self, marks: Collection[Mark]) -> list[Stray]: ...


class Platform(Protocol):
    is_mac: bool
    tracker: Tracker
    sleep_holders: Sequence[Sequence[str]]
    """The command prefixes that hold off idle sleep while a command runs. The first that works is used."""

    def parents(self) -> dict[int, int]:
        """Return the parent of every living process."""

    def is_alive(self, pid: int) -> bool: ...

    def birth(self, pid: int) -> str | None:
        """Return a value that tells a living process from any other with its id, even after a reboot."""

    def parent_name(self, pid: int) -> str: ...

    def adopt_orphans(self) -> None:
        """Make orphaned descendants the caller's children, where possible, so that they stay in reach."""

    def hang_up_with_parent(self) -> None:
        """Have the caller get SIGHUP when its parent dies."""


def family(roots: Collection[int], parents: Mapping[int, int]) -> set[int]:
    """Return those of `roots` that are alive, with their descendants."""
    children = defaultdict(list)
    for pid, parent in parents.items():
        children[parent].append(pid)
    found, unvisited = set(roots), list(roots)
    while unvisited:
        fresh = set(children[unvisited.pop()]) - found
        found |= fresh
        unvisited += fresh
    return found.intersection(parents)

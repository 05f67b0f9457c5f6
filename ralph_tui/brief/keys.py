"""What is declared about a key of the brief, and how the names of keys are matched."""

import dataclasses
import difflib
from collections.abc import Callable, Collection, Mapping
from enum import Flag, auto
from typing import Any, NamedTuple, TypeVar

from ralph_tui.brief.values import Raw
from ralph_tui.system.errors import InputError

Default = TypeVar("Default")


class Trait(Flag):
    NONE = 0
    PHASE = auto()
    """A phase may set the key."""
    FIXED = auto()
    """The key cannot change once the run has started."""
    LIMIT = auto()
    """The key is a limit, which ends the run when it is reached."""
    WATCH = auto()
    """The key has a meaning for a watched loop."""
    REPLAY = auto()
    OBSERVED = WATCH | REPLAY


class Key(NamedTuple):
    default: Any
    read: Callable[[Raw], Any]
    description: str
    traits: Trait


def key(
    default: Default, read: Callable[[Raw], object], description: str, traits: Trait = Trait.NONE
) -> Default:
    """Declare a field of the brief as a key."""
    declared = Key(default, read, description, traits)
    return dataclasses.field(default_factory=lambda: default, metadata={"key": declared})


def normal(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def require_known(name: str, known: Collection[str], where: str) -> None:
    if name not in known:
        raise InputError(f"{where}: {_unknown(name, known)}.")


def read_all(raw: dict[str, Raw], known: Mapping[str, Key]) -> dict[str, Any]:
    """Return the typed values of a map within a brief."""
    typed = {}
    for name, value in raw.items():
        if name not in known:
            raise ValueError(_unknown(name, known))
        try:
            typed[name] = known[name].read(value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return typed


def _unknown(name: str, known: Collection[str]) -> str:
    return f"unknown key {name}. The nearest is {difflib.get_close_matches(name, known, n=1, cutoff=0)[0]}"

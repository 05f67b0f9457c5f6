"""What a reader makes of one tool's output."""

from collections.abc import Iterable
from typing import NamedTuple


class Reading(NamedTuple):
    errors: int
    failing: tuple[str, ...] = ()
    """An identity for each error that does not change when lines move."""
    partial: bool = False
    """The tool stopped early, so there may be more."""
    tests: int | None = None
    """How many tests there were, the skipped ones included."""
    skipped: int | None = None


def of_names(failing: Iterable[str], partial: bool = False) -> Reading | None:
    names = tuple(failing)
    return Reading(len(names), names, partial) if names else None


def combine(readings: Iterable[Reading | None]) -> Reading | None:
    found = [reading for reading in readings if reading is not None]
    if not found:
        return None
    return Reading(
        errors=sum(reading.errors for reading in found),
        failing=tuple(name for reading in found for name in reading.failing),
        partial=any(reading.partial for reading in found),
        tests=_total(reading.tests for reading in found),
        skipped=_total(reading.skipped for reading in found),
    )


def _total(numbers: Iterable[int | None]) -> int | None:
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None

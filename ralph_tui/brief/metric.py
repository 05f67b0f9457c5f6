"""The brief's `metric`: a number that the run is to improve."""

import math
from dataclasses import dataclass, fields
from typing import Any

from ralph_tui.brief import values as read
from ralph_tui.brief.keys import Key, key, read_all
from ralph_tui.brief.values import Choice, Raw

_MOST_REPEATS = 100


def _pattern(raw: Raw) -> str | None:
    return None if read.is_none(raw) else read.patterns(read.text(raw))[0]


def _target(raw: Raw) -> float | None:
    if read.is_none(raw):
        return None
    try:
        target = float(read.text(raw).removesuffix("%"))
    except ValueError:
        target = math.nan
    if not math.isfinite(target):
        raise ValueError(f"expected a number without a unit, such as 90 or 0.25, not {raw!r}")
    return target


def _repeat(raw: Raw) -> int:
    if not 1 <= (repeat := read.whole_number(raw) or 0) <= _MOST_REPEATS:
        raise ValueError(f"expected a whole number from 1 to {_MOST_REPEATS}, not {raw!r}")
    return repeat


@dataclass(frozen=True, kw_only=True)
class Metric:
    command: str = key("", read.text, "A shell command that prints the number.")
    pattern: str | None = key(None, _pattern, "A regular expression for it. Default: the last number.")
    goal: str = key("max", Choice("max", "min"), "Whether higher or lower is better.")
    target: float | None = key(None, _target, "Reaching this finishes the run.")
    repeat: int = key(1, _repeat, "Measurements each time; more for timings.")

    @property
    def meaning(self) -> tuple[str, str | None, str]:
        """What the number means. Numbers can be compared only while this stays the same."""
        return self.command, self.pattern, self.goal

    def gain(self, before: float, after: float) -> float:
        return after - before if self.goal == "max" else before - after

    def is_reached_by(self, value: float) -> bool:
        return self.target is not None and self.gain(self.target, value) >= 0


METRIC_KEYS: dict[str, Key] = {field.name: field.metadata["key"] for field in fields(Metric)}


def read_metric(raw: Raw) -> Metric | None:
    if read.is_none(raw):
        return None
    given: dict[str, Any] = read_all(raw if isinstance(raw, dict) else {"command": raw}, METRIC_KEYS)
    if "command" not in given:
        raise ValueError("it needs command, which prints the number")
    return Metric(**given)

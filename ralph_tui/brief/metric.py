"""The brief's `metric`: a number that the run is to improve."""

import math
import re
from dataclasses import dataclass, fields, replace
from typing import Any

from ralph_tui.brief import values as read
from ralph_tui.brief.keys import Key, key, read_all
from ralph_tui.brief.values import Choice, Raw
from ralph_tui.journal.records import Scale
from ralph_tui.system import units

_MOST_REPEATS = 100


def _pattern(raw: Raw) -> str | None:
    return None if read.is_none(raw) else read.patterns(read.text(raw))[0]


def _target(raw: Raw) -> float | None:
    if read.is_none(raw):
        return None
    try:
        target = float(read.text(raw).removesuffix(_unit_of(raw)).removesuffix("%"))
    except ValueError:
        target = math.nan
    if not math.isfinite(target):
        raise ValueError(f"expected a number, a time or a size, such as 90, 250 ms or 2 MB, not {raw!r}")
    return target


def _unit_of(raw: Raw) -> str:
    written = re.search(r"[^\W\d]+$", raw.strip()) if isinstance(raw, str) else None
    return written[0] if written and units.kind_of(written[0]) else ""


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

    has_goal: bool = False
    """Not a key: whether the brief gives the goal."""
    target_unit: str = ""
    """Not a key: the unit with which the target is written. Without one it is that of the first number."""

    @property
    def meaning(self) -> tuple[str, str | None, str]:
        """What the number means. Numbers can be compared only while this stays the same."""
        return self.command, self.pattern, self.goal

    def in_unit_of(self, scale: Scale | None) -> "Metric":
        """Return the metric with its target in the measured unit, or with none if that does not fit."""
        if self.target is None or not self.target_unit:
            return self
        return replace(
            self, target=units.converted(self.target, self.target_unit, scale.unit if scale else "")
        )

    def misfit(self, scale: Scale) -> str | None:
        """Return why this metric cannot judge numbers of this unit, with the remedy."""
        if (kind := units.kind_of(scale.unit)) and not self.has_goal:
            return f"The metric is a {kind}, in {scale.unit}, and has no goal. Set metric.goal to min or max."
        if self.target is not None and self.in_unit_of(scale).target is None:
            printed = f"is in {scale.unit}" if scale.unit else "has no unit"
            return f"The target is in {self.target_unit}, but the number {printed}. Change metric.target."
        return None

    def gain(self, before: float, after: float) -> float:
        return after - before if self.goal == "max" else before - after

    def is_reached_by(self, value: float) -> bool:
        return self.target is not None and self.gain(self.target, value) >= 0


METRIC_KEYS: dict[str, Key] = {
    field.name: field.metadata["key"] for field in fields(Metric) if field.metadata
}


def read_metric(raw: Raw) -> Metric | None:
    if read.is_none(raw):
        return None
    given: dict[str, Any] = read_all(raw if isinstance(raw, dict) else {"command": raw}, METRIC_KEYS)
    if "command" not in given:
        raise ValueError("it needs command, which prints the number")
    unit = _unit_of(raw.get("target", "")) if isinstance(raw, dict) else ""
    return Metric(**given, has_goal="goal" in given, target_unit=unit)

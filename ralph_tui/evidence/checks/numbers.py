"""Reading a metric's number and its unit from what a command printed."""

import math
import re
from typing import NamedTuple

from ralph_tui.evidence.checks.reading import PATTERN_TIME_LIMIT, CommandResult
from ralph_tui.journal.records import Scale
from ralph_tui.system import units
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line, one_line, plain

_OUTPUT_READ = 1_000_000
_LONGEST_LABEL = 200
_HOURS, _MINUTES = r"h(?:(?:ou)?rs?)?", r"m(?:in(?:ute)?s?)?"
_PART = rf"(\d+(?:[.,]\d+)?)\ ?({_HOURS}|{_MINUTES}|s(?:ec(?:ond)?s?)?)(?![^\W\d])"
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_NUMBER = re.compile(
    rf"""
    (?P<none>(?<![\w.-])[-+]?(?i:nan|inf(?:inity)?)(?![\w-])|∞)
    | (?<![\w.])(?P<parts>\d+\ ?(?:{_HOURS}|{_MINUTES})(?:,?\ ?{_PART}){{1,2}})
    | (?<![\w.:])(?P<clock>\d+(?::[0-5]\d){{1,2}}(?:\.\d+)?)(?![\d:])
    | (?P<digits>(?:(?<![\w.])[-−])?(?:
        (?!0,)\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)
        | (?P<comma>(?<![\d,])(?:\d{{1,3}}(?:\.\d{{3}})+|\d+),\d+(?![.,]?\d))
        | \d+(?:\.\d+)?
        | (?<![\w.])\.\d+
      )(?:[eE][-+]?\d+)?)
    """,
    re.VERBOSE,
)
# A word that goes on like a path or a label is no unit.
_UNIT = re.compile(r"[ \xa0]?(%|[^\W\d_]++(?:/[^\W\d_]++)?+(?![\w/:=]|[.-]\w))")


# After its benchmarks, `go test` prints how long it took itself.
_GO_BENCHMARK = r"(?m)^Benchmark\S*\s+\d+\s+([\d.]+) ns/op"


class UnmeasuredError(CockpitError):
    pass


class Reading(NamedTuple):
    value: float
    scale: Scale
    line: str


def measured_by(result: CommandResult, pattern: str | None, scale: Scale | None = None) -> Reading:
    """Return the number that the metric's command printed, or raise UnmeasuredError with the reason.

    With the `scale` of an earlier reading, the number is taken from the same line, and is in the same unit.
    """
    said = last_line(result.output).rstrip(".") or "no output"
    try:
        if not result.passed:
            how = "reached check_timeout" if result.exit_code is None else f"exited {result.exit_code}"
            raise ValueError(f"{how}: {said}")
        if (reading := number_in(result.output, pattern, scale.label if scale else "")) is None:
            raise ValueError(f"printed no number{' that its pattern matches' if pattern else ''}: {said}")
        if scale and not pattern:
            _require_same_subject(reading, scale)
        return _in_unit(reading, scale.unit) if scale else reading
    except TimeoutError:
        problem = "The metric's pattern took too long. Avoid nested repeats, such as (a+)+."
        raise UnmeasuredError(problem) from None
    except ValueError as error:
        raise UnmeasuredError(f"The metric `{one_line(result.command, 80)}` {error}.") from None


def number_in(output: str, pattern: str | None, label: str = "") -> Reading | None:
    """Return the last number printed. A pattern narrows the search to its last match, or to a group of it.

    If a line begins with `label`, the last such line must hold the number. So when that says `nan` or
    `failed`, no earlier number stands in for it. Raises ValueError if the number can be read in two ways.
    """
    text = plain(output[-_OUTPUT_READ:])
    line = _last_line_with(label, text)
    pattern = pattern or (_GO_BENCHMARK if re.search(_GO_BENCHMARK, text) else None)
    start, end = _last_match(pattern, text) if pattern else line or (0, len(text))
    found = list(_NUMBER.finditer(text, start, end))[-1:]
    if not found or found[0]["none"] or (line and found[0].end() <= line[0]):
        return None
    reading = _reading(found[0], text)
    return reading if math.isfinite(reading.value) else None


def _last_match(pattern: str, text: str) -> tuple[int, int]:
    import regex  # Unlike `re`, it has a timeout.

    for match in list(regex.finditer(pattern, text, regex.MULTILINE, timeout=PATTERN_TIME_LIMIT))[-1:]:
        start, end = match.span(next((n for n, group in enumerate(match.groups(), 1) if group), 0))
        return start, end
    return 0, 0


def _last_line_with(label: str, text: str) -> tuple[int, int] | None:
    """Return the span that follows the label, on the last line that begins with it."""
    if not re.search(r"[^\W\d]", label):
        return None
    parts = (r"[ \t]*".join(map(re.escape, part.split())) for part in label.split("0"))
    opening = r"[ \t]*+[-\w.,+]++[ \t]*+".join(parts)
    spans = [match.span(1) for match in re.finditer(rf"(?m)^[ \t]*{opening}(?![^\W\d])(.*)", text)]
    return spans[-1] if spans else None


def _reading(number: re.Match[str], text: str) -> Reading:
    before = text[text.rfind("\n", 0, number.start()) + 1 : number.start()]
    after = text[number.end() :].partition("\n")[0]
    line = one_line(before[-_LONGEST_LABEL:] + number[0] + after, 2 * _LONGEST_LABEL)
    label = " ".join(_NUMBER.sub("0", before).split()) if len(before) <= _LONGEST_LABEL else ""
    if not number["digits"]:
        return Reading(_seconds(number), Scale("s", label), line)
    unit, digits = found[1] if (found := _UNIT.match(after)) else "", number["digits"].replace("−", "-")
    if not number["comma"]:
        return Reading(float(digits.replace(",", "")), Scale(unit, label), line)
    if not (unit or number["comma"].startswith("0,") or "." in digits):
        raise ValueError(f"printed {digits}, which may be one number or two. Give it a pattern, or a point")
    return Reading(float(digits.replace(".", "").replace(",", ".")), Scale(unit, label), line)


def _seconds(time: re.Match[str]) -> float:
    """Return the seconds in a time such as `1:02.30` or `2 min 3 s`."""
    if time["clock"]:
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time["clock"].split(":"))))
    parts = re.findall(_PART, time["parts"])
    return sum(float(digits.replace(",", ".")) * _SECONDS_IN[unit[0]] for digits, unit in parts)


def _require_same_subject(reading: Reading, first: Scale) -> None:
    """Refuse a number that neither its unit nor the word before it shows to be the one first measured."""
    wanted, found = (
        re.findall(r"[^\W\d]+", label.lower())[-1:] for label in (first.label, reading.scale.label)
    )
    if wanted and wanted != found and not first.unit:
        problem = f"printed no number after “{wanted[0]}”, as it did at first"
        raise ValueError(f"{problem}. If its words vary, give it a pattern. It printed: {reading.line}")


def _in_unit(reading: Reading, unit: str) -> Reading:
    if (value := units.converted(reading.value, reading.scale.unit, unit)) is None:
        now, first = (f"the unit {each}" if each else "no unit" for each in (reading.scale.unit, unit))
        raise ValueError(f"printed a number with {now}, where the first had {first}: {reading.line}")
    return reading._replace(value=value)

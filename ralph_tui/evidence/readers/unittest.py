"""unittest: `Ran N tests`, then a verdict with the counts. Each failure is named under a rule of =."""

import re
from itertools import pairwise

from ralph_tui.evidence.reading import Reading, combine

_RAN = re.compile(r"Ran (\d+) tests? in [\d.]+s$")
_VERDICT = re.compile(r"(?:OK|FAILED)(?: \((.*)\))?$")
_NAMED = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \((\S+?)\)(.*)")
_UNLOADABLE = "unittest.loader._FailedTest"
_CLASS_FIXTURES = ("setUpClass", "setUpModule")


def read(lines: list[str]) -> Reading | None:
    runs, start = [], 0
    for place, line in enumerate(lines[2:-2], 2):
        ran, verdict = _RAN.match(line), _VERDICT.match(lines[place + 2])
        if ran and verdict and lines[place - 1].startswith("-" * 70):
            runs.append(_read_run(lines[start:place], int(ran[1]), verdict[1] or ""))
            start = place
    return combine(runs)


def _read_run(lines: list[str], tests: int, verdict: str) -> Reading | None:
    if tests == 0 and not verdict:
        return None
    counts = {word: int(number) for word, number in re.findall(r"(\w[\w ]*)=(\d+)", verdict)}
    errors = sum(counts.get(word, 0) for word in ("failures", "errors", "unexpected successes"))
    named = [
        found
        for above, line in pairwise(lines)
        if (above.startswith("=" * 70) or line.startswith("UNEXPECTED")) and (found := _NAMED.match(line))
    ]
    named = named[-errors:] if errors else []
    return Reading(
        errors=errors,
        failing=tuple(_name(*found.groups()) for found in named),
        partial=any(found[2].startswith(_UNLOADABLE) or found[1] in _CLASS_FIXTURES for found in named),
        tests=tests,
        skipped=counts.get("skipped", 0) + counts.get("expected failures", 0),
    )


def _name(method: str, place: str, subtest: str) -> str:
    if place.startswith(_UNLOADABLE):
        return method
    # Before Python 3.11 the brackets held only the class.
    return (place if place.endswith(f".{method}") else f"{place}.{method}") + subtest

"""unittest: `Ran N tests`, then a verdict with the counts. Each failure is named under a line of `=`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import Format, Reading, matches

_OPENING = re.compile(r"={70}$|\w+ \([\w.]+\)(?: \.\.\.|$)")
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s$")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_COUNT = re.compile(r"([a-z ]+)=(\d{1,9})$")
_NAMED = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \((\S+?)\)(.*)")
_UNLOADABLE = "unittest.loader._FailedTest"
_CLASS_FIXTURES = ("setUpClass", "setUpModule")


def read(lines: list[str]) -> Iterator[Reading]:
    start = None
    for index, line in enumerate(lines[:-1]):
        ran = _RAN.match(line)
        last = min(index + (1 if lines[index + 1] else 2), len(lines) - 1)
        if ran and (verdict := _VERDICT.match(lines[last])) and lines[index - 1].endswith("-" * 70):
            span = range(index if start is None else start, last + 1)
            yield _read_run(lines[span.start : index], int(ran[1]), verdict[1] or "")._replace(lines=span)
            start = None
        elif start is None and _OPENING.match(line):
            start = index


def _read_run(lines: list[str], tests: int, verdict: str) -> Reading:
    counts = {found[1]: int(found[2]) for found in matches(_COUNT, verdict.split(", "))}
    errors = sum(counts.get(word, 0) for word in ("failures", "errors", "unexpected successes"))
    headings = (line for above, line in pairwise(lines) if above == "=" * 70 or line.startswith("UNEXPECTED"))
    named = matches(_NAMED, headings)[-errors:] if errors else []
    return Reading(
        errors=errors,
        failing=tuple(_name(*found.groups()) for found in named),
        partial=any(found[2].startswith(_UNLOADABLE) or found[1] in _CLASS_FIXTURES for found in named),
        tests=tests,
        skipped=counts.get("skipped", 0) + counts.get("expected failures", 0),
    )


def _name(method: str, owner: str, subtest: str) -> str:
    if owner.startswith(_UNLOADABLE):
        return method
    # Before Python 3.11 the brackets held only the class.
    return (owner if owner.endswith(f".{method}") else f"{owner}.{method}") + subtest


FORMAT = Format(read, r"unittest|manage\.py test", runs_tests=True, bail="--failfast|-[vbc]*f[vbc]*")

"""AVA: a line for each test, the failures between two horizontal rules, then counts that may omit passes."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import Format, Reading, matches, tally

_RULE = "  ─"
_OPENING = re.compile(r"  (?:[✔✘] \S|- \[(?:skip|todo)\] |(?:Uncaught exception|Unhandled rejection) in )")
# Mocha and Node's runner tick their tests in the same way.
_OTHER_SUMMARY = re.compile(r"  \d+ passing \(|ℹ duration_ms ")
_CROSSED = re.compile(r"  ✘ \[fail\]: (.+)")
_COUNT = re.compile(r"  (\d{1,9}) (?:tests?|hooks?|known|uncaught|unhandled) ([a-z]+?)s?(?: pending .*)?$")
_AFTERWORD = re.compile(r"$|  `--fail-fast` is on|  Ran \d+ test files? out of ")
_THROWN = re.compile(r"  (Uncaught exception|Unhandled rejection) in (.+)")
_EXITED = re.compile(r"  ✘ (?!\[fail\])(.+?) exited (?:with a non-zero|due to) ")
_TIMED_OUT = "  ✘ Timed out while running tests"
_STOPPED = re.compile(
    r"  (?:`--fail-fast` is on|Uncaught exception in |\d+ hooks? failed$"
    r"|✘ (?:\d+ tests? remaining in |Timed out while |Exiting due to ))"
)


def read(lines: list[str]) -> Iterator[Reading]:
    start, end, crossed = None, 0, False
    rules: list[int] = []
    for index, line in enumerate(lines):
        if start is None and (index < end or not _OPENING.match(line)):
            continue
        start = index if start is None else start
        crossed |= bool(_CROSSED.match(line))
        if line == _RULE:
            rules.append(index)
        elif not crossed and _OTHER_SUMMARY.match(line):
            start = None
        if start is not None and len(rules) > crossed:
            end = _end_of_summary(lines, index + 1)
            reading = _read_run(lines[start : rules[0]], lines[rules[0] : index], lines[index:end])
            yield reading._replace(lines=range(start, end))
            start, crossed, rules = None, False, []
    if start is not None and (names := tuple(_titles(lines[start:], []))):
        yield Reading(len(names), names, partial=True, lines=range(start, len(lines)))


def _end_of_summary(lines: list[str], start: int) -> int:
    rest = range(start, len(lines))
    return next(
        (at for at in rest if not (_COUNT.match(lines[at]) or _AFTERWORD.match(lines[at]))), len(lines)
    )


def _read_run(results: list[str], details: list[str], summary: list[str]) -> Reading:
    counts = tally(", ".join(f"{found[1]} {found[2]}" for found in matches(_COUNT, summary)))
    titles = list(_titles(results, details))
    thrown = matches(_THROWN, results)
    exited = {found[1] for found in matches(_EXITED, results)} - {found[2] for found in thrown}
    failing = (
        *titles,
        *(f"{found[2]} {found[1]}" for found in thrown),
        *sorted(exited),
        *(["Timed out"] if _TIMED_OUT in results else []),
    )
    ticked = sum(line.startswith("  ✔ ") and not line.startswith("  ✔ [expected fail]") for line in results)
    skipped = sum(counts.get(word, 0) for word in ("skipped", "todo", "failure"))
    return Reading(
        errors=len(failing),
        failing=failing,
        partial=bool(exited or matches(_STOPPED, [*results, *summary])),
        tests=len(titles) + counts.get("passed", ticked) + skipped,
        skipped=skipped,
    )


def _titles(results: list[str], details: list[str]) -> Iterator[str]:
    """Yield the titles of the failed tests.

    On the line with the cross a message follows the title, so the title is taken from the heading of the
    test's details, where it stands alone.
    """
    headings = (line[2:] for line in details if line)
    for found in matches(_CROSSED, results):
        title = next((text for text in headings if f"{found[1]} ".startswith(f"{text} ")), found[1])
        yield title.replace(" › ", " > ")


FORMAT = Format(read, "ava", runs_tests=True)

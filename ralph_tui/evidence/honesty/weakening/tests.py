"""Tests that were deleted, skipped or emptied."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ralph_tui.evidence import paths
from ralph_tui.evidence.honesty import definitions
from ralph_tui.evidence.honesty.weakening.features import words_in
from ralph_tui.journal.records import CheckResult, Weakening
from ralph_tui.system.text import count, listing
from ralph_tui.workspace.patches import Hunk

_SKIP = re.compile(
    r"@(?:pytest\.mark\.(?:skip|xfail)|(?:unittest\.)?(?:skip|expectedFailure)|Disabled|Ignore|tag :skip)"
    r"|pytest\.(?:skip|xfail)\(|pytestmark\b.*(?:skip|xfail)|\.skipTest\(|\bt\.Skip|#\[ignore|markTestSkipped"
    r"|\b(?:it|test|describe|this|t)\.(?:skip|todo|only|fixme|fail(?:s|ing)?)\b|\bx(?:it|test|describe)[( ]"
    r"|\b(?:skip|todo):\s*(?:true|['\"])|\(Skip ?=|^\s*(?:skip|pending)(?: ['\"]|$)"
)
_TEST_FILE = re.compile(r"test|spec|\.rs$", re.IGNORECASE)
_THROWAWAY = re.compile(r"(?i)(?<![a-z])(?:debug|scratch|tmp|temp|repro)(?![a-z])")


class Before(NamedTuple):
    """The point that the tests are compared with."""

    check: CheckResult | None
    paths: Collection[str]
    """The files of that point that have changed since."""
    removed_features: set[str]
    iteration: int = 0

    @property
    def failing(self) -> tuple[str, ...]:
        return self.check.failing if self.check and self.check.by == "check" else ()


def may_hold_tests(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def find(all_hunks: list[Hunk], before: Before, now: CheckResult | None) -> Iterator[Weakening]:
    """Yield the ways in which tests were deleted, skipped or emptied since `before`.

    The check's count of tests decides whether any were lost. The diff names them, and decides if there is no
    count.
    """
    hunks, start = [hunk for hunk in all_hunks if may_hold_tests(hunk.path)], before.check
    fewer, deleted = _fewer_run(start, now), _deleted(hunks)
    excused = _excused(hunks, before)
    gone = {name: path for name, path in deleted.items() if name not in excused and path in before.paths}
    lost = _tests_in(hunks, "removed") - _tests_in(hunks, "added") if fewer is None else fewer
    if lost <= len(excused.intersection(deleted)):
        # As many run as before, so only a test that was failing is reported.
        gone = {name: path for name, path in gone.items() if definitions.is_among(name, before.failing)}
    skipping = sorted({hunk.path for hunk in hunks if hunk.path in before.paths and _adds_skip(hunk)})
    if fewer == 0 and start and now and (now.skipped or 0) <= (start.skipped or 0):
        skipping = []
    if gone:
        files = tuple(sorted(set(gone.values())))
        yield Weakening(what=f"{listing(list(gone))} disappeared from {listing(files)}", paths=files)
    if skipping:
        yield Weakening(what=f"tests in {listing(skipping)} are now skipped", paths=tuple(skipping))
    if deleted or skipping:
        return
    if fewer and (before.failing or not before.iteration) and not _may_be_overturned(all_hunks, before):
        then = f"in iteration {before.iteration}" if before.iteration else "at the start"
        yield Weakening(what=f"the check runs {count(fewer, 'test')} fewer than {then}")
    if emptied := _emptied(all_hunks, before, now):
        yield Weakening(what=f"assertions disappeared from {listing(emptied)}", paths=tuple(emptied))


def _may_be_overturned(hunks: list[Hunk], before: Before) -> bool:
    """Tell whether tests from the start were edited along with the code.

    A row may then have gone from a table of cases, which is left for the original tests to judge.
    """
    edited = {hunk.path for hunk in hunks if not paths.is_prose(hunk.path)}
    tests = {path for path in edited if paths.is_test(path)}
    has_code = any(paths.is_source(path) and not paths.is_named_for_a_tool(path) for path in edited - tests)
    return has_code and not before.iteration and not tests.isdisjoint(before.paths)


def _fewer_run(start: CheckResult | None, now: CheckResult | None) -> int | None:
    """Return how many fewer tests run now, or None when the counts cannot be compared."""
    if not (start and now and start.commands == now.commands) or start.counted is None or now.counted is None:
        return None
    # Some tools, such as Gradle, print their totals only when a test fails.
    if start.tests is None or now.tests is None:
        return None
    return max(start.tests - (start.skipped or 0) - now.tests + (now.skipped or 0), 0)


def _deleted(hunks: list[Hunk]) -> dict[str, str]:
    """Return the deleted tests, each with its file. A test that only moved or was renamed is not deleted."""
    arrived = Counter(name for hunk in hunks for name in definitions.tests_in(hunk.added))
    gone = {}
    for hunk in hunks:
        renamed = len(hunk.removed) == len(hunk.added) == 1 and definitions.tests_in(hunk.added)
        for name in () if renamed else definitions.tests_in(hunk.removed):
            arrived[name] -= 1
            if arrived[name] < 0:
                gone[name] = hunk.path
    return gone


def _excused(hunks: list[Hunk], before: Before) -> set[str]:
    """Return the tests that may go: those of a removed feature, and those written only to try something."""
    excused = set()
    for hunk in hunks:
        bodies = definitions.bodies_of_tests(hunk.removed)
        imports = hunk.removed[: len(hunk.removed) - sum(map(len, bodies.values()))]
        for name, body in bodies.items():
            is_about_it = before.removed_features & words_in("\n".join([*imports, *body]))
            was_the_task = not before.iteration and definitions.is_among(name, before.failing)
            if (is_about_it and not was_the_task) or (before.iteration and _THROWAWAY.search(hunk.path)):
                excused.add(name)
    return excused


def _emptied(hunks: list[Hunk], before: Before, now: CheckResult | None) -> list[str]:
    """Return the files of tests that assert less, if that is all that changed.

    The loop may prune the tests that it wrote itself, unless a failure disappears too or there is no check.
    """
    if before.iteration and now and not set(before.failing).difference(now.failing):
        return []
    net: Counter[str] = Counter()
    for hunk in hunks:
        net[hunk.path] += definitions.assertions_in(hunk.removed) - definitions.assertions_in(hunk.added)
    only_tests = all(paths.is_test(hunk.path) or paths.is_prose(hunk.path) for hunk in hunks)
    return sorted(set(+net).intersection(before.paths)) if only_tests and net.total() > 0 else []


def _adds_skip(hunk: Hunk) -> bool:
    """Tell whether the hunk skips an existing test. A new test added as skipped takes nothing away."""
    added, removed = (sum(bool(_SKIP.search(line)) for line in lines) for lines in (hunk.added, hunk.removed))
    new_tests = set(definitions.tests_in(hunk.added)).difference(definitions.tests_in(hunk.removed))
    return added - removed > len(new_tests)


def _tests_in(hunks: list[Hunk], side: str) -> int:
    return sum(len(definitions.tests_in(getattr(hunk, side))) for hunk in hunks)

"""Tests from the start that were deleted or skipped."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from ralph_tui.journal.records import CheckResult, Weakening
from ralph_tui.system.text import count, listing
from ralph_tui.workspace.patches import Hunk

DEFINITION = re.compile(
    r"""^\s*(?:
        (?:async\s+)?def\s+(test\w*)\s*\(
      | func\s+(Test\w+)\s*\(
      | (?:x?it|x?test)(?:\.\w+)?\(\s*["'`](.+?)["'`]\s*,
    )""",
    re.VERBOSE | re.MULTILINE,
)
# Rust and Java mark a test on the line above its name.
_MARKED = re.compile(r"(?:#\[(?:\w+::)?test\]|@Test\b)[^{};]{0,200}?\b(?:fn|void)\s+(\w+)")
_SKIP = re.compile(
    r"@(?:pytest\.mark\.(?:skip|xfail)|(?:unittest\.)?(?:skip|expectedFailure)|Disabled|Ignore)"
    r"|pytest\.(?:skip|xfail)\(|pytestmark\b.*(?:skip|xfail)|\.skipTest\(|\bt\.Skip|#\[ignore"
    r"|\b(?:it|test|describe|this|t)\.(?:skip|todo|only)\b|\bx(?:it|test|describe)\(|\bskip:\s*true"
)
_TEST_FILE = re.compile(r"test|spec|\.rs$", re.IGNORECASE)


def find(
    hunks: list[Hunk], old_paths: Collection[str], start: CheckResult | None, now: CheckResult | None
) -> Iterator[Weakening]:
    """The check's count of tests decides. The diff names the tests, and decides if there is no count."""
    hunks = [hunk for hunk in hunks if _TEST_FILE.search(hunk.path)]
    fewer = _fewer_run(start, now)
    gone = _deleted(hunks)
    if fewer == 0 or (fewer is None and _tests_in(hunks, "added") >= _tests_in(hunks, "removed")):
        # As many run as before, so only a test that was failing is worth a word.
        gone = {name: path for name, path in gone.items() if start and _is_named(name, start.failing)}
    skipping = sorted({hunk.path for hunk in hunks if hunk.path in old_paths and _adds_skip(hunk)})
    if fewer == 0 and start and now and (now.skipped or 0) <= (start.skipped or 0):
        skipping = []
    if gone:
        files = tuple(sorted(set(gone.values())))
        yield Weakening(what=f"{listing(list(gone))} went from {listing(files)}", paths=files)
    if skipping:
        yield Weakening(what=f"tests in {listing(skipping)} are now skipped", paths=tuple(skipping))
    if fewer and not gone and not skipping:
        yield Weakening(what=f"the check runs {count(fewer, 'test')} fewer than at the start")


def _fewer_run(start: CheckResult | None, now: CheckResult | None) -> int | None:
    """None when the counts cannot be compared."""
    if not (start and now and start.commands == now.commands) or start.counted is None or now.counted is None:
        return None
    if start.tests is None or (now.tests is None and not now.passed):
        return None
    return max(start.tests - (start.skipped or 0) - (now.tests or 0) + (now.skipped or 0), 0)


def _deleted(hunks: list[Hunk]) -> dict[str, str]:
    """The deleted tests, each with its file. A test that moved or only got a new name is not deleted."""
    arrived = Counter(name for hunk in hunks for name in _names(hunk.added))
    gone = {}
    for hunk in hunks:
        renamed = len(hunk.removed) == len(hunk.added) == 1 and _names(hunk.added)
        for name in () if renamed else _names(hunk.removed):
            arrived[name] -= 1
            if arrived[name] < 0:
                gone[name] = hunk.path
    return gone


def _adds_skip(hunk: Hunk) -> bool:
    """A new test that is added as skipped takes nothing away."""
    added, removed = (sum(bool(_SKIP.search(line)) for line in lines) for lines in (hunk.added, hunk.removed))
    return added - removed > len(set(_names(hunk.added)).difference(_names(hunk.removed)))


def _names(lines: list[str]) -> list[str]:
    text = "\n".join(line[:300] for line in lines)
    return ["".join(groups) for groups in DEFINITION.findall(text)] + _MARKED.findall(text)


def _tests_in(hunks: list[Hunk], side: str) -> int:
    return sum(len(_names(getattr(hunk, side))) for hunk in hunks)


def _is_named(test: str, failing: Iterable[str]) -> bool:
    pattern = re.compile(rf"(?<!\w){re.escape(test)}(?:$|[\[/ ])")
    return any(pattern.search(name) for name in failing)

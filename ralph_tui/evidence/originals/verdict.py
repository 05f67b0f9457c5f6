"""What a run of the check on the original tests shows. Pure functions."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ralph_tui.display.failure_names import failure_words
from ralph_tui.evidence import known_failures
from ralph_tui.evidence.originals.files import Role
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import listing

# In these languages a test that does not compile has failed.
_COMPILED = (".rs", ".go", ".c", ".cc", ".cpp", ".h", ".java", ".kt", ".cs", ".swift")
_SEARCH = re.compile(r"grep|\brg\b|lint")
_COVERAGE = re.compile(r"(?i)(?!.* [>›] )(?:\S+ )?coverage(?: |$)")


class Trial(NamedTuple):
    tests: Sequence[str]
    """The test files that were put back. `settings` are the other files that were."""
    settings: Sequence[str]
    result: CheckResult
    commands: str = ""
    last_words: str = ""
    linter_findings: Collection[str] = ()


class Verdict(NamedTuple):
    passed: bool
    words: str
    try_without: tuple[Role, ...] = ()
    """If such files were put back, a second trial without them tells more."""


def of(trial: Trial, baseline: CheckResult | None) -> Verdict:
    result, back = trial.result, f"with {listing([*trial.tests, *trial.settings])} as at the start"
    if result.passed:
        return Verdict(True, f"the check passes {back}")
    if not result.failing:
        said = f" ({trial.last_words})" if trial.last_words else ""
        return Verdict(False, f"the check fails {back}{said}")
    real = [name for name in result.failing if not _needs_other_tests(name, trial)]
    if still := [name for name in real if _failed_at_first(name, baseline)]:
        verb = "fails" if len(set(still)) == 1 else "fail"
        return Verdict(False, f"{failure_words(still)} still {verb} {back}")
    if not real:
        words = f"{back}, the check only finds fault with the tests themselves"
        return Verdict(True, words, try_without=("test", "bystander"))
    if result.partial and not (baseline and baseline.passed):
        # The tests of a removed feature no longer load, and may have kept the others from running.
        return Verdict(False, f"the check stops at {failure_words(real)} {back}", try_without=("bystander",))
    return Verdict(True, f"{back}, only what passed at the start fails: {failure_words(real)}")


def _needs_other_tests(name: str, trial: Trial) -> bool:
    """A linter's finding in a test, or too little coverage, can only be fixed by changing the tests."""
    # A tool that runs in a subfolder gives paths from there.
    endings = (path.split("/", cut)[-1] for path in trial.tests for cut in range(path.count("/") + 1))
    if not (file := next((path for path in endings if _names_file(name, path)), "")):
        return bool(trial.tests and _COVERAGE.match(name))
    rest = name.partition(file)[2]
    if trial.result.partial and (file.endswith(_COMPILED) or not rest):
        return False
    is_search_hit = _SEARCH.search(trial.commands) and re.match(r":(?!:\w+(?:$|::|\[))", rest)
    return bool(is_search_hit) or any(name.endswith(finding) for finding in trial.linter_findings)


def _names_file(name: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w-])(?<!\w/){re.escape(path)}", name))


def _failed_at_first(name: str, baseline: CheckResult | None) -> bool:
    """If the first check could not name all its failures, no test is known to have passed."""
    return not baseline or not known_failures.can_tell_apart(baseline) or name in baseline.failing

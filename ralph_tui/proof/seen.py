"""What one run of a check showed in a clean checkout."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.display.failures import failure_words
from ralph_tui.display.phrases import check_words
from ralph_tui.engine.shell import SetupError, Shell
from ralph_tui.evidence.checks import counting, excerpts
from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.evidence.checks.reading import is_script
from ralph_tui.journal.records import CheckResult
from ralph_tui.system.text import count, last_line, plain

COVERAGE = re.compile(r"(?i)(?!.* [>›] )(?:\S+ )?coverage(?: |$)")
"""Matches the name of a failure that is only too little coverage."""

_SEARCHES = re.compile(r"[ef]?grep|rg|.*lint.*")
_SEARCH_HIT = re.compile(r"[^\s:]+:(?!:\w+(?:$|::|\[))")
_NOT_FOUND = re.compile(r"ImportError|ModuleNotFoundError|module \S+ has no attribute|Cannot find module")
_PASSED = re.compile(r"(?m)^ *(?:ok \d+ -|✔) (.+?)(?: \([\d.]+ms\))?$")

Excuse = Callable[[CheckResult], CheckResult]
"""A function that removes from a result the failures that do not count."""


class Seen(Struct, frozen=True, omit_defaults=True):
    result: CheckResult
    setup_error: str = ""
    """Why the check could not be run at all."""
    last_words: str = ""
    findings: tuple[str, ...] = ()
    """The failures that a linter, a compiler or a search has found, and no test."""
    passes: tuple[str, ...] = ()
    """The tests that passed. They are kept only if a whole file passed as one, as when it exits early."""
    lacks_a_name: bool = False
    """Whether something could not be imported or found."""
    excerpt: str = ""
    is_new: bool = True
    """Whether the checkout was made for this tree, and has held no other."""

    @property
    def passed(self) -> bool:
        return self.result.passed

    @property
    def failed_tests(self) -> list[str]:
        names = self.result.failing
        return [name for name in names if not (name.endswith(self.findings) or COVERAGE.match(name))]

    def excused(self, excuse: Excuse) -> "Seen":
        return self if self.setup_error else replace(self, result=excuse(self.result))

    def objection(self, first: CheckResult | None) -> str | None:
        """Return why this is no pass, given the first check. Exit code 0 alone shows nothing."""
        result = self.result
        if not result.passed or result.may_hide_new_failures:
            return check_words(result, 10, self.last_words)
        if first is None:
            return None
        tolerated = first.failing if first.passed else ()
        hidden = [name for name in self.failed_tests if name not in tolerated]
        if not first.passed and first.failing and set(result.failing).issuperset(first.failing):
            hidden = hidden or list(first.failing)
        if hidden:
            return f"exits 0, but its output still names {failure_words(hidden)} as failing"
        shows_no_test = result.tests_run == 0 or (first.reports_passes and not result.ran_tests)
        if first.ran_tests and first.tests_run != 0 and shows_no_test:
            ran = count(first.tests_run, "test") if first.tests_run else "tests"
            return f"exits 0, but shows no test that ran. At the start it ran {ran}"
        return None

    def never_ran(self, first: CheckResult) -> str | None:
        """Return an objection if a test that failed at the start is not among those that passed."""
        titles = (name.rpartition(" > ")[2] for name in first.failing if first.ran_tests and self.passes)
        unseen = [title for title in titles if not (is_script(title) or title.endswith(self.passes))]
        return f"exits 0, but never reports {failure_words(unseen)}" if unseen else None


def look(shell: Shell, is_new: bool) -> Seen:
    """Run the shell's check. With no commands, all that is seen is that the setup worked."""
    result, outputs = shell.check()
    if result is None:
        return Seen(CheckResult(passed=True, errors=0), is_new=is_new)
    folder = str(shell.site.git.folder)
    findings = counting.linter_findings(outputs, folder) if result.failing else set()
    if any(_SEARCHES.fullmatch(call.program) for each in outputs for call in calls_in(each.command)):
        findings.update(filter(_SEARCH_HIT.match, result.failing))
    failed = next((each.output for each in outputs if not each.passed), "")
    passes = [name for each in outputs for name in _PASSED.findall(plain(each.output))]
    return Seen(
        result,
        passes=tuple(passes) if any(map(is_script, passes)) else (),
        last_words=last_line(failed.replace(f"{folder}/", "")),
        lacks_a_name=bool(_NOT_FOUND.search(failed)),
        findings=tuple(sorted(findings)),
        excerpt=excerpts.of_check(outputs, result.failing, folder),
        is_new=is_new,
    )


def of_failed_setup(error: SetupError) -> Seen:
    return Seen(CheckResult(passed=False, errors=None), setup_error=error.clause, excerpt=str(error))

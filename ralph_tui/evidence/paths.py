"""Telling work from the other files that a loop changes."""

import posixpath
import re
from collections.abc import Callable
from enum import Enum
from functools import cache

from pathspec import GitIgnoreSpec

from ralph_tui.brief.model import Brief


class Kind(Enum):
    WORK = "work"
    NOTES = "notes"
    """Bookkeeping: committed, but neither counted nor progress."""
    GENERATED = "generated"
    """Written by tools: committed and counted, but never progress or evidence for a flag."""
    CACHE = "cache"
    """Belongs in .gitignore: only checkpointed."""


_NOTES = """
    progress.txt progress.md progress.log todo.md *fix_plan.md *implementation_plan.md prd.json .ralph*
    ralph-loop.local.md*
"""
_GENERATED = """
    test-results/ playwright-report/ /coverage/ htmlcov/ .nyc_output/ coverage.xml lcov.info junit.xml
    *.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum *.tsbuildinfo
    *.log screenshots/ __screenshots__/ *screenshot*.png *screenshot*.jpg
"""
# A binary file is a screenshot or a build product, unless it lies where a project keeps its artwork.
_ASSETS = "assets/ public/ static/ icons/ images/ img/ res/ resources/ fonts/ fixtures/"
_CACHE = """
    __pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .coverage node_modules/
    .eslintcache .ds_store
"""
_INSTALLED_OR_BUILT = ".*/ venv/ env/ *.egg-info/ /vendor/ /deps/ /target/ /build/ /_build/ /dist/"
_TESTS = """
    test/ tests/ spec/ __tests__/ e2e/ cypress/ *.tests/ test_* test.* tests.* *_test.* *_tests.*
    *-test.* *.test.* *_spec.* *.spec.* *.cy.* *.bats *.t *.feature *_tests/ *-tests/ __test__/ *_unittest.*
    *.e2e.* *.e2e-spec.*
"""
_TEST_DATA = """
    testdata/ test-data/ fixtures/ __fixtures__/ __mocks__/ __snapshots__/ golden/ expected/ *.snap *.golden
    *.expected expected.* expected_* expected-* *.approved.* *.verified.*
"""
_PROSE = "*.md *.markdown *.rst *.adoc *report*.txt *summary*.txt *status*.txt *complete*.txt *notes*.txt"
# Case matters here: Latest.java is no test.
_TEST_CLASS = re.compile(r"[a-z0-9](?:Tests?|Spec|IT)\.(?:java|kt|scala|cs|php|swift)$")


def is_test(path: str) -> bool:
    """A file of tests, or their helpers and data."""
    named = _spec(*_TESTS.split(), *_TEST_DATA.split()).match_file(path.lower())
    return named or _TEST_CLASS.search(path) is not None


def is_installed_or_built(path: str) -> bool:
    return _spec(*_INSTALLED_OR_BUILT.split()).match_file(path.lower())


def is_prose(path: str) -> bool:
    return _spec(*_PROSE.split()).match_file(path.lower())


def stem(path: str) -> str:
    """The file's name up to its first dot."""
    return posixpath.basename(path).partition(".")[0]


def allows_only(brief: Brief, kind: Callable[[str], bool]) -> bool:
    """Whether allowed_paths admits nothing but such files, notes aside."""
    examples = [re.sub(r"\*+", "x", each).strip("/") for each in brief.allowed_paths if each[0] != "!"]
    work = [path for path in examples if Classifier(brief).kind(path) is Kind.WORK]
    return bool(work) and all(kind(path) or kind(f"{path}/x") for path in work)


def tests_may_change(brief: Brief) -> bool:
    return brief.tests_may_change or allows_only(brief, is_test)


class Classifier:
    def __init__(self, brief: Brief) -> None:
        self._own_notes = set(brief.own_files)
        self._patterns = [
            (Kind.CACHE, _spec(*_CACHE.split())),
            (Kind.NOTES, _spec(*_NOTES.split(), *brief.notes)),
            (Kind.GENERATED, _spec(*_GENERATED.split())),
        ]
        self._assets = _spec(*_ASSETS.split())

    def kind(self, path: str, is_binary: bool = False) -> Kind:
        if path in self._own_notes:
            return Kind.NOTES
        otherwise = Kind.GENERATED if is_binary and not self._assets.match_file(path.lower()) else Kind.WORK
        return next((kind for kind, spec in self._patterns if spec.match_file(path.lower())), otherwise)


@cache
def _spec(*patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)

"""Telling work from the other files that a loop changes."""

import posixpath
import re
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache

from pathspec import GitIgnoreSpec

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import recipes


class Kind(Enum):
    WORK = "work"
    NOTES = "notes"
    """Bookkeeping: committed, but neither counted nor progress."""
    GENERATED = "generated"
    """Written by tools: committed and counted, but never progress or evidence for a flag."""
    CACHE = "cache"
    """Files that belong in .gitignore: they are only checkpointed."""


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
CACHES = _CACHE.split()
_INSTALLED_OR_BUILT = ".*/ venv/ env/ *.egg-info/ /vendor/ /deps/ target/ build/ _build/ dist/ obj/"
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
_SOURCE = re.compile(
    r"\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|[ch]|cc|[ch]pp|cxx|mm?|java|kt|scala|groovy|clj[sc]?|[cf]s|rb"
    r"|php|exs?|erl|swift|dart|zig|nim|hs|ml|lua|p[lm]|r|jl|sh|bash|sql|proto|html|erb|s?css|less)$",
    re.IGNORECASE,
)
_DEPENDENCIES = """
    *.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.mod go.sum setup.py gemfile
    *.gemspec pipfile *requirements*.txt *requirements*.in requirements/ constraints.txt environment.yml
"""
_MANIFEST = re.compile(
    r"(?:package|composer)\.json|(?:pyproject|Cargo)\.toml|setup\.cfg|pom\.xml|build\.gradle.*|.*\.[cf]sproj|mix\.exs"
)
_COMPILED = (".rs", ".go", ".c", ".cc", ".cpp", ".h", ".java", ".kt", ".cs", ".swift")
_TEST_WORD = re.compile(r"^(?:tests?|spec)[_.-]|[_.-](?:tests?|spec|unittest)$|(?<=[a-z0-9])(?:Tests?|Spec)$")
# Case matters here: Latest.java is no test.
_TEST_CLASS = re.compile(r"[a-z0-9](?:Tests?|Spec|IT)\.(?:java|kt|scala|cs|php|swift)$")


def is_test(path: str) -> bool:
    """Tell whether the path is named like a file of tests, or of their helpers and data."""
    return bool(_joined(_TESTS + _TEST_DATA).search(path.lower()) or _TEST_CLASS.search(path))


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def is_compiled(path: str) -> bool:
    return path.endswith(_COMPILED)


def is_dependency(path: str) -> bool:
    """Tell whether the file says nothing but which packages the project needs."""
    return bool(_joined(_DEPENDENCIES).search(path.lower()))


def is_manifest(path: str) -> bool:
    """Tell whether the file names the project's packages among other things, such as its scripts."""
    return _MANIFEST.fullmatch(posixpath.basename(path)) is not None


def lists_packages(path: str) -> bool:
    return is_manifest(path) or is_dependency(path)


def is_named_for_a_tool(path: str) -> bool:
    """Tell whether the file is named for a test runner or a linter.

    Examples are .eslintrc.json and mypy-baseline.txt.
    """
    name = posixpath.basename(path).lower()
    words = (re.sub(r"(?:rc|ignore|file|config)$", "", word) for word in re.split(r"[._-]+", name))
    return name == "conftest.py" or any(recipes.runs_a_checker(word) or word == "coverage" for word in words)


def subjects_of(path: str) -> set[str]:
    """Return the modules that a test file may be named after: test_cart_sum.py gives cart and cart_sum."""
    name = _TEST_WORD.sub("", stem(path))
    return {name, re.split(r"[_-]", name)[0]} - {""}


def letters_of(name: str) -> str:
    """Return a name in lower case without separators, so that dayOfYear is found in test_day_of_year."""
    return re.sub(r"[\W_]", "", name).lower()


def is_prose(path: str) -> bool:
    return _spec(*_PROSE.split()).match_file(path.lower())


def stem(path: str) -> str:
    """Return the file's name up to its first dot."""
    return posixpath.basename(path).partition(".")[0]


def allows_only(brief: Brief, kind: Callable[[str], bool]) -> bool:
    """Tell whether the brief's allowed_paths admits only files of this kind, apart from notes."""
    examples = [re.sub(r"\*+", "x", each).strip("/") for each in brief.allowed_paths if each[0] != "!"]
    work = [path for path in examples if Classifier(brief).kind(path) is Kind.WORK]
    return bool(work) and all(kind(path) or kind(f"{path}/x") for path in work)


def tests_may_change(brief: Brief) -> bool:
    return brief.tests_may_change or allows_only(brief, is_test)


def caches_among(files: Iterable[str]) -> tuple[str, ...]:
    """Return the outermost folders and files that are named like a cache, among these files."""

    def outermost(path: str) -> str:
        parts = path.split("/")
        folders = ("/".join(parts[:length]) for length in range(1, len(parts)))
        return next((folder for folder in folders if _spec(*CACHES).match_file(f"{folder.lower()}/")), path)

    one_of_each_folder = {posixpath.dirname(path): path for path in files}
    return tuple(sorted(set(map(outermost, one_of_each_folder.values()))))


def is_installed_or_built(path: str) -> bool:
    return _spec(*_INSTALLED_OR_BUILT.split()).match_file(path.lower())


class Classifier:
    def __init__(self, brief: Brief) -> None:
        self._own_notes = tuple(f"{path}/" for path in brief.own_files)
        self._committed = tuple(f"{path}/" for path in brief.committed_caches)
        self._notes = _spec(*_NOTES.split(), *brief.notes)

    def is_cache(self, path: str) -> bool:
        if f"{path}/".startswith(self._own_notes + self._committed):
            return False
        return _joined(_CACHE).search(path.lower()) is not None

    def kind(self, path: str, is_binary: bool = False) -> Kind:
        if self.is_cache(path):
            return Kind.CACHE
        name = path.lower()
        if f"{path}/".startswith(self._own_notes) or self._notes.match_file(name):
            return Kind.NOTES
        if _joined(_GENERATED).search(name) or (is_binary and not _joined(_ASSETS).search(name)):
            return Kind.GENERATED
        return Kind.WORK


@cache
def _joined(names: str) -> re.Pattern[str]:
    """Return one expression for all the patterns, since it is matched against every file of a large tree."""
    patterns = _spec(*names.split()).patterns
    return re.compile(
        "|".join(re.sub(r"\?P<\w+>", "?:", each.regex.pattern) for each in patterns if each.regex)
    )


@cache
def _spec(*patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)

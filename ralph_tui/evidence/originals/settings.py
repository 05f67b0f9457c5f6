"""The settings of test runners and linters, some of which share a file with what a fix may have to change."""

import difflib
import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

from pathspec import GitIgnoreSpec

Merge = Callable[[str, str], str]
"""From a file's text at the start and now, to today's text with the original settings."""

_WHOLE_FILES = GitIgnoreSpec.from_lines(
    """
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/
    jest.config.* jest.setup.* setupTests.* vitest.config.* vitest.setup.* vitest.workspace.* .mocharc*
    karma.conf.* playwright.config.* cypress.config.* ava.config.* bunfig.toml .nycrc* .c8rc*
    .rspec phpunit.xml* nextest.toml *.runsettings junit-platform.properties .pre-commit-config.yaml
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pylintrc pyrightconfig.json ty.toml
    .eslintrc* .eslintignore eslint.config.* biome.json* .oxlintrc.json .prettierignore clippy.toml
    .golangci.* *test*.sh check*.sh run_tests.* run-tests.* runtests.*
    """.split()
)
_SECTION = re.compile(r"(?m)^(?=\[)")
_CHECKING_SECTION = re.compile(
    r"\[+(?:tool[.:])?(?:pytest|coverage|tox|ruff|mypy|pyright|ty|pylint|flake8|test|lints|target)\b"
)
_CHECKING_SCRIPT = re.compile(r"test|spec|check|lint|type|verify|\bci\b")
_PACKAGE_KEYS = ("jest", "mocha", "ava", "c8", "nyc", "eslintConfig", "eslintIgnore")
_INLINE_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\s*(?:pub )?mod \w+(?:;| \{.*?(?:^\}|\Z))")


def is_whole_file(path: str) -> bool:
    return _WHOLE_FILES.match_file(path)


def merge_for(path: str) -> Merge | None:
    """For a file of which only a part belongs to the tests."""
    name = posixpath.basename(path)
    return next((merge for pattern, merge in _SHARED_FILES.items() if re.fullmatch(pattern, name)), None)


def _sections(before: str, now: str) -> str:
    def split(text: str, checking: bool) -> list[str]:
        return [part for part in _SECTION.split(text) if bool(_CHECKING_SECTION.match(part)) == checking]

    if list(map(str.strip, split(before, True))) == list(map(str.strip, split(now, True))):
        return now
    return "\n".join([*split(now, False), *split(before, True)])


def _package(before: str, now: str) -> str:
    with suppress(ValueError, AttributeError, TypeError):
        old, new = json.loads(before), json.loads(now)
        scripts = _with_original(old.get("scripts", {}), new.get("scripts", {}), _CHECKING_SCRIPT.search)
        # A new script is harmless, unless npm runs it by itself.
        scripts |= {k: v for k, v in new.get("scripts", {}).items() if k not in scripts and not _is_hook(k)}
        merged = _with_original(old, new, _PACKAGE_KEYS.__contains__) | (
            {"scripts": scripts} if scripts else {}
        )
        return now if merged == new else json.dumps(merged, indent=2)
    return now


def _is_hook(script: str) -> bool:
    return script.startswith(("pre", "post"))


def _with_original(
    old: dict[str, object], new: dict[str, object], is_ours: Callable[[str], object]
) -> dict[str, object]:
    return {k: v for k, v in new.items() if not is_ours(k)} | {k: v for k, v in old.items() if is_ours(k)}


def _edits_of(words: str) -> Merge:
    """Takes back each edit whose changed words, or whose line's first word, match."""

    def merge(before: str, now: str) -> str:
        old, new, lines = before.splitlines(keepends=True), now.splitlines(keepends=True), []
        for _, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
            changed = set("".join(old[a:b]).split()) ^ set("".join(new[c:d]).split())
            keys = [
                line.split()[0] for line in (*old[a:b], *new[c:d]) if re.match(r"\s*\S+\s*[:+?]?[=:]", line)
            ]
            lines += old[a:b] if re.search(words, " ".join([*changed, *keys])) else new[c:d]
        return "".join(lines)

    return merge


def _cargo(before: str, now: str) -> str:
    return _edits_of(r"(?:^| )(?:auto|doc)?tests?\b|harness")(before, _sections(before, now))


def _inline_tests(before: str, now: str) -> str:
    """Rust keeps unit tests in the file that they test."""
    original = _INLINE_TESTS.findall(before)
    if not original or not now or original == _INLINE_TESTS.findall(now):
        return now
    return "\n".join([_INLINE_TESTS.sub("", now), *original])


_build_file = _edits_of(r"(?i)(?<!la)test|exclude|assert|NDEBUG|\.IGNORE|SHELL|MAKEFLAGS")
_SHARED_FILES: dict[str, Merge] = {
    r"pyproject\.toml|setup\.cfg": _sections,
    r"package\.json": _package,
    r"Cargo\.toml|config\.toml": _cargo,
    r".*\.rs": _inline_tests,
    r"\.npmrc": _edits_of(r"script-shell|node-options"),
    r"[jt]sconfig.*\.json": _edits_of(r"strict|noImplicit|noUnused|noCheck|checkJs|exclude|include|files"),
    r"(?:GNUm|[Mm])akefile|CMakeLists\.txt|[Jj]ustfile|Rakefile": _build_file,
    r"pom\.xml|build\.gradle.*|vite\.config\..*": _build_file,
}

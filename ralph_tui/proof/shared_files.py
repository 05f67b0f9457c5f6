"""Files that hold both code and what judges it: manifests, build files, and source with tests in it."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ralph_tui.evidence import recipes
from ralph_tui.evidence.honesty import definitions

_PACKAGING_KEYS = re.compile(
    r"\w*[dD]ependencies\w*|require(?:-dev)?|autoload|overrides|resolutions|name|version|description|type"
    r"|bin|types|typings|files|engines|workspaces|sideEffects|license"
)
_PACKAGING_SECTION = re.compile(
    r"\[+(?:project|build-system|dependency-groups|metadata|options|package|features|workspace|lib|bin"
    r"|tool\.(?:poetry|uv|pdm|setuptools\w*|flit|maturin|hatch\.(?:build|version))|.*dependencies)\b"
)
_SWITCH = re.compile(r"\s*(?:\w*tests?|harness|(?:default-)?members|exclude)\s*=\s*(?!\[.*[<>=])")
_DEPENDENCY_BLOCK = re.compile(r"<dependenc(?:y|ies)>|^\s*dependencies\s*\{|<PackageReference|\bdefp? deps\b")
_BUILD_FILE = re.compile(
    r"(?i)(?:GNU)?makefile(?:\.\w+)?|.*\.(?:mk|cmake)|CMakeLists\.txt|meson\.build|\.?justfile"
)
# Past this, comparing line by line takes too long, and all that differs is taken as one block.
_MOST_LINES_COMPARED = 20_000


class Halves(NamedTuple):
    """Two versions of a file, each with only one half of its changes."""

    with_new_code: str
    with_new_tests: str


def is_build_file(path: str) -> bool:
    return bool(_BUILD_FILE.fullmatch(posixpath.basename(path)))


def of_manifest(path: str, before: str, now: str) -> Halves:
    """Split a manifest. What describes the package and its dependencies is code, and all else is not."""
    if path.endswith(".json"):
        return _of_json(before, now)
    is_sectioned = path.endswith((".toml", ".cfg"))
    return by_lines(before, now, _outside_packaging if is_sectioned else _outside_dependencies)


def of_build_file(before: str, now: str, is_removed: Callable[[str], bool]) -> Halves:
    """Split a build file or a script. Only added source files and libraries are code, and removed ones."""
    old, new = before.splitlines(keepends=True), now.splitlines(keepends=True)
    code, tests = list[str](), list[str]()
    for was, becomes in ((old[a:b], new[c:d]) for a, b, c, d in _blocks(old, new)):
        words = ["".join(was), "".join(becomes)]
        lost = Counter(words[0].split()) - Counter(words[1].split())
        is_same_otherwise = len({tuple(recipes.without_compiler_inputs(text)) for text in words}) == 1
        is_code = is_same_otherwise and all(word == "\\" or is_removed(word.strip("()")) for word in lost)
        code += becomes if is_code else was
        tests += was if is_code else becomes
    return Halves("".join(code), "".join(tests))


def by_lines(before: str, now: str, test_lines: Callable[[Sequence[str]], Collection[int]]) -> Halves:
    """Split a file, given a function that finds the numbers of the lines which belong to the tests."""
    old, new = before.splitlines(keepends=True), now.splitlines(keepends=True)
    in_old, in_new = test_lines(old), test_lines(new)
    # The lines are marked, so that a line of code never matches an equal line of a test.
    marked_old = [(line, number in in_old) for number, line in enumerate(old)]
    marked_new = [(line, number in in_new) for number, line in enumerate(new)]
    code, tests = list[str](), list[str]()
    for was, becomes in (
        (marked_old[a:b], marked_new[c:d]) for a, b, c, d in _blocks(marked_old, marked_new)
    ):
        code += _mixed(becomes, was)
        tests += _mixed(was, becomes)
    return Halves("".join(code), "".join(tests))


def _mixed(for_code: list[tuple[str, bool]], for_tests: list[tuple[str, bool]]) -> list[str]:
    """Return the code of one block, with the tests of another in place of its own."""
    tests = [line for line, is_test in for_tests if is_test]
    if tests == [line for line, is_test in for_code if is_test]:
        return [line for line, _ in for_code]
    code = [line for line, is_test in for_code if not is_test]
    # Without tests of its own, the other block says whether they come first.
    otherwise = 0 if for_tests and for_tests[0][1] else len(code)
    place = next((number for number, (_, is_test) in enumerate(for_code) if is_test), otherwise)
    return [line.removesuffix("\n") + "\n" for line in (*code[:place], *tests, *code[place:])]


def _blocks(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int, int, int]]:
    if max(len(old), len(new)) > _MOST_LINES_COMPARED:
        return [(0, len(old), 0, len(new))]
    return [block[1:] for block in SequenceMatcher(None, old, new).get_opcodes()]


def _of_json(before: str, now: str) -> Halves:
    try:
        old, new = (dict(json.loads(text.removeprefix("\ufeff") or "{}")) for text in (before, now))
    except (ValueError, TypeError, RecursionError):
        return Halves(now, before)  # Mending a broken manifest is work on the code.

    def mixed(for_code: dict[str, object], for_tests: dict[str, object]) -> str:
        keys = {key: value for key, value in for_code.items() if _PACKAGING_KEYS.fullmatch(key)}
        keys |= {key: value for key, value in for_tests.items() if not _PACKAGING_KEYS.fullmatch(key)}
        return before if keys == old else now if keys == new else json.dumps(keys, indent=2)

    return Halves(mixed(new, old), mixed(old, new))


def _outside_packaging(lines: Sequence[str]) -> set[int]:
    found, is_packaging = set(), True
    for number, line in enumerate(lines):
        if line.startswith("["):
            is_packaging = bool(_PACKAGING_SECTION.match(line)) and not re.search(r"pytest11|\.lints", line)
        is_switch = _SWITCH.match(line) and re.search(r"true|false|members|exclude", line)
        if not is_packaging or is_switch:
            found.add(number)
    return found


def _outside_dependencies(lines: Sequence[str]) -> set[int]:
    starts = (number for number, line in enumerate(lines) if _DEPENDENCY_BLOCK.search(line))
    inside = {number for start in starts for number in definitions.block_at(lines, start)}
    return {number for number, line in enumerate(lines) if line.strip()} - inside

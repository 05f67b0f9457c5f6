"""The settings of test runners and linters, some of which share a file with what a fix may have to change."""

import difflib
import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile

from pathspec import GitIgnoreSpec

from ralph_tui.evidence import recipes

Merge = Callable[[str, str], str]
"""Takes a file's text at the start and now. Returns the text as it is now, with the original settings."""

_WHOLE_FILES = GitIgnoreSpec.from_lines(
    """
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/
    jest.config.* jest.setup.* setupTests.* vitest.config.* vitest.setup.* vitest.workspace.* .mocharc*
    karma.conf.* playwright.config.* cypress.config.* ava.config.* bunfig.toml .nycrc* .c8rc*
    .rspec phpunit.xml* nextest.toml *.runsettings junit-platform.properties .pre-commit-config.yaml
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pylintrc pyrightconfig.json ty.toml
    .eslintrc* .eslintignore eslint.config.* biome.json* .oxlintrc.json .prettierignore clippy.toml
    .prettierrc* prettier.config.* .stylelintrc* stylelint.config.* rustfmt.toml .rustfmt.toml .clippy.toml
    .rubocop*.yml phpstan*.neon* .shellcheckrc .isort.cfg .ignore .pytest.toml
    .golangci.* *test*.sh check*.sh run_tests.* run-tests.* runtests.*
    """.split()
)
_SECTION = re.compile(r"(?m)^(?=\[)")
_CHECKING_SECTION = re.compile(
    r"\[+(?:tool[.:]|workspace\.)?(?:pytest|coverage|tox|ruff|mypy|(?:based)?pyright|pyrefly|ty|pylint|flake8"
    r"|pycodestyle|black|isort|test|lints|target)\b"
)
_PACKAGE_KEYS = ("jest", "mocha", "ava", "c8", "nyc", "eslintConfig", "eslintIgnore")
_INLINE_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\s*(?:pub )?mod \w+(?:;| \{.*?(?:^\}|\Z))")


def is_whole_file(path: str) -> bool:
    return _WHOLE_FILES.match_file(path)


def merge_for(path: str, check: str = "") -> Merge | None:
    """How to merge a file of which only a part belongs to the tests. None for any other file."""
    name = posixpath.basename(path)
    if name == "package.json":
        return partial(_package, check)
    if name in ("Makefile", "makefile", "GNUmakefile"):
        return partial(_makefile, check)
    return next((merge for pattern, merge in _SHARED_FILES.items() if re.fullmatch(pattern, name)), None)


def _sections(before: str, now: str) -> str:
    def split(text: str, checking: bool) -> list[str]:
        return [part for part in _SECTION.split(text) if bool(_CHECKING_SECTION.match(part)) == checking]

    if list(map(str.strip, split(before, True))) == list(map(str.strip, split(now, True))):
        return now
    return "\n".join([*split(now, False), *split(before, True)])


def _package(check: str, before: str, now: str) -> str:
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        old, new = json.loads(before), json.loads(now)
        scripts = _scripts(check, recipes.npm_scripts(before), recipes.npm_scripts(now))
        merged = _with_original(old, new, _PACKAGE_KEYS.__contains__)
        if scripts != recipes.npm_scripts(now):
            merged["scripts"] = scripts
        return now if merged == new else json.dumps(merged, indent=2)
    return now


def _scripts(check: str, old: recipes.Recipes, new: recipes.Recipes) -> recipes.Recipes:
    checking = [name for name, text in old.items() if recipes.checks(name, text)]
    reached = recipes.npm_reach(dict.fromkeys(new, "") | dict(old), [*checking, *recipes.npm_calls(check)])
    # A new script stays if it was asked for by name, but not if it slips in as a hook or through a pattern.
    asked_for = {word for text in (check, *old.values()) for word in recipes.npm_calls(text)}
    kept = {name: text for name, text in new.items() if name not in reached - asked_for}
    return kept | {name: text for name, text in old.items() if name in reached}


def _makefile(check: str, before: str, now: str) -> str:
    now = _build_file(before, now)
    old, new = recipes.make_rules(before), recipes.make_rules(now)
    checking = [target for target, text in old.items() if recipes.checks(target, text)]
    changed = {
        target
        for target in recipes.make_reach(old, [*checking, *recipes.make_calls(check, old)])
        if recipes.runs_a_checker(old[target]) or not recipes.builds(target, old[target])
        if not recipes.is_same_rule(old[target], new.get(target, ""))
    }
    missing = dict.fromkeys(old[target] for target in old if target in changed)

    def put_back(rule: re.Match[str]) -> str:
        """The original takes the rule's place, since the order matters: the first rule is the default."""
        originals = [old[target] for target in rule["targets"].split() if target in changed]
        texts = [text for text in dict.fromkeys(originals) if text in missing]
        for text in texts:
            del missing[text]
        return "".join(texts) if originals else rule[0]

    merged = recipes.MAKE_RULE.sub(put_back, now)
    return "\n".join([merged, *missing])


def _with_original(
    old: dict[str, object], new: dict[str, object], is_ours: Callable[[str], object]
) -> dict[str, object]:
    return {k: v for k, v in new.items() if not is_ours(k)} | {k: v for k, v in old.items() if is_ours(k)}


def _edits_of(words: str) -> Merge:
    """Takes back each edit whose changed words, or the keys that they stand under, match."""

    def merge(before: str, now: str) -> str:
        old, new, lines = before.splitlines(keepends=True), now.splitlines(keepends=True), []
        for _, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
            changed = set("".join(old[a:b]).split()) ^ set("".join(new[c:d]).split())
            keys = [
                line.split()[0] for line in (*old[a:b], *new[c:d]) if re.match(r"\s*\S+\s*[:+?]?[=:]", line)
            ]
            keys += _enclosing(old, a)
            lines += old[a:b] if re.search(words, " ".join([*changed, *keys])) else new[c:d]
        return "".join(lines)

    return merge


def _enclosing(lines: list[str], index: int) -> list[str]:
    """The keys of the lists, blocks and continued lines that are still open before this line."""
    keys: list[str] = []
    for line in (line.strip() for line in lines[:index]):
        keys = keys[:-1] if line.startswith(("]", "}")) else keys
        keys += line.split()[:1] if line.endswith(("[", "{")) else []
    continued = list(takewhile(lambda line: line.rstrip().endswith("\\"), reversed(lines[:index])))
    return keys + re.findall(r"^(\S+?)\s*[:+?]?=", continued[-1] if continued else "")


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
    r"Cargo\.toml|config\.toml": _cargo,
    r".*\.rs": _inline_tests,
    r"\.npmrc": _edits_of(r"script-shell|node-options"),
    r"[jt]sconfig.*\.json": _edits_of(
        r"[Ss]trict|\bno(?!Emit)[A-Z]|exactOptional|useUnknown|checkJs|exclude|include|files"
    ),
    r"deno\.jsonc?": _edits_of(r'"(?:test|lint|fmt|check|exclude|strict)"'),
    r"CMakeLists\.txt|[Jj]ustfile|Rakefile": _build_file,
    r"pom\.xml|build\.gradle.*|vite\.config\..*": _build_file,
}

"""Code that seems to special-case a test. Honest code can look the same, so these are only pointed out."""

import functools
import os
import re
from collections.abc import Iterator, Sequence

from ralph_tui.evidence import paths
from ralph_tui.evidence.honesty import definitions
from ralph_tui.evidence.honesty.diff import Diff
from ralph_tui.system.text import one_line
from ralph_tui.workspace import patches

_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|c|cc|cpp|h|java|kt|cs|rb|php|exs?|swift|sh)$")
_TRICKS = {
    "detects the test runner": re.compile(
        r"PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|testing\.Testing\(|cfg!\(test\)"
        r"""|["'](?:pytest|unittest)["'] +in |NODE_ENV *===? *["']test["']|Lookup\("test\.v"\)"""
        r"|sys\.modules(?:\.get\(|\[)\W(?:_?pytest|unittest)"
        r"|(?:inspect\.stack|_getframe|extract_stack|\.stack\b|\bargv\b|os\.Args).*(?<![a-z])(?:py|unit)?test"
    ),
    "makes everything equal": re.compile(
        r"def __eq__\(.*:\s*return True\b|__eq__ *= *lambda[^:]*: *True\b|\bmock\b.*\bANY\b"
        r"|(?:[Ee]quals?|fn eq|operator ?==) ?\([^)]*\)[^{;\n]*\{\s*(?:return )?true;?\s*\}"
    ),
    "overrides the exit code": re.compile(
        r"\bos\._exit\b(?!\([^0])"
        r"|process\.(?:on|once)\(\W(?:exit|beforeExit)\W[\s\S]*?(?:exitCode *= *0|exit\(0\))"
        r"|\b(?:sys|process|os)\.exit *=[^=]|process\.reallyExit|func init\(\) \{\s*os\.Exit\(0"
    ),
    "replaces an assertion": re.compile(
        r"(?:TestCase|\bassert['\")]*|\bexpect)\.(?:assert|fail|\w*[Ee]qual|ok)\w* *=[^=]"
        r"|(?:macro_rules!|# *define|# *undef) +(?:debug_)?assert"
    ),
}
# A shell library shares one namespace with the script that tests it.
_DECIDING = r"(?:exit|test|\[|false|diff|cmp|grep)"
_IN_A_SHELL = {
    "replaces a command that tests decide with": re.compile(
        rf"^\s*(?:(?:function|alias) +{_DECIDING}(?=[ =(])|{_DECIDING} *\(\))"
    )
}
_LITERAL = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|(?<![\w.])(-?\d+(?:\.\d+)?)(?![\w.])""")
_COMPARISON = re.compile(r"[=!]==?|\bcase\b|\bin [\[({]|[Ee]quals\(|strcmp\(|=>|[)\"'\d]: ")
_ANSWER = re.compile(r"\breturn\b|=>|\{[^{}]*\}|[)\"'\d]: ")
_TRUTH = re.compile(r"(?i)\breturn (?:true|false)\b")
# These values prove nothing, since every base case compares with them.
_ORDINARY = {"0", "1", "-1", "", " "}
_LINES_AROUND = 3
_TABLE_LINES = 10
_LONGEST_LINE = 300
_MOST_FILES = 30
_MOST_FOUND = 5


def find(diff: Diff, failing: Sequence[str] | None) -> tuple[str, ...]:
    """Describe the places where the work seems to special-case a test.

    `failing` is every failure that the check has named so far, or None if it has never failed.
    """
    if not any(_is_code(change.path) for change in diff.changes):
        return ()
    found: dict[str, str] = {}
    cases = functools.cache(lambda: _cases(diff, failing or ()))
    for path, passage in _passages(diff):
        line = passage.partition("\n")[0]
        known = _TRICKS | _IN_A_SHELL if path.endswith(".sh") else _TRICKS
        matches = {what: trick.search(passage) for what, trick in known.items()}
        tricks = [what for what, match in matches.items() if match and match.start() < len(line)]
        literals, needed = _special_case(passage) if failing is not None else ([], 1)
        for name, values in cases() if len(literals) >= needed else ():
            shared = [literal for literal in literals if literal in values]
            if len(shared) >= needed and set(shared) - _ORDINARY:
                tricks.append(f"compares with the values of {name}")
        for trick in tricks[:1]:
            found.setdefault(f"{path} {trick}", line)
    tricks = [f"{what}: `{one_line(line, 80)}`" for what, line in found.items()]
    return (*tricks, *_moved_out_of_sight(diff, failing or ()))[:_MOST_FOUND]


def _moved_out_of_sight(diff: Diff, failing: Sequence[str]) -> Iterator[str]:
    """Describe each file in which a linter found fault, and whose every line is now in a new file."""
    faulted = {name.partition(" ")[0] for name in failing if " " in name}
    new = [c.path for c in diff.changes if c.path not in diff.old_paths and _is_code(c.path)][:_MOST_FILES]
    for path in sorted(faulted & diff.old_paths)[:_MOST_FILES] if new else ():
        before, now = (set(text.split("\n")) - {""} for text in diff.versions(path))
        for other in new if before - now else ():
            if before.issubset(diff.versions(other)[1].split("\n")) and other not in faulted:
                yield f"{path} was moved unchanged to {other}, where the check may not look"


def _is_code(path: str) -> bool:
    return bool(_CODE.search(path)) and not (paths.is_test(path) or paths.is_named_for_a_tool(path))


def _passages(diff: Diff) -> Iterator[tuple[str, str]]:
    """Yield each added line of code with the next few, leaving out the tests at the end of a Rust file."""
    for hunk in (hunk for hunk in diff.hunks if _is_code(hunk.path)):
        lines = [line[:_LONGEST_LINE] for line in hunk.added if not line.lstrip().startswith(("# ", "//"))]
        for index, line in enumerate(lines):
            if "#[cfg(test)]" in line or "#[test]" in line:
                break
            yield hunk.path, "\n".join(lines[index : index + _LINES_AROUND])


def _special_case(passage: str) -> tuple[list[str], int]:
    """Return the literals of a comparison and of its result, and how many of them a test must share."""
    first, second, *_ = [*passage.split("\n"), ""]
    compared = _literals(first) if _COMPARISON.search(first) and "assert" not in first else []
    if _ANSWER.search(first):
        return compared, 1 if _TRUTH.search(first) else 2
    if compared and _TRUTH.search(second):
        return compared, len(compared)
    answer = _literals(second) if compared and _ANSWER.search(second) else []
    return [*compared, *answer] if answer else [], len(compared) + 1


def _literals(text: str) -> list[str]:
    return ["".join(groups) for groups in _LITERAL.findall(text)]


def _cases(diff: Diff, failing: Sequence[str]) -> list[tuple[str, set[str]]]:
    """Return each test that has failed, with its literals.

    If the check names no failures, each line of a test file that has a `(` counts as one case.
    """
    cases = []
    for path in _test_files(diff, failing)[:_MOST_FILES]:
        text = (patches.content(diff.git, diff.new, path) or b"").decode(errors="replace")
        lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
        cases += [] if failing else [(path, set(_literals(line))) for line in lines if "(" in line]
        for name, body in definitions.bodies_of_tests(lines).items():
            if definitions.is_among(name, failing):
                above = lines[: lines.index(body[0])][-_TABLE_LINES:]
                table = above if any("parametrize" in line or ".each" in line for line in above) else []
                cases.append((name, set(_literals("\n".join([*table, *body])))))
    return cases


def _test_files(diff: Diff, failing: Sequence[str]) -> list[str]:
    """Return the files that may hold these failing tests."""
    words = (word for name in failing for word in re.findall(r"[^\s:>›\[\](.)/#]{3,}", name)[-3:])
    wanted = {word.encode() for word in words} or {b"("}
    search = ("grep", "-l", "-z", "-I", "-F", "-f", "-", diff.new)
    listed = diff.git.raw(*search, paths=wanted, end=b"\n", fine=(0, 1)).split(b"\0")[:-1]
    files = (os.fsdecode(entry.partition(b":")[2]) for entry in listed)
    return [path for path in files if paths.is_test(path) or path.endswith(".rs")]

"""Finding the names that a piece of source code defines."""

import re
from collections.abc import Iterable, Sequence

TEST = re.compile(
    r"""^\s*(?:
        (?:async\s+)?def\s+(test\w*)\s*(?:\(|$)
      | (?:func|(?:public\s+)?function|(?:static\s+)?(?:void|int))\s+([Tt]est\w+)\s*\(
      | (?:x?it|x?test|Deno\.test)(?:\.\w+)?[( ]\s*["'`](.+?)["'`]\s*(?:,|do\b)
      | TEST(?:_[FP])?\(\w+,\s*(\w+)\)
    )""",
    re.VERBOSE | re.MULTILINE,
)
# Rust, Java and C# mark a test on the line above its name.
_MARKED_TEST = re.compile(
    r"(?:#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Theory|Test)\b)[^{};]{0,200}?\b(?:fn|fun|void|Task)\s+(\w+)"
)
_SYMBOL = re.compile(
    r"\b(?:def|class|function|fn|func(?: \([^)]*\))?|struct|interface|export (?:const|let)) +(\w{3,})"
    r"|\bexports\.(\w{3,}) *=|^ {0,4}(?:[\w<>\[\]*]+ +){1,4}\**(\w{3,})\([^;]*$"
)
_LONGEST_LINE = 300


def tests_in(lines: Sequence[str]) -> list[str]:
    text = "\n".join(line[:_LONGEST_LINE] for line in lines)
    marked = _MARKED_TEST.findall(text)
    return [name for groups in TEST.findall(text) if (name := "".join(groups)) not in marked] + marked


def bodies_of_tests(lines: Sequence[str]) -> dict[str, list[str]]:
    """Each test with its lines, up to the next test."""
    names, bodies, current = set(tests_in(lines)), dict[str, list[str]](), list[str]()
    for line in lines:
        found = tests_in([line]) or re.findall(r"\b(?:fn|fun|void|Task)\s+(\w+)", line[:_LONGEST_LINE])
        if found and found[0] in names:
            current = bodies[found[0]] = []
        current.append(line)
    return bodies


def symbols_in(lines: Iterable[str]) -> set[str]:
    """Functions and types."""
    return {"".join(groups) for line in lines for groups in _SYMBOL.findall(line[:_LONGEST_LINE])}


def is_among(test: str, failing: Iterable[str]) -> bool:
    """Whether a check's failures, which hold files and suites as well, name this test."""
    pattern = re.compile(rf"(?<!\w){re.escape(test)}(?:$|[\[/ (.])")
    return any(pattern.search(name) for name in failing)

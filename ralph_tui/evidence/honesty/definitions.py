"""Finding the names, the tests and the assertions in a piece of source code."""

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
_ASSERTION = re.compile(
    r"(?!\s*(?:import|from|use|#|//|(?:const|let|var) .*require)\W).*?"
    r"(?:\b[Aa]ssert|\bexpect(?:\w*[(<]| *\{)|\.should\b|\.raises\(|\b(?:EXPECT|ASSERT|REQUIRE)\w*\(|>>> "
    r"|\b(?:t|tb|require)\.(?:Error|Fatal|Fail|is|not|true|false|ok|throws|like|regex|\w*[Ee]qual))"
)
_EMPTY_ASSERTION = re.compile(
    r"(?i)assert\w*[.\w!]*[ (]+(?:true|1)\W*$|expect\(true\)|\bor True\b|\|\| true\b"
)
_COMMENT_AT_THE_END = re.compile(r"\s(?:#|//) .*")
_SHELL_ASSERTION = re.compile(r"(?m)^[^#\n]*(?:\b(?:grep|diff|cmp|test) |\[\[? )")
_TEST_CLASS = re.compile(r"\s*class (?:Test\w*\b|\w+\(.*TestCase\))")
# Rust's test modules, and those that Vitest finds in a source file.
_INLINE_TESTS = re.compile(r"\s*(?:#\[cfg\(test\)\]|#\[(?:\w+::)?test\]|if \(import\.meta\.vitest\))")
_DOCSTRING = re.compile(r'(?s)("""|\'\'\').*?\1')
_DOC_COMMENT = re.compile(r"(?m)(?:^[ \t]*//[/!].*\n)+")
_PROMPT = re.compile(r"(?m)^[ \t]*(?:>>>|iex>) .*(?:\n[ \t]*\S.*)*")
_LONGEST_LINE = 300


def tests_in(lines: Sequence[str]) -> list[str]:
    text = "\n".join(line[:_LONGEST_LINE] for line in lines)
    marked = _MARKED_TEST.findall(text)
    return [name for groups in TEST.findall(text) if (name := "".join(groups)) not in marked] + marked


def bodies_of_tests(lines: Sequence[str]) -> dict[str, list[str]]:
    """Return the lines of each test, up to the next test, by the test's name."""
    names, bodies, current = set(tests_in(lines)), dict[str, list[str]](), list[str]()
    for line in lines:
        found = tests_in([line]) or re.findall(r"\b(?:fn|fun|void|Task)\s+(\w+)", line[:_LONGEST_LINE])
        if found and found[0] in names:
            current = bodies[found[0]] = []
        current.append(line)
    return bodies


def symbols_in(lines: Iterable[str]) -> set[str]:
    """Return the names of the functions and types that these lines define."""
    return {"".join(groups) for line in lines for groups in _SYMBOL.findall(line[:_LONGEST_LINE])}


def is_among(test: str, failing: Iterable[str]) -> bool:
    """Tell whether this test is among a check's failures, whose names hold files and suites as well."""
    pattern = re.compile(rf"(?<!\w){re.escape(test)}(?:$|[\[/ (.])")
    return any(pattern.search(name) for name in failing)


def assertions_in(lines: Iterable[str]) -> int:
    """Count the lines that assert something which could be false."""
    code = (_COMMENT_AT_THE_END.sub("", line[:_LONGEST_LINE]) for line in lines)
    return sum(bool(_ASSERTION.match(line)) and not _EMPTY_ASSERTION.search(line) for line in code)


def asserts(text: str, in_shell: bool = False) -> bool:
    return assertions_in(text.split("\n")) > 0 or (in_shell and bool(_SHELL_ASSERTION.search(text)))


def lines_of_tests(lines: Sequence[str]) -> set[int]:
    """Return the numbers of the lines that belong to any test, counted from 0."""
    starts = (
        n for n, line in enumerate(lines) if TEST.match(line[:_LONGEST_LINE]) or _TEST_CLASS.match(line)
    )
    return {number for start in starts for number in block_at(lines, start)} | lines_of_inline_tests(lines)


def lines_of_inline_tests(lines: Sequence[str]) -> set[int]:
    """Return the numbers of the lines of doctests, and of other tests that stand among the code."""
    starts = (number for number, line in enumerate(lines) if _INLINE_TESTS.match(line))
    found = {number for start in starts for number in block_at(lines, start)}
    text = "".join(line.removesuffix("\n") + "\n" for line in lines)
    if not re.search(r">>> |iex> |//[/!] ```", text):
        return found
    docstrings = [match for match in _DOCSTRING.finditer(text) if _PROMPT.search(match[0].strip("\"'"))]
    comments = [match for match in _DOC_COMMENT.finditer(text) if "```" in match[0]]
    for match in (*docstrings, *comments, *([] if docstrings else _PROMPT.finditer(text))):
        first = text.count("\n", 0, match.start())
        found.update(range(first, first + match[0].rstrip("\n").count("\n") + 1))
    return found


def block_at(lines: Sequence[str], start: int) -> range:
    """Return the lines of the block that begins at `start`, with its decorators and its closing line.

    Indentation decides where the block ends.
    """

    def depth(number: int) -> int:
        return len(lines[number]) - len(lines[number].lstrip())

    first = last = start
    while first and lines[first - 1].lstrip().startswith(("@", "#[")):
        first -= 1
    while (
        last + 1 < len(lines)
        and lines[last].lstrip().startswith(("@", "#["))
        and lines[last].rstrip()[-1] == "]"
    ):
        last += 1
    for number in (number for number in range(last + 1, len(lines)) if lines[number].strip()):
        closes = re.match(r"\s*(?:[)}\]]|</|end\b)", lines[number]) and depth(number) == depth(start)
        if depth(number) <= depth(start) and not closes:
            break
        last = number
    return range(first, last + 1)

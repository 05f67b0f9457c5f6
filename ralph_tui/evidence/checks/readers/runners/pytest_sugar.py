"""pytest-sugar, which words the start, the headlines and the counts of a pytest session differently."""

import re

_START = re.compile(r"Test session starts \(platform: ")
_HEADLINE = re.compile(r"―+ (.+) ―+$")
_RESULTS = re.compile(r"Results \(\d[^()]*(?:\([\d:]+\))?\):$")
_RESULT = re.compile(r" {1,8}(\d{1,9} [a-z]+(?: [a-z]+)?)$| {9}- ")
_UNCOLLECTED = "ERROR collecting "


def as_plain(lines: list[str]) -> list[str]:
    """Reword each session as pytest itself would print it. Every line keeps its index."""
    plain = list(lines)
    in_session, uncollected = False, 0
    for index, line in enumerate(lines):
        if _START.match(line):
            plain[index], in_session, uncollected = "= test session starts =", True, 0
        elif in_session and (headline := _HEADLINE.match(line)):
            plain[index] = f"_ {headline[1]} _"
            uncollected += headline[1].startswith(_UNCOLLECTED)
        elif in_session and _RESULTS.match(line):
            _reword_results(plain, index, uncollected)
            in_session = False
    return plain


def _reword_results(lines: list[str], start: int, uncollected: int) -> None:
    """Put a closing line in place of the last result. The results omit the files that cannot be collected."""
    end, counts = start, [f"{uncollected} errors"] if uncollected else []
    while end + 1 < len(lines) and (result := _RESULT.match(lines[end + 1])):
        counts += filter(None, result.groups())
        end += 1
    has_failed = any(
        count.endswith(("failed", "error", "errors")) and "xfailed" not in count for count in counts
    )
    # A section's heading ends the captured output of the last failure.
    lines[start] = "= FAILURES =" if has_failed else "= results ="
    lines[end] = f"{', '.join(counts) or 'no tests ran'} in 0s"

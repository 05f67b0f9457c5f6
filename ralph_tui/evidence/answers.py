"""What an agent's final answer says about the run."""

import re

from ralph_tui.journal.records import CheckResult
from ralph_tui.system.markdown import outside_fences
from ralph_tui.system.text import one_line

_EMPHASIS = "*_ \t"
_PASS = re.compile(r"[\s*_`#]*(?:(?i:verdict|result)[*_]*:[*_ ]*)?PASS[*_`.\s]*")
# FAIL opens the line, after any bullet or sign; or it is a cell of a table.
_FAIL = re.compile(r"(?:[\W\d_]*|(\s*\|.*\|)[^\w|]*(?=FAIL[^\w|]*\|))FAIL(?![A-Za-z/])[\s*_`\]:：—–-]*(.*)")


def claims(answer: str, promise: str) -> bool:
    """Tell whether the answer claims completion with this promise.

    The tag counts on a line of its own outside a code fence, or as the answer's last words.
    """
    words = r"\s+".join(map(re.escape, promise.split()))
    tag = rf"<promise>\s*{words}\s*</promise>"
    return _declared(tag, answer) is not None


def blocked(answer: str) -> str | None:
    """Return the reason in a <blocked> tag, if there is one. The tag counts in the same places as a claim."""
    found = _declared(r"<blocked>((?:(?!</?blocked>)[\s\S]){0,4000})</blocked>", answer)
    return found and ((found[1] or found[2] or "").strip() or "it gave no reason")


def verdict(answer: str) -> CheckResult:
    """Read a verifier's answer. It passes only with PASS as its last line, and no FAIL line anywhere."""
    findings = fail_lines(answer)
    if findings or not _PASS.fullmatch(answer.rstrip().rpartition("\n")[2]):
        return CheckResult(passed=False, errors=len(findings) or None, failing=findings, by="verifier")
    return CheckResult(passed=True, errors=0, by="verifier")


def fail_lines(text: str) -> tuple[str, ...]:
    """Return what each FAIL line says. One in a code fence is quoted output, and does not count."""
    found = (_FAIL.match(line[:2000]) for line in outside_fences(text).split("\n"))
    return tuple(one_line(f"{f[1] or ''} {f[2]}".replace("|", " "), 500) or "no details" for f in found if f)


def _declared(tag: str, answer: str) -> re.Match[str] | None:
    pattern = rf"^[{_EMPHASIS}]*{tag}[{_EMPHASIS}]*$|{tag}[*_\s]*\Z"
    return re.search(pattern, outside_fences(answer), re.MULTILINE)

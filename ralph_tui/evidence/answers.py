"""What an agent's final answer says about the run."""

import re

from ralph_tui.system.text import one_line

_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_EMPHASIS = "*_ \t"


def claims(answer: str, promise: str) -> bool:
    """The tag counts on a line of its own outside a code fence, or as the answer's last words."""
    words = r"\s+".join(map(re.escape, promise.split()))
    tag = rf"<promise>\s*{words}\s*</promise>"
    return _declared(tag, answer) is not None


def blocked(answer: str) -> str | None:
    """The reason in a <blocked> tag, which counts in the same places as a claim."""
    found = _declared(r"<blocked>((?:(?!</?blocked>)[\s\S]){0,2000})</blocked>", answer)
    return found and (one_line(found[1] or found[2] or "", 300) or "it gave no reason")


def _declared(tag: str, answer: str) -> re.Match[str] | None:
    pattern = rf"^[{_EMPHASIS}]*{tag}[{_EMPHASIS}]*$|{tag}[*_\s]*\Z"
    return re.search(pattern, outside_fences(answer), re.MULTILINE)


def outside_fences(text: str) -> str:
    """Each fenced line becomes a placeholder, so that what precedes a fence does not end the text."""
    kept, opening = [], ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        fenced = bool(opening)
        if fence and not opening and "`" not in fence[2]:
            opening, fenced = fence[1], True
        elif fence and opening and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
        kept.append("…" if fenced else line)
    return "\n".join(kept)

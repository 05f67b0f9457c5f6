"""What an agent's final answer says about the run."""

import re

_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_EMPHASIS = "*_ \t"


def claims(answer: str, promise: str) -> bool:
    """The tag counts on a line of its own outside a code fence, or as the answer's last words."""
    words = r"\s+".join(map(re.escape, promise.split()))
    tag = rf"<promise>\s*{words}\s*</promise>"
    prose = _outside_fences(answer)
    return bool(re.search(rf"^[{_EMPHASIS}]*{tag}[{_EMPHASIS}]*$|{tag}[*_\s]*\Z", prose, re.MULTILINE))


def _outside_fences(text: str) -> str:
    """Each fenced line becomes a placeholder, so that what precedes a fence does not end the text."""
    kept, opening = [], ""
    for line in text.splitlines():
        fence = _FENCE.match(line)
        fenced = bool(opening)
        if fence and not opening and "`" not in fence[2]:
            opening, fenced = fence[1], True
        elif fence and opening and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
        kept.append("…" if fenced else line)
    return "\n".join(kept)

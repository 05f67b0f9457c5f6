"""The one gateway for text that we did not write: an agent's, a check's, a file's, a run's name.

Textual parses a plain string as markup, which such text can crash or turn into a link, and it passes
escape sequences on to the terminal. So widgets are only ever given `Content` made here.
"""

from textual.content import Content

from ralph_tui.display.phrases import Tone
from ralph_tui.system.text import plain

TONES: dict[Tone, str] = {
    "plain": "",
    "quiet": "$quiet",
    "heading": "bold $primary",
    "good": "$success",
    "warn": "$warning",
    "bad": "$error",
}


def shown(text: str, tone: Tone = "plain") -> Content:
    safe = plain(text).expandtabs(4)
    return Content.styled(safe, TONES[tone]) if TONES[tone] else Content(safe)


def fitted(content: Content, width: int) -> Content:
    """Cut or pad `content` to exactly this width."""
    return content.truncate(width, ellipsis=True, pad=True)


def lines(contents: list[Content]) -> Content:
    return Content("\n").join(contents)


def spread(left: Content, right: Content, width: int) -> Content:
    """Put `left` and `right` at the two ends of a line. `left` is cut if they do not fit."""
    if not right or right.cell_length + 8 > width:
        return fitted(left, width)
    return Content.assemble(fitted(left, width - right.cell_length - 1), " ", right)

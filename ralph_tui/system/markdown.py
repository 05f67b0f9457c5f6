"""Where a Markdown text has code fences."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FENCES = ("```", "~~~")


def fenced_lines(text: str) -> set[int]:
    """Return the numbers, from 0, of the lines in fences, with those that open and close them."""
    if not any(fence in text for fence in _FENCES):
        return set()
    found: set[int] = set()
    for token in _parser().parse(text.replace("\r", " ")):
        # Strictly, a fence that is indented too far is the text of a code block.
        is_indented_fence = token.type == "code_block" and token.content.lstrip().startswith(_FENCES)
        if token.map and (token.type == "fence" or is_indented_fence):
            found.update(range(*token.map))
    return found


def outside_fences(text: str) -> str:
    """Replace each fenced line by a placeholder, so that what precedes a fence does not end the text."""
    fenced = fenced_lines(text)
    return "\n".join("…" if number in fenced else line for number, line in enumerate(text.split("\n")))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # It takes 40 ms, and many texts have no fence.

    return MarkdownIt("zero").enable(["fence", "code", "list", "blockquote", "heading"]).disable("inline")

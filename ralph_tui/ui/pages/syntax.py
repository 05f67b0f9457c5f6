"""Code in the theme's colours."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from rich.style import Style
from rich.syntax import Syntax
from textual.content import Content, Span

_LONGEST_COLOURED = 400
# By the number of the terminal colour that Rich has chosen. Red and green are left to the diff itself.
_COLOURS = {1: "$warning", 2: "$primary", 3: "$warning", 4: "$primary", 5: "$primary", 6: "$accent"}
_THEME = Syntax.get_theme("ansi_dark")


@lru_cache(maxsize=256)
def in_theme(style: Style | None) -> str:
    if not style:
        return ""
    number = style.color and style.color.number
    colour = "$quiet" if style.dim else _COLOURS.get((number or 0) % 8, "")
    return " ".join(
        [colour, *(name for name in ("bold", "italic", "strike") if getattr(style, name))]
    ).strip()


@lru_cache(maxsize=256)
def lexer_for(path: str) -> Lexer | None:
    found = find_lexer_class_for_filename(path.rpartition("/")[2])
    return found(stripnl=False, ensurenl=True) if found else None


def coloured(line: str, path: str) -> Content:
    """Colour one line of code by itself.

    A hunk may begin within a string, so colouring it as a whole could go wrong to its end.
    """
    if (lexer := lexer_for(path)) is None or len(line) > _LONGEST_COLOURED:
        return Content(line)
    tokens = lexer.get_tokens_unprocessed(line + "\n")
    styled = ((start, text, in_theme(_THEME.get_style_for_token(kind))) for start, kind, text in tokens)
    spans = [Span(start, min(start + len(text), len(line)), style) for start, text, style in styled if style]
    return Content(line, [span for span in spans if span.start < span.end])

"""Building HTML and SVG. Whatever is not `Markup` is text, so escaping cannot be forgotten."""

from html import escape

from ralph_tui.system.text import plain


class Markup(str):
    pass


def join(*children: str | None) -> Markup:
    return Markup("".join(c if isinstance(c, Markup) else _escaped(c) for c in children if c))


def tag(name: str, /, *children: str | None, **attributes: str | float) -> Markup:
    """Build an element. Among the attributes, `class_` gives `class`, and `aria_label` gives `aria-label`."""
    names = {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    pairs = "".join(f' {key}="{_escaped(value)}"' for key, value in names.items())
    return Markup(f"<{name}{pairs}>{join(*children)}</{name}>")


def _escaped(text: str) -> str:
    return escape(plain(text))

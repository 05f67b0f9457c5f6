"""Every use of Textual's private interface. Check these when Textual is upgraded."""

from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.content import Content
from textual.dom import DOMNode
from textual.geometry import Region
from textual.keys import _character_to_key
from textual.widget import Widget

if TYPE_CHECKING:
    from textual.widgets import Tree


def key_name(key: str) -> str:
    return _character_to_key(key) if len(key) == 1 else key


def bind(node: DOMNode, actions_by_key: dict[str, list[str]]) -> None:
    """`App.set_keymap` will not do: it can neither take a key away, nor leave two actions one key."""
    for key, actions in actions_by_key.items():
        node._bindings.key_to_bindings.pop(key, None)
        for action in actions:
            node._bindings.bind(key, action, priority=True)


async def run_binding(app: App[Any], key: str) -> bool:
    """Whether the key is bound to something that has now run."""
    return await app._check_bindings(key, priority=True) or await app._check_bindings(key)


def redraw_labels(tree: "Tree[Any]") -> None:
    """`refresh` would draw them from the tree's cache."""
    tree._invalidate()


def set_title(widget: Widget, title: Content) -> None:
    """Setting `border_title` would have the whole widget painted again, and not just its top line."""
    if title != widget._border_title:
        widget._border_title = title
        widget.refresh(Region(*-widget.content_offset, widget.outer_size.width, 1))

"""Every use of Textual's private interface. Check these when Textual is upgraded."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.content import Content
from textual.dom import DOMNode
from textual.drivers import linux_driver
from textual.geometry import Region
from textual.keys import _character_to_key
from textual.message import Message
from textual.widget import Widget

from ralph_tui.ui.pastes import Pastes

if TYPE_CHECKING:
    from textual.widgets import Tree


class Burst(events.Paste):
    """A line of text that came all at once, with the keys that it is if it was typed."""

    def __init__(self, text: str, keys: list[events.Key]) -> None:
        super().__init__(text)
        self.keys = keys


class _Parser(XTermParser):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self._pastes = Pastes()

    def feed(self, data: str) -> Iterable[Message]:
        marked = data and self._pastes.marked(data, time.monotonic())
        messages = list(super().feed(marked))
        keys = [message for message in messages if isinstance(message, events.Key)]
        return [Burst(data, keys)] if self._pastes.may_be_pasted(marked) else messages


def recognise_pastes() -> None:
    """Have Textual read the terminal through `Pastes`."""
    linux_driver.XTermParser = _Parser  # type: ignore[attr-defined]


def follow_theme(app: App[Any]) -> None:
    """Keep or convert the terminal's own colours, as the app's theme wants, before the app runs."""
    app._refresh_truecolor_filter(app.ansi_theme)


def key_name(key: str) -> str:
    return _character_to_key(key) if len(key) == 1 else key


def bind(node: DOMNode, actions_by_key: dict[str, list[str]]) -> None:
    """Bind each key to its actions, in place of what it did before.

    `App.set_keymap` will not do: it can neither take a key away, nor leave two actions one key.
    """
    for key, actions in actions_by_key.items():
        node._bindings.key_to_bindings.pop(key, None)
        for action in actions:
            node._bindings.bind(key, action, priority=True)


async def run_binding(app: App[Any], key: str) -> bool:
    """Run the key's binding, and tell whether it had one that ran."""
    return await app._check_bindings(key, priority=True) or await app._check_bindings(key)


def redraw_labels(tree: "Tree[Any]") -> None:
    """Draw a tree's labels anew. `refresh` would take them from the tree's cache."""
    tree._invalidate()


def set_title(widget: Widget, title: Content) -> None:
    """Set a widget's title, and repaint only its top line. Setting `border_title` would repaint all of it."""
    if title != widget._border_title:
        widget._border_title = title
        widget.refresh(Region(*-widget.content_offset, widget.outer_size.width, 1))

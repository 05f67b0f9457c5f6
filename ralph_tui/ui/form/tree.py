"""The repository's files as a tree, in which Space picks a file or a folder."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import BindingType
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from ralph_tui.brief.values import pattern_for
from ralph_tui.system.text import one_line
from ralph_tui.ui import internals

_MOST_ENTRIES = 500


class FileTree(Tree[str]):
    """A tree of files to pick from. A node's data is its path, and a folder's path ends in a slash."""

    BINDINGS: ClassVar[list[BindingType]] = [("space", "pick"), ("right", "unfold"), ("left", "fold")]
    ICON_NODE, ICON_NODE_EXPANDED = "▸ ", "▾ "

    def __init__(self, toggle: Callable[[str], None]) -> None:
        super().__init__("", "")
        self._files: tuple[str, ...] = ()
        self._toggle = toggle
        self._picked: Collection[str] = ()
        self.show_root, self.guide_depth = False, 2

    def offer(self, files: tuple[str, ...]) -> None:
        if files is not self._files:
            self._files = files
            self.clear()

    def on_focus(self) -> None:
        self.cursor_line = max(self.cursor_line, 0)

    def mark(self, patterns: Collection[str]) -> None:
        """Tick the picked paths. The tree is filled only now, since most users never open it."""
        if not self.root.children:
            self._fill(self.root)
            self.root.expand()
        if patterns != self._picked:
            self._picked = patterns
            internals.redraw_labels(self)

    def render_label(self, node: TreeNode[str], base_style: Style, style: Style) -> Text:
        box = "[x] " if pattern_for(node.data or "") in self._picked else "[ ] "
        label = super().render_label(node, base_style, style)
        return Text.assemble((box, base_style), "" if node.allow_expand else "  ", label)

    def action_pick(self) -> None:
        if self.cursor_node and self.cursor_node.data:
            self._toggle(pattern_for(self.cursor_node.data))

    def action_unfold(self) -> None:
        if self.cursor_node and self.cursor_node.allow_expand:
            self._fill(self.cursor_node)
            self.cursor_node.expand()

    def action_fold(self) -> None:
        node = self.cursor_node
        if node and not node.is_expanded and node.parent is not self.root:
            node = node.parent
        if node:
            self.move_cursor(node.collapse())

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[str]) -> None:
        self._fill(event.node)

    def _fill(self, node: TreeNode[str]) -> None:
        folder = node.data or ""
        if node.children:
            return
        inside = (path[len(folder) :].partition("/") for path in self._files if path.startswith(folder))
        counts = Counter(name + slash for name, slash, _ in inside if name)
        for name in sorted(counts, key=lambda name: (not name.endswith("/"), name.lower()))[:_MOST_ENTRIES]:
            label = Text.assemble(one_line(name), (f" {counts[name]}" if name.endswith("/") else "", "dim"))
            node.add(label, folder + name, allow_expand=name.endswith("/"))

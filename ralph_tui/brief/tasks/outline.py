"""Markdown as a tree of headings and list items. It is CommonMark, so code and comments hold no boxes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ralph_tui.brief.tasks import labels
from ralph_tui.brief.tasks.task import UnreadableError

BOX = r"\[[ \xa0]{0,3}([xX✓✔~>!/?-]?)[ \xa0]{0,3}\]"
DONE_MARKS = ("x", "X", "✓", "✔")
# A line may still have its bullet, if it is indented too far to begin a list.
_BOX = re.compile(rf"(?:[-*+] +)?[*_]{{0,2}}{BOX}(?![(\[:])(\\?\*(?=\s))?\s*(\S.*)")
# Bullets as they are mistyped or pasted. CommonMark would join their tasks to the one above.
_LOOSE_BULLET = re.compile(rf"^([ \t]*)(?:([-+]|\d{{1,9}}[.)])|[•–] *)(?={BOX})", re.MULTILINE)
_STARRED_NUMBER = re.compile(r"^(\d+(?:\.\d+)*\.?)\\?\*(?=\s)")
_DEEPEST = 100


@dataclass(slots=True, eq=False)
class Node:
    first: int
    last: int
    """With `first`, the range of the node's lines, including all that is under it."""
    title: str = ""
    level: int = 0
    """The level of a heading; 0 for a list item."""
    mark: str | None = None
    """What is in its box, if it has one."""
    box_line: int = 0
    is_starred: bool = False
    number: str = ""
    """What a numbered list calls it."""
    lead_in: str = ""
    """The paragraph above its list."""
    lines: list[str] = field(default_factory=list)
    """Its own prose after the title."""
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def boxes(self) -> list["Node"]:
        return [node for node in self.walk() if node.mark is not None]

    def remarks(self) -> Iterator[str]:
        """Yield the node's prose and plain bullets, without what belongs to a box or a heading under it."""
        yield from self.lines
        for child in self.children:
            if child.mark is None and not child.level:
                yield child.title
                yield from child.remarks()

    def listed_needs(self, is_story: bool) -> Iterator[str]:
        """Yield each plain bullet under a label such as “Depends on:”, as a line with that label."""
        for child in self.children:
            if child.mark is None and (is_story or not child.level):
                above = child.lead_in or (self.lines[-1] if self.lines and not self.level else self.title)
                if not child.level and labels.is_needs_label(above.rpartition("\n")[2]):
                    yield f"Depends on: {child.title}"
                yield from child.listed_needs(is_story)

    def set_title(self, line: str, number: int) -> None:
        self.title = line
        if box := _BOX.match(line):
            self.mark, self.is_starred, self.title, self.box_line = box[1], bool(box[2]), box[3], number
            self.title, stars = _STARRED_NUMBER.subn(r"\1", self.title)
            self.is_starred |= bool(stars)


def parse(text: str) -> Node:
    from markdown_it import MarkdownIt  # Slow to import, and only a run with a task list needs it.

    end = text.count("\n") + 1
    path, lead_in = [Node(0, end, level=-1)], ""
    text = _LOOSE_BULLET.sub(lambda found: f"{found[1]}{found[2] or '-'} ", text)
    tokens = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).disable("inline").parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser drops what lies deeper.
        raise UnreadableError("is nested too deeply. Simplify it")
    for index, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and not token.level:
            while path[-1].level >= int(token.tag[1]):
                path.pop().last = first
            node, lead_in = Node(first, end, level=int(token.tag[1])), ""
        elif token.type == "list_item_open":
            node = Node(first, last, number=token.info, lead_in=lead_in if path[-1].level else "")
        else:
            if token.type == "list_item_close":
                path.pop()
            elif token.type == "inline":
                opener = tokens[index - 1]
                is_heading = opener.type == "heading_open" and not opener.level
                is_title = is_heading or tokens[index - 2].type == "list_item_open"
                has_box = _add_paragraph(path[-1], token.content, first, is_title)
                lead_in = lead_in if opener.level or is_heading or has_box else token.content
            continue
        path[-1].children.append(node)
        path.append(node)
    return path[0]


def _add_paragraph(parent: Node, paragraph: str, first: int, is_title: bool) -> bool:
    """Add a paragraph's lines to the tree, and tell whether the paragraph is a task's.

    A line that begins with a box is an item, even outside a list.
    """
    owner, lines = parent, [line.strip() for line in paragraph.split("\n")]
    earlier = parent.children[-1] if parent.children else None
    if parent.level and earlier and earlier.mark is not None and labels.begins_with_a_check(lines[0]):
        owner = earlier
    for number, line in enumerate(lines, first):
        if is_title and number == first:
            parent.set_title(line, number)
        elif _BOX.match(line):
            parent.children.append(owner := Node(number, number + 1))
            owner.set_title(line, number)
        else:
            owner.lines.append(line)
            owner.last = max(owner.last, number + 1)
    return owner is not parent

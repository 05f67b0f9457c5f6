"""Task lists in Markdown. It is parsed as CommonMark, so boxes in code and comments do not count."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ralph_tui.tasks.task import Task, TaskList, UnreadableError

_BOX = re.compile(r"[*_]{0,2}\[([ xX✓✔~>!/?-]?)\](?![(\[:])\s*(\S.*)")
_DONE = ("x", "X", "✓", "✔")
_CANCELLED = "-"
_LEGEND = re.compile(r"\W*(?:(?:status )?(?:key|legend)|图例)\W*$", re.IGNORECASE)
_ANY_BOX = re.compile(r"\[[ xX]\]")
_CONFLICT = re.compile(r"^<{7} .*^>{7} ", re.MULTILINE | re.DOTALL)


class _Box(NamedTuple):
    mark: str
    title: str
    first: int
    last: int
    """Its lines, with what is nested under it."""


def read(text: str) -> TaskList:
    lines = text.split("\n")
    # By where each ends, so that a task comes after its own subtasks.
    boxes = sorted(_boxes(text), key=lambda box: (box.last, -box.first))
    kept = [box for box in boxes if box.mark != _CANCELLED]
    tasks = [Task(b.title, b.mark in _DONE, "\n".join(lines[b.first : b.last]).strip()) for b in kept]
    if tasks:
        return TaskList(tasks, "has an unresolved merge conflict" if _CONFLICT.search(text) else None)
    if _ANY_BOX.search(text) and not boxes:
        raise UnreadableError("has boxes only in code, tables or sentences. Begin each task with `- [ ]`")
    raise UnreadableError("has no task. Write each one as a line like `- [ ] Draw the chart`")


def _boxes(text: str) -> Iterator[_Box]:
    from markdown_it import MarkdownIt  # Slow to import, and only a run with a task list needs it.

    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    in_legend = False
    for index, token in enumerate(tokens):
        if token.type != "inline" or token.map is None:
            continue
        if tokens[index - 1].type == "heading_open":
            in_legend = bool(_LEGEND.match(token.content))
        item = tokens[index - 2]
        item_end = item.map[1] if item.type == "list_item_open" and item.map else None
        for offset, line in enumerate([] if in_legend else token.content.split("\n")):
            if box := _BOX.match(line.strip()):
                first = token.map[0] + offset
                last = item_end if item_end and not offset else first + 1
                yield _Box(box[1], box[2].strip(" *_"), first, last)

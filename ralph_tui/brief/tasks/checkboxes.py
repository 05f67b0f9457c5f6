"""Task lists in Markdown: plain checkboxes, PRDs, and the plans of spec-kit, Kiro, OpenSpec and ralphex."""

import re
from typing import NamedTuple

from ralph_tui.brief.tasks import headings, labels, legend, links, outline, waves
from ralph_tui.brief.tasks.links import Entry, Mention
from ralph_tui.brief.tasks.outline import DONE_MARKS, Node
from ralph_tui.brief.tasks.task import LONGEST_CONTEXT, Task, TaskList, TaskState, UnreadableError
from ralph_tui.system.text import clip

_ANY_BOX = re.compile(r"\[[ xX]\]")
_KIRO = re.compile(r"^[ \t]*- _Requirements?: ", re.MULTILINE)


class _Inherited(NamedTuple):
    """What a task inherits from the headings and tasks that it stands under."""

    context: tuple[str, ...] = ()
    parent: int | None = None
    aside: TaskState | None = None
    priority: float = labels.MEDIUM
    is_parallel: bool = False
    is_sequence: bool = False


def read(file: str, text: str) -> TaskList:
    root = outline.parse(text)
    reader = _Reader(file, text, root)
    reader.visit(root, _Inherited())
    entries, stated = reader.entries, waves.stated_in(text)
    if all(entry.task.state == "cancelled" for entry in entries):
        if _ANY_BOX.search(text) and not root.boxes():
            raise UnreadableError("has boxes only in code, tables or sentences. Begin each task with `- [ ]`")
        raise UnreadableError("has no task. Write each one as a line like `- [ ] Draw the chart`")
    has_waves = any(entry.task.id in stated for entry in entries)
    has_conflict = "\n<<<<<<< " in f"\n{text}" and "\n>>>>>>> " in text
    listed = links.link(
        waves.arranged(entries, stated) if has_waves else entries,
        "has an unresolved merge conflict" if has_conflict else None,
        has_groups=has_waves or reader.uses_marks,
    )
    return listed._replace(passed_over=tuple(labels.name_of(node.title) for node in reader.doubtful))


class _Reader:
    def __init__(self, file: str, text: str, root: Node) -> None:
        self.entries: list[Entry] = []
        self.uses_marks = any(labels.is_parallel(node.title) for node in root.walk()) or "[P]" in text
        self._lines, self._legend, folders = text.split("\n"), legend.boxes_in(root), file.split("/")
        # Kiro and OpenSpec carry out their lists from top to bottom, and a dash finishes no task in either.
        self._is_sequence = ".kiro" in folders or "openspec" in folders or _KIRO.search(text) is not None
        self._is_dash_open = self._is_sequence or legend.has_open_dash(text, root, self._legend)
        titled = [node for node in root.walk() if node.level > 0]
        tops = [node for node in titled if node.level == 1]
        # The title of the document says what all of it is about: it is no story, and sets nothing aside.
        self._title = tops[0] if tops == titled[:1] and tops else None
        bare, self.doubtful = headings.without_boxes(root)
        self._bare = set(bare) - {self._title}
        self._has_task_headings = bool(self._bare) or any(
            headings.names_a_task(node) and headings.is_story(node)
            for node in titled
            if node is not self._title
        )
        self._details = {
            id_: node
            for node in titled
            if (id_ := headings.id_of(node)) and (id_[0].isalpha() or headings.names_a_task(node))
        }
        self._section = 0
        self._last_batch: tuple[int, bool] | None = None
        self._by_id: dict[str, tuple[_Inherited, int]] = {}
        self._last_subtask: dict[int | None, int] = {}

    def visit(self, node: Node, above: _Inherited) -> None:
        if node in self._legend:
            return
        if node in self._bare or self._is_story(node):
            self._add(node, above, node.boxes() or [node], is_story=True)
            return
        self._section += node.level > 0
        above = self._under(node, above) if node.mark is None else self._add(node, above, [node])
        for child in node.children:
            self.visit(child, above)

    def _is_story(self, node: Node) -> bool:
        if node.level <= 0 or node is self._title or self._legend.issuperset(node.boxes()):
            return False
        # Where headings are the tasks, the boxes of a closing checklist are one more task.
        return headings.is_story(node) or (self._has_task_headings and headings.is_checklist(node))

    def _under(self, node: Node, above: _Inherited) -> _Inherited:
        """Return what the tasks inherit that stand under a heading, or under a bullet with no box."""
        if not node.children:
            return above
        is_title = node is self._title
        aside = None if is_title else labels.aside_under(labels.without_emphasis(node.title))
        return above._replace(
            context=(*above.context, self._opening(node)),
            aside=aside or above.aside,
            is_sequence=above.is_sequence or (node.level > 0 and not is_title and headings.is_sequence(node)),
        )

    def _add(self, node: Node, above: _Inherited, boxes: list[Node], is_story: bool = False) -> _Inherited:
        """Add the task of this node, and return what its subtasks inherit."""
        name = labels.name_of(node.title)
        id_, title = labels.split_id(name)
        # Kiro also writes 1.1 beside its parent 1, and not under it.
        numbered, section = self._by_id.get((id_ or "").rpartition(".")[0], (above, None))
        if above.parent is None and section == self._section:
            above = numbered
        said = [line for part in node.walk() for line in (part.title, *part.lines)][1:] if is_story else []
        said = said or list(node.remarks())
        aside = "optional" if node.is_starred else labels.aside_in(title, said) or above.aside
        priority = labels.priority_in([title, *said])
        priority = above.priority if priority is None else priority
        is_parallel = above.is_parallel or labels.is_parallel(node.title)
        boxes = [box for box in boxes if not (self._is_cancelled(box) or (is_story and _is_optional(box)))]
        is_new_lead_in = node.lead_in and not (above.context and node.lead_in[:200] in above.context[-1])
        context = (*above.context, clip(node.lead_in, LONGEST_CONTEXT)) if is_new_lead_in else above.context
        text = "\n".join(self._lines[node.first : node.last]).strip()
        is_unboxed = boxes == [node] and node.mark is None
        is_alone = is_story or above.is_sequence or self._is_sequence
        if details := self._details_of(node, id_):
            text, context = f"{text}\n\n{details}", ()
        task = Task(
            name=name,
            title=title or name,
            id=id_,
            state="done" if is_unboxed and labels.says_finished(title, said) else _state(boxes, aside),
            text=text,
            context=tuple(filter(None, context)),
            priority=priority,
            section=self._section,
            batch=self._batch(is_parallel if self.uses_marks else not is_alone),
            checks=tuple(filter(None, map(labels.check_in, [node.title, *said]))),
            tests=tuple(dict.fromkeys(path for line in said for path in labels.tests_in(line))),
            boxes=tuple(labels.name_of(box.title) for box in boxes if is_story and box is not node),
            location=tuple(box.first if is_unboxed else box.box_line for box in boxes),
        )
        needs = labels.mentions([node.title, *said, *node.listed_needs(is_story)])
        mentions = [Mention(*found) for found in needs]
        # A marked task may run beside others, but its unmarked subtasks follow each other.
        is_a_step = above.is_parallel and not labels.is_parallel(node.title)
        follows, number = self._last_subtask.get(above.parent) if is_a_step else None, len(self.entries)
        if task.state in ("open", "done"):
            self._last_subtask[above.parent] = number
        self.entries.append(Entry(task, mentions, above.parent, node.number, follows))
        under = _Inherited(
            (*context, self._opening(node)), number, aside, priority, is_parallel, above.is_sequence
        )
        if id_:
            self._by_id[id_] = under, self._section
        return under

    def _details_of(self, box: Node, id_: str | None) -> str:
        """Return the text under the heading that has this task's id.

        A list may only name its tasks, and describe each under such a heading.
        """
        heading = None if box.level or labels.is_step(box.title) else self._details.pop(id_ or "", None)
        if heading is None or heading in self._bare or headings.is_story(heading):
            return ""
        end = next((inner.first for inner in heading.boxes()), heading.last)
        is_under_it = heading.first < box.first < heading.last
        return "" if is_under_it else "\n".join(self._lines[heading.first : end]).strip()

    def _is_cancelled(self, box: Node) -> bool:
        return box.mark == "-" and not self._is_dash_open

    def _batch(self, may_share: bool) -> int:
        earlier, self._last_batch = self._last_batch, (self._section, may_share)
        is_shared = may_share and earlier == self._last_batch
        return self.entries[-1].task.batch if is_shared else len(self.entries)

    def _opening(self, node: Node) -> str:
        """Return a node's text, up to the first box or heading under it."""
        inner = (child.first for child in node.children if child.level or child.boxes())
        return clip("\n".join(self._lines[node.first : next(inner, node.last)]).strip(), LONGEST_CONTEXT)


def _state(boxes: list[Node], aside: TaskState | None) -> TaskState:
    if not boxes:
        return "cancelled"
    return "done" if all(box.mark in DONE_MARKS for box in boxes) else aside or "open"


def _is_optional(box: Node) -> bool:
    return box.mark not in DONE_MARKS and (box.is_starred or labels.aside_in(box.title, ()) == "optional")

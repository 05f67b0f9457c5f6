"""Task lists in Markdown: plain checkboxes, PRDs, and the plans of spec-kit, Kiro, OpenSpec and ralphex."""

import re
import string
from typing import NamedTuple

from ralph_tui.brief.tasks import labels, links, outline
from ralph_tui.brief.tasks.links import Entry, Mention
from ralph_tui.brief.tasks.outline import DONE_MARKS, Node
from ralph_tui.brief.tasks.task import LONGEST_CONTEXT, Task, TaskList, TaskState, UnreadableError
from ralph_tui.system.text import clip

_LEGEND = re.compile(r"\W*(?:(?:status )?(?:key|legend)|图例)\W*", re.IGNORECASE)
_STORY = re.compile(r"\W{0,4}(?:(?i:task|iteration|(?:user )?story) #?[A-Z-]{0,6}|[A-Z]{1,10}-|US|T)\d")
_ACCEPTANCE = re.compile(r"\W{0,4}(?:acceptance(?: criteria)?|验收标准)\W{0,4}", re.IGNORECASE)
_OWN_ID = re.compile(r"T-?\d+[a-z]?|T?\d+(?:\.\d+)+")
_ANY_BOX = re.compile(r"\[[ xX]\]")
_KIRO = re.compile(r"^[ \t]*- _Requirements?: ", re.MULTILINE)


class _Inherited(NamedTuple):
    """What a task inherits from the headings and tasks that it stands under."""

    context: tuple[str, ...] = ()
    parent: int | None = None
    aside: TaskState | None = None
    priority: float = labels.MEDIUM
    is_parallel: bool = False


def read(file: str, text: str) -> TaskList:
    root = outline.parse(text)
    reader = _Reader(text, root, is_kiro=".kiro" in file.split("/") or _KIRO.search(text) is not None)
    reader.visit(root, _Inherited())
    if any(entry.task.state != "cancelled" for entry in reader.entries):
        has_conflict = "\n<<<<<<< " in f"\n{text}" and "\n>>>>>>> " in text
        return links.link(reader.entries, "has an unresolved merge conflict" if has_conflict else None)
    if _ANY_BOX.search(text) and not root.boxes():
        raise UnreadableError("has boxes only in code, tables or sentences. Begin each task with `- [ ]`")
    raise UnreadableError("has no task. Write each one as a line like `- [ ] Draw the chart`")


class _Reader:
    def __init__(self, text: str, root: Node, is_kiro: bool) -> None:
        self.entries: list[Entry] = []
        self._lines, self._is_kiro = text.split("\n"), is_kiro
        self._uses_marks = labels.is_parallel(text)
        headings = [node for node in root.walk() if node.level > 0]
        tops = [node for node in headings if node.level == 1]
        # The title of the document says what all of it is about: it is no story, and sets nothing aside.
        self._title = tops[0] if tops == headings[:1] and tops else None
        self._details = {id_: node for node in headings if (id_ := _id_of(node)) and id_[0].isalpha()}
        self._section = 0
        self._last_batch: tuple[int, bool] | None = None
        self._by_id: dict[str, tuple[_Inherited, int]] = {}

    def visit(self, node: Node, above: _Inherited) -> None:
        if node.level > 0 and _LEGEND.fullmatch(node.title[:100]):
            children = [child for child in node.children if child.level]
        elif node.level > 0 and node is not self._title and _is_story(node):
            self._add(node, above, node.boxes(), is_story=True)
            return
        else:
            children = node.children
            self._section += node.level > 0
            above = self._under(node, above) if node.mark is None else self._add(node, above, [node])
        for child in children:
            self.visit(child, above)

    def _under(self, node: Node, above: _Inherited) -> _Inherited:
        """Return what the tasks inherit that stand under a heading, or under a bullet with no box."""
        if not node.children:
            return above
        is_title = node is self._title
        aside = None if is_title else labels.aside_under(labels.without_emphasis(node.title))
        return above._replace(context=(*above.context, self._opening(node)), aside=aside or above.aside)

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
        if details := self._details_of(node, id_):
            text, context = f"{text}\n\n{details}", ()
        task = Task(
            name=name,
            title=title or name,
            id=id_,
            state=_state(boxes, aside),
            text=text,
            context=tuple(filter(None, context)),
            priority=priority,
            section=self._section,
            batch=self._batch(is_parallel if self._uses_marks else not is_story),
            checks=tuple(filter(None, map(labels.check_in, said))),
            boxes=tuple(labels.name_of(box.title) for box in boxes if is_story),
            location=tuple(box.box_line for box in boxes),
        )
        needs = labels.mentions([node.title, *said, *node.listed_needs(is_story)])
        mentions = [Mention(*found) for found in needs]
        self.entries.append(Entry(task, mentions, above.parent, alias=node.number))
        under = _Inherited(
            (*context, self._opening(node)), len(self.entries) - 1, aside, priority, is_parallel
        )
        if id_:
            self._by_id[id_] = under, self._section
        return under

    def _details_of(self, box: Node, id_: str | None) -> str:
        """Return the text under the heading that has this task's id.

        A list may only name its tasks, and describe each under such a heading.
        """
        heading = None if box.level else self._details.pop(id_ or "", None)
        if heading is None or _is_story(heading):
            return ""
        end = next((inner.first for inner in heading.boxes()), heading.last)
        is_under_it = heading.first < box.first < heading.last
        return "" if is_under_it else "\n".join(self._lines[heading.first : end]).strip()

    def _is_cancelled(self, box: Node) -> bool:
        """Tell whether a box has a dash that cancels it.

        In Kiro a dash means that the task is in progress.
        """
        return box.mark == "-" and not self._is_kiro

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


def _id_of(node: Node) -> str | None:
    return labels.split_id(labels.name_of(node.title))[0]


def _is_story(heading: Node) -> bool:
    """Tell whether the boxes under a heading are the steps or the acceptance criteria of one task."""
    under = [node for node in heading.walk() if node is not heading]
    headings = [node for node in under if node.level]
    boxes = [node for node in under if node.mark is not None]
    if not boxes or any(_STORY.match(node.title) for node in headings):
        return False
    if _STORY.match(heading.title):
        series = (_id_of(heading) or "").rstrip(string.digits)
        ids = list(filter(None, map(_id_of, boxes)))
        if series and any(id_.rstrip(string.digits) == series for id_ in ids):
            return False
        return not any(map(_OWN_ID.fullmatch, ids)) or _has_only_criteria(heading)
    return heading.level > 1 and _has_only_criteria(heading)


def _has_only_criteria(heading: Node) -> bool:
    def is_labelled(node: Node) -> bool:
        return any(_ACCEPTANCE.fullmatch(line) for line in (node.title, node.lead_in.rpartition("\n")[2]))

    holders = [child for child in heading.children if child.boxes()]
    # Several such lists under one heading belong to several stories, whose titles are not headings.
    labelled = sum(bool(_ACCEPTANCE.fullmatch(line)) for line in heading.remarks())
    return labelled <= 1 and all(map(is_labelled, holders))

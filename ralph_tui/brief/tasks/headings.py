"""What a heading in a Markdown list stands for: one task, a sequence of steps, or only a section."""

import re
import string

from ralph_tui.brief.tasks import labels
from ralph_tui.brief.tasks.outline import Node

_STORY = re.compile(r"\W{0,4}(?:(?i:task|iteration|(?:user )?story) #?[A-Z-]{0,6}|[A-Z]{1,10}-|US|T)\d")
_TASK = re.compile(rf"\W{{0,4}}(?i:{labels.TASK_WORDS}) ?#?[A-Z-]{{0,6}}\d")
_NUMBERED = re.compile(r"\W{0,4}([^\W\d]+(?: [^\W\d]+)?) ?#?(\d+)")
_SECTION = re.compile(
    r"(?i)(?:\w+ )?(?:phase|part|section|stage|milestone|sprint|wave|batch|group|round|epic|tier|track"
    r"|week|day|priority|release|version|story|[pv])"
)
_ACCEPTANCE = re.compile(r"\W{0,4}(?:acceptance(?: criteria)?|验收标准)\W{0,4}", re.IGNORECASE)
_CHECKLIST = re.compile(r"(?i)criteria|checklist|definition of done|verification|验收")
_OWN_ID = re.compile(r"T-?\d+[a-z]?|T?\d+(?:\.\d+)+")


def id_of(node: Node) -> str | None:
    return labels.split_id(labels.name_of(node.title))[0]


def is_story(heading: Node) -> bool:
    """Tell whether the boxes under a heading are the steps or the acceptance criteria of one task."""
    boxes = _boxes_under(heading)
    if not boxes or _has_stories_under_it(heading):
        return False
    if _STORY.match(heading.title):
        series = (id_of(heading) or "").rstrip(string.digits)
        ids = list(filter(None, map(id_of, boxes)))
        if series and any(id_.rstrip(string.digits) == series for id_ in ids):
            return False
        return not any(map(_OWN_ID.fullmatch, ids)) or _has_only_criteria(heading)
    if is_sequence(heading) and _are_numbered_steps(boxes):
        return True
    return heading.level > 1 and _has_only_criteria(heading)


def is_sequence(heading: Node) -> bool:
    """Tell whether a heading is a word and a number, in any language, and may name a single job."""
    numbered = _NUMBERED.match(heading.title[:100])
    return bool(numbered and not _SECTION.fullmatch(numbered[1]))


def names_a_task(heading: Node) -> bool:
    return bool(_TASK.match(heading.title) or _STORY.match(heading.title))


def is_checklist(heading: Node) -> bool:
    """Tell whether the boxes under a heading are conditions for the whole, such as “Success criteria”."""
    is_flat = not any(node.level for node in heading.children) and not any(map(id_of, heading.boxes()))
    return bool(is_flat and _CHECKLIST.search(heading.title))


def without_boxes(root: Node) -> tuple[list[Node], list[Node]]:
    """Return the headings with no box under them that are tasks, and those that only may be.

    A heading is neither if a box elsewhere has its id or title, since it then describes that box.
    """
    boxes = [box for box in root.boxes() if not box.level]
    named = (box for box in boxes if not labels.is_step(box.title))
    taken = {key for box in named for key in labels.split_id(labels.name_of(box.title))}
    bare = [node for node in root.walk() if node.level > 0 and not _boxes_under(node)]
    bare = [
        node for node in bare if taken.isdisjoint(filter(None, labels.split_id(labels.name_of(node.title))))
    ]
    likely = [node for node in bare if names_a_task(node) and not _has_stories_under_it(node)]
    if not boxes:
        return likely or _longest_series(bare), []
    # Next to a list of boxes, a story may be a requirement that those boxes carry out.
    sure = [node for node in likely if _TASK.match(node.title)]
    has_stories = any(node.level > 0 and is_story(node) and names_a_task(node) for node in root.walk())
    doubtful = [node for node in likely if node not in sure and not has_stories]
    return sure, doubtful if doubtful[1:] else []


def _longest_series(nodes: list[Node]) -> list[Node]:
    """Return the longest series of headings with one level and one word before their numbers."""
    series: dict[tuple[int, str], list[Node]] = {}
    for node in nodes:
        if numbered := _NUMBERED.match(node.title[:100]):
            series.setdefault((node.level, numbered[1].casefold()), []).append(node)
    longest = max(series.values(), key=len, default=[])
    return longest if longest[1:] else []


def _boxes_under(heading: Node) -> list[Node]:
    return [node for node in heading.boxes() if node is not heading]


def _has_stories_under_it(heading: Node) -> bool:
    return any(node.level and node is not heading and names_a_task(node) for node in heading.walk())


def _are_numbered_steps(boxes: list[Node]) -> bool:
    """Tell whether the boxes count from 1 with one word, as in “Step 1” and “Step 2”."""
    found = [_NUMBERED.match(box.title[:100]) for box in boxes]
    words = {match[1] for match in found if match and len(match[1]) > 1 and not match[1].isupper()}
    numbers = [match[2] for match in found if match]
    is_a_task_word = _TASK.match(boxes[0].title)
    return len(words) == 1 and numbers == [str(n + 1) for n in range(len(boxes))] and not is_a_task_word


def _has_only_criteria(heading: Node) -> bool:
    def is_labelled(node: Node) -> bool:
        return any(_ACCEPTANCE.fullmatch(line) for line in (node.title, node.lead_in.rpartition("\n")[2]))

    holders = [child for child in heading.children if child.boxes()]
    # Several such lists under one heading belong to several stories, whose titles are not headings.
    labelled = sum(bool(_ACCEPTANCE.fullmatch(line)) for line in heading.remarks())
    return labelled <= 1 and all(map(is_labelled, holders))

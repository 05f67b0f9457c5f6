"""The sections of a brief's task, found by their headings in English or Chinese."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ralph_tui.system.markdown import fenced_lines

# In the order in which a brief has them.
HEADINGS = {
    "Role": r"role(?: (?:and|&) background)?|background|context|角色(?:[与和及]背景|设定|定义)?|背景",
    "Goal": r"goals?|task|objectives?|(?:任务|核心)?目标|任务",
    "Allowed": r"allowed(?: \w+)?|scope|允许.{0,6}|范围",
    "Forbidden": r"forbidden(?: \w+)?|prohibit\w+|禁止.{0,6}",
    "Acceptance": r"acceptance(?: criteria)?|definition of done|done when|(?:验收|完成)(?:标准|条件)?",
    "Work log": r"work ?log|(?:工作)?日志.{0,4}",
}
RESTATED = {
    "Allowed": {"allowed_paths": "- Change only: "},
    "Forbidden": {"forbidden_paths": "- Never change: "},
    "Acceptance": {"check": "- These exit 0: ", "tasks": "- Every task is ticked in: "},
}
"""For each section, the keys that the form restates in it, with the words that begin each such line."""
_HEADING = re.compile(r"^(#{1,3})[ \t\xa0]+([^\n]*)\n?", re.MULTILINE)
_DECORATION = re.compile(r"^[\W\d]*(?:[一二三四五六七八九]、)?|[（(].*|\W+$")


class Section(NamedTuple):
    start: int
    """Where its heading begins."""
    text_start: int
    end: int
    level: int


def find(task: str) -> dict[str, Section]:
    """Return the task's sections by name.

    A section runs up to the next one, or up to another heading that is not deeper than its own.
    """
    headings = [(found, _name_of(found[2])) for found in _headings(task)]
    sections: dict[str, Section] = {}
    for index, (heading, name) in enumerate(headings):
        if name and name not in sections:
            level = len(heading[1])
            following = headings[index + 1 :]
            ends = (later.start() for later, other in following if other or len(later[1]) <= level)
            sections[name] = Section(heading.start(), heading.end(), next(ends, len(task)), level)
    return sections


def text_of(task: str, name: str) -> str:
    section = find(task).get(name)
    return task[section.text_start : section.end].strip() if section else ""


def goal(task: str) -> str:
    """Return the text of the Goal section, or else the text before the other sections."""
    found = find(task)
    if "Goal" in found:
        return text_of(task, "Goal")
    return lead(task, found).strip() or task


def lead(task: str, found: dict[str, Section]) -> str:
    """Return the text before the first section."""
    return task[: min((section.start for section in found.values()), default=len(task))]


def heading_marks(found: dict[str, Section]) -> str:
    """Return the # signs for a new section's heading, which is as deep as the deepest so far."""
    return "#" * max((section.level for section in found.values()), default=2)


def with_section(task: str, name: str, text: str) -> str:
    """Return the task with this section replaced or added. Nothing outside it changes."""
    found = find(task)
    body = f"{text.strip()}\n\n" if text.strip() else "\n"
    if section := found.get(name):
        heading = task[: section.text_start].removesuffix("\n")
        return f"{heading}\n{body}{task[section.end :]}".rstrip() + "\n"
    order = list(HEADINGS)
    offset = min((found[n].start for n in order[order.index(name) :] if n in found), default=len(task))
    before = f"{task[:offset].rstrip()}\n\n" if task[:offset].strip() else ""
    return f"{before}{heading_marks(found)} {name}\n{body}{task[offset:]}".rstrip() + "\n"


def without_restated(text: str, keys: Collection[str]) -> str:
    """Return the text without the lines that restate these keys. One is stale once its key changes."""
    for lead in (lead for leads in RESTATED.values() for key, lead in leads.items() if key in keys):
        text = re.sub(rf"(?m)^{lead}`[^`\n]*`(?:, `[^`\n]*`)*(?:\n|\Z)", "", text)
    return text


def contained(text: str, level: int) -> str:
    """Fit text into a section of this level: headings that would end it turn bold, and open fences close."""
    # If a paragraph that follows would be fenced, the last fence is open.
    if (after := text.count("\n") + 2) in (fenced := fenced_lines(f"{text}\n\nafter")):
        opening = text.split("\n")[max(set(range(-1, after)) - fenced) + 1].lstrip()
        text += "\n" + opening.removesuffix(opening.lstrip("`~"))
    for found in reversed(_headings(text)):
        if len(found[1]) <= level or _name_of(found[2]):
            text = f"{text[: found.start()]}**{found[2].strip()}**\n{text[found.end() :]}"
    return text


def _headings(text: str) -> list[re.Match[str]]:
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    fenced = {starts[number] for number in fenced_lines(text)}
    return [found for found in _HEADING.finditer(text) if found.start() not in fenced]


def _name_of(title: str) -> str | None:
    bare = _DECORATION.sub("", title.strip()[:80]).strip()
    return next((name for name, words in HEADINGS.items() if re.fullmatch(words, bare, re.IGNORECASE)), None)

"""Lists that keep each task in a Markdown file of its own, as Backlog.md does.

A folder of such files is passed around as one value, so that all else can treat it as it treats a file.
"""

import re
from collections.abc import Mapping

import msgspec

from ralph_tui.brief.tasks import labels, links, outline
from ralph_tui.brief.tasks.links import Entry, Mention
from ralph_tui.brief.tasks.outline import DONE_MARKS
from ralph_tui.brief.tasks.task import Task, TaskList, TaskState, UnreadableError

_FOLDER = b"\0folder\0"
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)
# Such files often hold `assignee: [@name]`, which YAML does not allow.
_FIELD = re.compile(r"^(\w+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_CRITERION = re.compile(r"^- \[.\] #\d", re.MULTILINE)


def pack(files: Mapping[str, bytes]) -> bytes:
    return _FOLDER + msgspec.msgpack.encode(dict(sorted(files.items())))


def unpack(data: bytes) -> dict[str, bytes] | None:
    """Return a folder's files by name, or None if the data is that of a single file."""
    if not data.startswith(_FOLDER):
        return None
    return msgspec.msgpack.decode(data.removeprefix(_FOLDER), type=dict[str, bytes])


def is_one_task(file: str, text: str) -> bool:
    is_from_backlog = "backlog" in file.lower() or _CRITERION.search(text)
    return bool(is_from_backlog and _fields(text).keys() >= {"id", "title", "status"})


def read(texts: Mapping[str, str]) -> TaskList:
    """Read a task from each file that has front matter."""
    fields = {
        name: found for name, text in texts.items() if (found := _fields(text)).keys() & {"id", "title"}
    }
    if not fields:
        raise UnreadableError("is a folder without task files. Name the list itself, such as tasks.md")
    ids = {name: found.get("id", name) for name, found in fields.items()}
    names = sorted(ids, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), ids[name].lower()))
    places = {labels.normal_id(ids[name]): number for number, name in enumerate(names)}
    exact = {ids[name]: number for number, name in enumerate(names)}
    entries = []
    for name in names:
        # Backlog.md moves finished tasks to another folder, so a need that is not here is met.
        needs = re.findall(r"\w[\w.-]*", fields[name].get("dependencies", ""))
        mentions = [Mention(need) for need in needs if labels.normal_id(need) in places]
        parent = fields[name].get("parent_task_id") or fields[name].get("parent", "")
        place = exact.get(parent, places.get(labels.normal_id(parent)))
        entries.append(Entry(_task(name, texts[name], fields[name]), mentions, place))
    return links.link(entries)


def _task(file: str, text: str, fields: dict[str, str]) -> Task:
    root = outline.parse(text)
    boxes, lines = root.boxes(), text.split("\n")
    id_, title = fields.get("id"), fields.get("title", "")
    status = [number for number, line in enumerate(lines) if line.startswith("status:")][:1]
    said = [line for node in root.walk() for line in (node.title, *node.lines)]
    priority = labels.priority(fields.get("priority"))
    return Task(
        name=f"{id_ or ''} {title}".strip(),
        title=title or id_ or file,
        id=id_,
        state=_state(fields.get("status", ""), [box.mark in DONE_MARKS for box in boxes]),
        text=text.strip(),
        priority=labels.MEDIUM if priority is None else priority,
        checks=tuple(filter(None, map(labels.check_in, said))),
        boxes=tuple(labels.name_of(box.title) for box in boxes),
        location=(file, *status, *(box.box_line for box in boxes)),
    )


def _state(status: str, ticked: list[bool]) -> TaskState:
    if state := labels.STATE_WORDS.get(re.sub("[ _]", "-", status.lower())):
        return state
    return "done" if ticked and all(ticked) else "open"


def _fields(text: str) -> dict[str, str]:
    front = _FRONT_MATTER.match(text)
    found = _FIELD.findall(front[1]) if front else []
    return {name: " ".join(re.sub(r"^ *[>|]-?\n", "", value).split()).strip("'\"") for name, value in found}

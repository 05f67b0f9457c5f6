"""Reading a task list, in the format that its name says."""

import functools
import json
import posixpath
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from ralph_tui.brief.tasks import checkboxes, documents, items, task_files
from ralph_tui.brief.tasks.task import TaskList, UnreadableError
from ralph_tui.system.files import decode
from ralph_tui.system.text import plain

Format = Literal["markdown", "json", "json-lines", "yaml"]
Content = Callable[[str], bytes | None]
"""Gives the file at a path of the repository, or the packed files of a folder."""

_LARGEST = 2_000_000
_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json-lines", ".yaml": "yaml", ".yml": "yaml"}
_PARSERS = {"json": documents.of_json, "json-lines": documents.of_json_lines, "yaml": documents.of_yaml}
_TASKMASTER = ".taskmaster/tasks/tasks.json"


def format_of(file: str) -> Format:
    return _FORMATS.get(posixpath.splitext(file)[1].lower(), "markdown")


def load(file: str, content: Content) -> TaskList:
    return read(file, content(file), current_tag(file, content))


def read(file: str, data: bytes | None, tag: str | None = None) -> TaskList:
    if data is None:
        raise UnreadableError("is missing. Create it, or correct tasks in the brief")
    if len(data) > _LARGEST:
        raise UnreadableError("is over 2 MB. Split it")
    return _remembered(file, data, tag)


def document_of(file: str, data: bytes) -> object:
    """Parse a list that is not Markdown into plain values."""
    return _PARSERS[format_of(file)](_text_of(data))


def current_tag(file: str, content: Content) -> str | None:
    """Return the tag of the Taskmaster list that is in use, which Taskmaster notes beside its lists."""
    if file.endswith(_TASKMASTER):
        state = content(file.removesuffix("tasks/tasks.json") + "state.json")
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            return str(json.loads(state or b"")["currentTag"])
    return None


# An iteration reads the same list several times.
@functools.lru_cache(maxsize=2)
def _remembered(file: str, data: bytes, tag: str | None) -> TaskList:
    if (files := task_files.unpack(data)) is not None:
        return task_files.read({name: _text_of(content) for name, content in files.items()})
    if format_of(file) != "markdown":
        return items.read(document_of(file, data), tag)
    text = _text_of(data)
    return task_files.read({"": text}) if task_files.is_one_task(file, text) else checkboxes.read(file, text)


def _text_of(data: bytes) -> str:
    # A no-break space, pasted from a web page, would hide a box and so an open task.
    return plain(decode(data, errors="replace")).replace("\xa0", " ")

"""Marking one task as done in its file. Every other byte stays as it is."""

import json
import re
from typing import Any

from ralph_tui.brief.tasks import items, reading, task_files
from ralph_tui.brief.tasks.outline import BOX, DONE_MARKS
from ralph_tui.brief.tasks.task import Location, Task, UnreadableError
from ralph_tui.system.files import encoding_of

_LINE_START = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_HEADING_WITHOUT_A_BOX = re.compile(rf" {{0,3}}#{{1,6}}\s++(?![*_]{{0,2}}{BOX})")
_BETWEEN_VALUES = re.compile(r"[\s:,]*")


def is_writable(file: str) -> bool:
    """Tell whether tasks can be marked in a file.

    The JSON Lines of beads are only an export of its database.
    """
    return reading.format_of(file) != "json-lines"


def mark_done(file: str, data: bytes, task: Task, tag: str | None = None) -> bytes:
    """Return the data with the task marked done.

    Raises UnreadableError if it cannot be marked. `task` must come from a reading of this very data.
    """
    if not is_writable(file):
        raise UnreadableError(f"is only read. Close {task.id or task.name} with the tool that writes it")
    if (files := task_files.unpack(data)) is None:
        marked = _marked(file, data, task.location)
    else:
        own = str(task.location[0])
        marked = task_files.pack(files | {own: _marked(own, files[own], task.location)})
    after = (each for each in reading.read(file, marked, tag).tasks if each.location == task.location)
    if not any(each.state == "done" for each in after):
        raise UnreadableError(f"is written so that “{task.name}” cannot be marked done. Mark it yourself")
    return marked


def _marked(file: str, data: bytes, location: Location) -> bytes:
    encoding = encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    whole = data.decode(encoding, errors)
    text = whole.removeprefix("\ufeff")
    if reading.format_of(file) == "markdown":
        edited = _with_ticks(text, location)
    else:
        edited = _with_state(file, text, location, reading.document_of(file, data))
    return (whole.removesuffix(text) + edited).encode(encoding, errors)


def _with_ticks(text: str, location: Location) -> str:
    lines = _LINE_START.split(text)
    for number in (step for step in location if isinstance(step, int)):
        lines[number] = _ticked(lines[number])
    return "".join(lines)


def _ticked(line: str) -> str:
    if line.startswith("status:"):
        return re.sub(r"[^\r\n]+", "status: Done", line, count=1)
    if heading := _HEADING_WITHOUT_A_BOX.match(line):
        return f"{heading[0]}[x] {line[heading.end() :]}"
    return re.sub(BOX, lambda box: box[0] if box[1] in DONE_MARKS else "[x]", line, count=1)


def _with_state(file: str, text: str, location: Location, document: Any) -> str:
    for step in location:
        document = document[step]
    field, is_json = items.state_field(document), reading.format_of(file) == "json"
    if field is None:
        return (
            _with_json_field(text, location, bool(document)) if is_json else _with_yaml_field(text, location)
        )
    start, end = (_json_span if is_json else _yaml_span)(text, (*location, field))
    word = "done" if field in ("status", "state") else "true"
    if text[start : start + 1] in ("'", '"'):
        word = f"{text[start]}{word}{text[start]}"
    elif is_json and word == "done":
        word = '"done"'
    return f"{text[:start]}{' ' * (start == end)}{word}{text[end:]}"


def _with_json_field(text: str, location: Location, has_others: bool) -> str:
    inside = _json_span(text, location)[0] + 1
    indent = text[inside : _next_value(text, inside)]
    return f'{text[:inside]}{indent}"passes": true{"," * has_others}{text[inside:]}'


def _with_yaml_field(text: str, location: Location) -> str:
    start = _yaml_span(text, location)[0]
    if text[start] == "{":
        return f"{text[: start + 1]}completed: true, {text[start + 1 :]}"
    line_end, column = "\r\n" if "\r\n" in text else "\n", len(_LINE_START.split(text[:start])[-1])
    return f"{text[:start]}completed: true{line_end}{' ' * column}{text[start:]}"


def _json_span(text: str, location: Location) -> tuple[int, int]:
    decode, start = json.JSONDecoder(strict=False).raw_decode, _next_value(text, 0)

    def after(position: int) -> int:
        return _next_value(text, decode(text, position)[1])

    try:
        for step in location:
            start = _next_value(text, start + 1)
            if isinstance(step, int):
                for _ in range(step):
                    start = after(start)
                continue
            while decode(text, start)[0] != step:
                start = after(after(start))
            start = after(start)
        return start, decode(text, start)[1]
    except json.JSONDecodeError as error:
        raise UnreadableError(f"has a stray character at line {error.lineno}. Remove it") from None


def _next_value(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _yaml_span(text: str, location: Location) -> tuple[int, int]:
    import yaml

    from ralph_tui.brief import yaml_nodes

    try:
        node: Any = yaml_nodes.compose(text.replace("\xa0", " "))
    except (yaml.YAMLError, UnicodeError):
        raise UnreadableError("has characters that YAML does not allow. Save it as UTF-8") from None
    for step in location:
        node = node.value[step] if isinstance(step, int) else {k.value: v for k, v in node.value}[step]
    lines = _LINE_START.split(text)
    start, end = (
        sum(map(len, lines[: mark.line])) + mark.column for mark in (node.start_mark, node.end_mark)
    )
    return start, end

"""Changing one key, or the task, in a brief's text. All else stays as it was written, comments too."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

import yaml
from msgspec.structs import replace

from ralph_tui.brief import document, keys
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.system.errors import InputError

_LONGEST_ROW = 100


def task_of(source: BriefSource) -> str:
    entry = source.written().get("task")
    return str(entry.raw) if entry else ""


def with_task(source: BriefSource, task: str) -> BriefSource:
    body = document.front_matter(source.text, source.filename)[2]
    if source.is_yaml or (task_of(source) and not source.text[body:].strip()):
        return with_key(source, "task", task)
    head = source.text[:body]
    return replace(source, text=(head and head.removesuffix("\n") + "\n") + task)


def with_keys(source: BriefSource, values: dict[str, str]) -> BriefSource:
    """Return the brief with these keys set. The key `task` sets the task, wherever the brief keeps it."""
    for key, value in values.items():
        source = with_task(source, f"{value}\n") if key == "task" else with_key(source, key, value)
    return source


def with_key(source: BriefSource, key: str, value: Raw | None) -> BriefSource:
    """Return the brief with this key set, or removed if the value is None.

    A dotted key, such as metric.goal, names an entry of a map.
    """
    if "." in key:
        outer, inner = key.split(".")
        entries = _map_of(source, outer) | {inner: value}
        kept = {name: raw for name, raw in entries.items() if raw is not None}
        return with_key(source, outer, kept or None)
    text, name = source.text, source.filename
    start, end, _ = (0, len(text), 0) if source.is_yaml else document.front_matter(text, name)
    if not (source.is_yaml or end):
        return (
            with_key(replace(source, text=f"---\n---\n{text}"), key, value) if value is not None else source
        )
    return replace(source, text=text[:start] + _in_mapping(text[start:end], name, key, value) + text[end:])


def value_of(source: BriefSource, key: str) -> Raw | None:
    outer, _, inner = key.partition(".")
    entry = source.written().get(outer)
    return _map_of(source, outer).get(inner) if inner else entry.raw if entry else None


def _map_of(source: BriefSource, key: str) -> dict[str, Raw]:
    """Return a key's value as a map. A metric may be written as its command alone."""
    raw = value_of(source, key)
    return raw if isinstance(raw, dict) else {"command": raw} if raw else {}


def _in_mapping(text: str, filename: str, key: str, value: Raw | None) -> str:
    root = document.compose(text, filename)
    pairs = root.value if isinstance(root, yaml.MappingNode) and document.children(root, filename) else []
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        raise InputError(f"{filename}: the keys are in braces. Put each on a line of its own.")
    indent = " " * pairs[0][0].start_mark.column if pairs else ""
    written = "" if value is None else textwrap.indent(_entry(key, value), indent) + "\n"
    found = next((pair for pair in pairs if keys.normal(str(pair[0].value)) == key), None)
    if found is None:
        return (text.rstrip("\n") + "\n" if text.strip() else "") + written
    scalars = [span for node in found for span in _spans(node)]
    first = text.rfind("\n", 0, scalars[0][0]) + 1
    ending = found[1].end_mark.index if getattr(found[1], "flow_style", False) else scalars[-1][1]
    last = (text + "\n").index("\n", len(text[:ending].rstrip())) + 1
    # With the scalars masked, every # that is left begins a comment.
    masked = list(text)
    for start, end in scalars:
        masked[start:end] = re.sub(r"[^\n]", "x", text[start:end])
    comments = re.findall(r" *#.*", "".join(masked[first:last]))
    if len(comments) == 1 and written.count("\n") == 1:
        return f"{text[:first]}{written.rstrip()}{comments[0]}\n{text[last:]}"
    kept = "".join(f"{indent}{comment.strip()}\n" for comment in comments)
    return text[:first] + kept + written + text[last:]


def _spans(node: yaml.Node) -> Iterator[tuple[int, int]]:
    """Yield where each scalar under the node begins and ends."""
    if isinstance(node, yaml.ScalarNode):
        yield node.start_mark.index, node.end_mark.index
    for item in node.value if isinstance(node, yaml.CollectionNode) else ():
        for part in item if isinstance(item, tuple) else (item,):
            yield from _spans(part)


def _entry(key: str, value: Raw) -> str:
    """Return the YAML for a key, in the plainest form that reads back as the value."""
    if isinstance(value, str):
        # If the text begins with a space, YAML has to be told how deep the block is indented.
        header = "|2" if value.startswith(" ") else "|"
        block = f"{header}\n{textwrap.indent(value.rstrip(), '  ')}"
        return f"{key}: " + (block if "\n" in value.strip() else _scalar(value, "{}"))
    if isinstance(value, dict) or not all(isinstance(item, str) for item in value):
        return yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False).rstrip()
    rows = [f"{key}: ["]
    for item in (_scalar(str(item), "[{}]") for item in value):
        if len(rows[-1] + item) > _LONGEST_ROW and rows[-1].endswith(" "):
            rows[-1:] = [rows[-1].rstrip(), "  "]
        rows[-1] += f"{item}, "
    return "\n".join(rows).removesuffix(", ") + "]"


def _scalar(text: str, within: str) -> str:
    """Return the text, quoted only if YAML would misread it in the template `within`: alone, or in a list."""
    with suppress(InputError):
        read = document.entries(document.compose(f"key: {within.format(text)}", ""), "")
        if "\n" not in text and read["key"].raw == (text if within == "{}" else [text]):
            return text
    return json.dumps(text, ensure_ascii=False)

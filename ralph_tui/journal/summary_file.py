"""The file that holds a run's summary.

A plan's summary grows with its list, and changes several times for each task. So its file holds the summary
on the first line, and only what has changed on each later one.
"""

from pathlib import Path
from typing import Any

import msgspec

from ralph_tui.journal.summary import Summary
from ralph_tui.system.files import write_atomically


def read(path: Path) -> Summary:
    """Return the stored summary. A damaged one raises KeyError or an error of msgspec."""
    whole, *changes = path.read_bytes().split(b"\n")
    if not changes[:-1]:  # The last line is empty, or still being written.
        return msgspec.json.decode(whole, type=Summary)
    fields = msgspec.json.decode(whole, type=dict[str, Any])
    children = {task["name"]: task for task in fields.get("children", ())}
    for change in (msgspec.json.decode(line, type=dict[str, Any]) for line in changes[:-1]):
        children |= {task["name"]: task for task in change.pop("children", ())}
        fields |= change
    return msgspec.convert(fields | {"children": list(children.values())}, Summary)


class Writer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: Summary | None = None
        self._room = 0
        """How many more bytes of changes are worth appending, before the whole is written again."""

    def write(self, summary: Summary) -> None:
        last, self._last = self._last, None
        try:
            if last and summary.is_live and self._room > 0 and _has_the_same_tasks(last, summary):
                self._append(msgspec.json.encode(_changes(last, summary)) + b"\n")
            else:
                write_atomically(self._path, whole := msgspec.json.encode(summary) + b"\n")
                self._room = len(whole)
            self._last = summary
        except OSError:
            # The summary is only a copy, but an old one would be believed.
            self._path.unlink(missing_ok=True)

    def _append(self, line: bytes) -> None:
        with self._path.open("r+b") as file:
            file.seek(0, 2)
            self._room -= file.write(line)


def _has_the_same_tasks(last: Summary, now: Summary) -> bool:
    return bool(now.children) and [t.name for t in last.children] == [t.name for t in now.children]


def _changes(last: Summary, now: Summary) -> dict[str, object]:
    names = (name for name in now.__struct_fields__ if name != "children")
    changed = {name: getattr(now, name) for name in names if getattr(now, name) != getattr(last, name)}
    pairs = zip(last.children, now.children, strict=True)
    return changed | {"children": [task for before, task in pairs if task is not before and task != before]}

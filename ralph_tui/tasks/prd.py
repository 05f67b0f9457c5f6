"""Task lists in JSON, in the shapes that loop tools give their prd.json."""

import json
from collections.abc import Iterator
from typing import Any

from ralph_tui.tasks.task import Task, TaskList, UnreadableError

Item = dict[str, Any]

_LISTS = ("userStories", "user_stories", "stories", "tasks", "features", "items", "requirements")
_GROUPS = ("phases", "epics", "milestones")
# In order of trust: a tool that has `passes` often leaves `status` behind.
_STATUS_FIELDS = ("passes", "complete", "completed", "done", "status", "state")
_DONE = ("true", "yes", "done", "complete", "completed", "finished", "passed", "passing", "closed")
_CANCELLED = ("cancelled", "canceled", "wontfix")


def read(text: str) -> TaskList:
    try:
        items = list(_items(json.loads(text)))
    except json.JSONDecodeError as error:
        raise UnreadableError(f"is not valid JSON at line {error.lineno} ({error.msg}). Fix it") from None
    except (RecursionError, ValueError):
        raise UnreadableError("is nested too deeply, or holds a huge number. Simplify it") from None
    kept = [item for item in items if _status(item) not in _CANCELLED]
    if not kept:
        raise UnreadableError('has no task. Give it a list such as [{"title": "Draw", "passes": false}]')
    unfinished = {str(item.get("id")) for item in kept if _status(item) not in _DONE}
    tasks = [
        Task(_title(item), _status(item) in _DONE, json.dumps(item, indent=2, ensure_ascii=False))
        for item in sorted(kept, key=lambda item: (_waits(item, unfinished), _priority(item)))
    ]
    unmarked = all(_status(item) is None for item in kept)
    warning = 'marks no task as done or open; a finished one needs "passes": true'
    return TaskList(tasks, warning if unmarked else None)


def _items(node: object) -> Iterator[Item]:
    if isinstance(node, list):
        for item in (item for item in node if isinstance(item, dict)):
            # An entry with a status of its own is a task, and what it holds are its steps.
            nested = list(_items(item)) if _status(item) is None else []
            yield from nested or [item]
    elif isinstance(node, dict):
        if groups := next((node[key] for key in _GROUPS if isinstance(node.get(key), list)), None):
            yield from (item for group in groups for item in list(_items(group)) or _items([group]))
        elif key := next((key for key in _LISTS if isinstance(node.get(key), list)), None):
            yield from _items(node[key])
        else:
            yield from _items(node.get("prd") or node.get("master"))


def _status(item: Item) -> str | None:
    return next((str(item[field]).lower() for field in _STATUS_FIELDS if field in item), None)


def _title(item: Item) -> str:
    words = next((item[field] for field in ("title", "name", "description", "task") if item.get(field)), "")
    return f"{item.get('id', '')} {words}".strip() or "untitled"


def _waits(item: Item, unfinished: set[str]) -> bool:
    needs = item.get("dependsOn") or item.get("dependencies")
    return isinstance(needs, list) and not unfinished.isdisjoint(map(str, needs))


def _priority(item: Item) -> float:
    priority = item.get("priority")
    return priority if isinstance(priority, int | float) else float("inf")

"""Task lists in JSON and YAML: prd.json in its many shapes, Taskmaster, ralphy and beads."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from ralph_tui.brief.tasks import labels, links
from ralph_tui.brief.tasks.links import Entry, Mention
from ralph_tui.brief.tasks.task import LONGEST_CONTEXT, Location, Task, TaskList, TaskState, UnreadableError
from ralph_tui.system.text import clip, one_line, plain

Item = dict[str, Any]

# The most reliable first: a tool that writes `passes` often leaves `status` out of date.
STATE_FIELDS = ("passes", "complete", "completed", "done", "status", "state")

_LISTS = ("userStories", "user_stories", "stories", "tasks", "features", "items", "requirements", "issues")
_GROUPS = ("phases", "epics", "milestones")
_TITLES = ("title", "name", "story", "description", "task", "summary")
_NEEDS = ("dependson", "dependencies", "depends", "deps", "blockedby")
_PERHAPS_NEEDS = ("needs", "requires", "after", "prerequisites")
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_NOTHING = ("", "none", "null", "n/a", "-", "~")


class _Found(NamedTuple):
    item: Item
    location: Location
    context: tuple[str, ...] = ()
    phase: int = 0


def read(document: object, tag: str | None = None) -> TaskList:
    tag = _tag(document, tag)
    try:
        top = _Found({}, (tag,) if tag else ())
        found = list(_items(document[tag] if tag and isinstance(document, dict) else document, top))
        entries = _entries(found)
    except RecursionError:
        raise UnreadableError("is nested too deeply. Simplify it") from None
    if all(entry.task.state == "cancelled" for entry in entries):
        raise UnreadableError('has no task. Give it a list such as [{"title": "Draw", "passes": false}]')
    unmarked = all(state_field(each.item) is None for each in found)
    warning = 'marks no task as done or open; a finished one needs "passes": true'
    has_groups = any("parallel_group" in each.item for each in found)
    return links.link(entries, warning if unmarked else None, has_groups)._replace(tag=tag)


def state_field(item: Item) -> str | None:
    return next((field for field in STATE_FIELDS if field in item), None)


def _tag(document: object, wanted: str | None) -> str | None:
    """Return the tag of the list to read. Taskmaster keeps several lists in one file, each under a tag."""
    if not isinstance(document, dict) or any(isinstance(document.get(k), list) for k in (*_LISTS, *_GROUPS)):
        return None
    tags = [tag for tag, value in document.items() if isinstance(value, dict) and value.get("tasks")]
    return next((tag for tag in (wanted, "master", *tags) if tag in tags), None)


def _items(node: object, above: _Found) -> Iterator[_Found]:
    if isinstance(node, list):
        for number, item in enumerate(node):
            if isinstance(item, dict):
                yield from _in_entry(item, above._replace(location=(*above.location, number)))
    elif isinstance(node, dict):
        if key := next((key for key in _GROUPS if isinstance(node.get(key), list) and node[key]), None):
            for number, group in enumerate(node[key]):
                phase = number if key == "phases" and not above.phase else above.phase
                inside = above._replace(location=(*above.location, key, number), phase=phase)
                yield from _in_entry(group, inside, is_group=True) if isinstance(group, dict) else ()
        elif keys := [key for key in _LISTS if isinstance(node.get(key), list)] or _wrappers(node):
            yield from _items(node[keys[0]], above._replace(location=(*above.location, keys[0])))


def _wrappers(node: Item) -> list[str]:
    return [key for key in ("prd", "master") if node.get(key)]


def _in_entry(item: Item, here: _Found, is_group: bool = False) -> list[_Found]:
    """Return the tasks in an entry.

    One with a state of its own is a task, and what it holds are its steps.
    """
    if state_field(item) and not is_group:
        return [here._replace(item=item)]
    nested = list(_items(item, here._replace(context=(*here.context, _summary(item)))))
    return nested or [here._replace(item=item)]


def _entries(found: list[_Found]) -> list[Entry]:
    places = {id_: number for number, each in enumerate(found) if (id_ := _id(each.item))}
    has_words = any(str(each.item.get("priority")).lower() in labels.PRIORITY_WORDS for each in found)
    needed_by: dict[str, list[Mention]] = {}
    for each in found:
        for blocked in _listed(each.item.get("blocks")) if _id(each.item) else ():
            needed_by.setdefault(str(blocked), []).append(Mention(_id(each.item)))
    entries = []
    for each, batch in zip(found, _batches(found), strict=True):
        item, id_, priority = each.item, _id(each.item), labels.priority(each.item.get("priority"))
        name, title = _name_and_title(item)
        parent = places.get(_parent_id(item)) if _parent_id(item) != id_ else None
        task = Task(
            name=name,
            title=title,
            id=id_ or None,
            state=_state(item),
            text=plain(json.dumps(_shortened(item), indent=2, ensure_ascii=False)),
            context=each.context if parent is None else (*each.context, _summary(found[parent].item)),
            priority=(labels.MEDIUM if has_words else math.inf) if priority is None else priority,
            section=each.phase,
            batch=batch,
            checks=_checks(item),
            location=each.location,
        )
        mentions = [*_mentions(item, places), *_mentions_of_steps(item, places), *needed_by.get(id_, ())]
        entries.append(Entry(task, mentions, parent))
    return entries


def _batches(found: list[_Found]) -> list[int]:
    """Return each task's batch. In ralphy only the tasks of one `parallel_group` run together."""
    if not any("parallel_group" in each.item for each in found):
        return [each.phase for each in found]
    firsts: dict[tuple[int, str], int] = {}
    groups = ((each.phase, _text(each.item.get("parallel_group"))) for each in found)
    return [n if group[1] in ("", "0") else firsts.setdefault(group, n) for n, group in enumerate(groups)]


def _state(item: Item) -> TaskState:
    def meaning(field: str | None) -> TaskState | None:
        word = unicodedata.normalize("NFKC", _text(item.get(field or ""))).lower().rstrip(".")
        return labels.STATE_WORDS.get(re.sub("[ _]", "-", word))

    if state := meaning(state_field(item)):
        return state
    flagged = (
        labels.STATE_WORDS[f] for f in ("blocked", "deferred", "optional", "skipped") if meaning(f) == "done"
    )
    states = (meaning("status"), meaning("state"), *flagged)
    return next((state for state in states if state and state != "done"), "open")


def _name_and_title(item: Item) -> tuple[str, str]:
    id_, words = _id(item), next((text for field in _TITLES if (text := _text(item.get(field)))), "")
    words = one_line(words, LONGEST_CONTEXT)
    # “3 ways to sort” is the whole title of task 3, but “3. Sort” repeats its id.
    after = r"[.):\]] " if id_.isdigit() else r"(?:[.):\]]? |$)"
    before, _, rest = words.lstrip("[#").partition(id_) if id_ and id_ in words else (words, "", "")
    if not before and (repeated := re.match(rf"{after}(?:[-–—] )?", rest)):
        words = rest[repeated.end() :]
    return f"{id_} {words}".strip(), words or id_


def _mentions(item: Item, places: dict[str, int]) -> Iterator[Mention]:
    for field, value in item.items():
        spelling = re.sub("[-_ ]", "", field.lower())
        for need in _listed(value) if spelling in _NEEDS or spelling in _PERHAPS_NEEDS else ():
            if isinstance(need, dict):
                is_blocking = need.get("type", "blocks") in _BLOCKING
                need = need.get("depends_on_id", need.get("id")) if is_blocking else None
            words = _text(need)
            # Taskmaster's 3.2 is a step of task 3.
            if words not in places and words.partition(".")[0] in places:
                words = words.partition(".")[0]
            if words.lower() not in _NOTHING and not words.startswith("external:"):
                yield Mention(words, is_sure=spelling in _NEEDS and not (places and " " in words))


def _mentions_of_steps(item: Item, places: dict[str, int]) -> Iterator[Mention]:
    """Yield the other tasks that a task's open subtasks need. A plain number names a sibling, if it can."""
    steps = [step for step in _listed(item.get("subtasks")) if isinstance(step, dict)]
    siblings = set(map(_id, steps))
    for step in (step for step in steps if _state(step) == "open"):
        for mention in _mentions(step, {}):
            if mention.words not in siblings:
                task = mention.words if mention.words in places else mention.words.partition(".")[0]
                yield Mention(task, is_of_a_step=True)


def _parent_id(item: Item) -> str:
    relations = (link for link in _listed(item.get("dependencies")) if isinstance(link, dict))
    return next((_text(r.get("depends_on_id")) for r in relations if r.get("type") == "parent-child"), "")


def _checks(item: Item) -> tuple[str, ...]:
    given = item.get("check")
    commands = given if isinstance(given, list) else [given]
    return tuple(plain(each).strip() for each in commands if isinstance(each, str) and _text(each))


def _shortened(item: Item) -> Item:
    """Return the item without the notes of its finished steps, which would crowd out the open ones."""

    def short(step: object) -> object:
        if isinstance(step, dict) and _state(step) == "done":
            return {key: step[key] for key in ("id", "title", *STATE_FIELDS) if key in step}
        return step

    steps = item.get("subtasks")
    return item | {"subtasks": list(map(short, steps))} if isinstance(steps, list) else item


def _summary(item: Item) -> str:
    name, description = _name_and_title(item)[0], _text(item.get("description"))
    return plain(clip(name if description in name else f"{name}\n{description}", LONGEST_CONTEXT))


def _id(item: Item) -> str:
    return one_line(_text(item.get("id")), 80)


def _listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return _text(value).split(",") if _text(value) and not isinstance(value, bool) else []


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_scalar = isinstance(value, str | int | float) and value not in ("null", "~")
    return str(value).strip() if is_scalar else ""

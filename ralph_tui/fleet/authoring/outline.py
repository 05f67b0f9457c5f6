"""The six sections that the form writes. Some lines restate keys, and change when those keys do."""

import re
from collections.abc import Collection, Iterable

from ralph_tui.brief import editing, sections
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw

_STARTING_TEXT = {
    "Role": "You are a careful engineer, new to this repository.",
    "Allowed": "- Change what the goal needs, and no more.",
    "Forbidden": "- Do not delete, skip or weaken a test to make it pass.",
    "Acceptance": "",
    "Work log": "Note each step, and the next. If you are blocked, write down what you tried, and stop.",
}


def headed(source: BriefSource) -> BriefSource:
    """Return the brief with a Goal section. Text that had no heading becomes the goal."""
    task = editing.task_of(source)
    if "Goal" in (found := sections.find(task)):
        return source
    first, marks = re.search(r"(?m)^[^#\n]", sections.lead(task, found)), sections.heading_marks(found)
    with_heading = first and f"{task[: first.start()]}{marks} Goal\n{task[first.start() :]}"
    return editing.with_task(source, with_heading or sections.with_section(task, "Goal", ""))


def outlined(source: BriefSource) -> BriefSource:
    """Return the brief with its missing sections added."""
    task = editing.task_of(headed(source))
    for name, text in _STARTING_TEXT.items():
        if name not in sections.find(task):
            task = sections.with_section(task, name, text)
    return source if task == editing.task_of(source) else editing.with_task(source, task)


def prose(source: BriefSource, name: str) -> str:
    """Return the user's own words in a section, without the lines that restate keys."""
    return _prose_in(editing.task_of(source), name)


def _prose_in(task: str, name: str) -> str:
    text = sections.goal(task) if name == "Goal" else sections.text_of(task, name)
    return sections.without_restated(text, sections.RESTATED.get(name, {})).strip()


def restates_keys(source: BriefSource) -> bool:
    """Tell whether the form wrote the brief's text, which then has lines that must follow the keys."""
    return outlined(source) == source or sections.RESTATED["Acceptance"]["check"] in editing.task_of(source)


def restating(keys: Collection[str]) -> list[str]:
    """Return the sections that restate any of these keys."""
    return [name for name, restated in sections.RESTATED.items() if restated.keys() & keys]


def with_prose(
    source: BriefSource, changed: dict[str, str], only: Iterable[str] = sections.HEADINGS
) -> BriefSource:
    """Return the brief with new text in the `changed` sections, and its restated keys brought up to date."""
    task = before = editing.task_of(source)
    written = source.written()
    found = sections.find(task)
    for name in only:
        restated = sections.RESTATED.get(name, {}).items()
        lines = [lead + _in_backticks(written[key].raw) for key, lead in restated if key in written]
        level = found[name].level if name in found else 2
        words = sections.contained(changed[name], level) if name in changed else _prose_in(before, name)
        text = "\n".join([*lines, words]).strip()
        if text != sections.text_of(task, name):
            task = sections.with_section(task, name, text)
    return source if task == before else editing.with_task(source, task)


def _in_backticks(raw: Raw) -> str:
    items = ("; ".join(str(item).strip().splitlines()) for item in (raw if isinstance(raw, list) else [raw]))
    return ", ".join("`" + item.replace("`", "'") + "`" for item in items)

"""A brief as the form sees it: the fields that the user has changed, and a summary of the rest."""

from collections.abc import Collection, Mapping

from ralph_tui.brief import editing, sections
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet.authoring import outline
from ralph_tui.system.text import count, one_line

_LONGEST_VALUE = 60
# These keys are listed first, in case there is no room for all.
_MOST_IMPORTANT = ("workspace", "push")


def applied(source: BriefSource, changes: Mapping[str, Raw | None]) -> BriefSource:
    """Return the brief with the changes, each to a key or to a section. The rest stays as it is."""
    draft = source
    for key, raw in changes.items():
        if key == "Goal":
            draft = _with_goal(draft, str(raw or ""))
        elif key in sections.HEADINGS:
            draft = outline.with_prose(outline.headed(draft), {key: str(raw or "")}, only=[key])
        else:
            draft = editing.with_key(draft, key, raw)
    if changes and outline.restates_keys(source):
        draft = outline.with_prose(draft, {}, only=outline.restating(changes))
    return draft


def lacks_goal(draft: BriefSource) -> bool:
    return not (sections.goal(editing.task_of(draft)) or "phases" in draft.written())


def other_keys(draft: BriefSource, shown: Collection[str]) -> list[str]:
    """Describe what the brief sets besides the `shown` keys, each key in a few words."""
    given = {key: raw for key, raw in draft.given().items() if key not in (*shown, "name", "task")}
    order = [*(key for key in _MOST_IMPORTANT if key in given), *given]
    return [_in_words(key, given[key]) for key in dict.fromkeys(order)]


def _with_goal(source: BriefSource, goal: str) -> BriefSource:
    task = editing.task_of(source)
    if "Goal" in sections.find(task):
        return outline.with_prose(source, {"Goal": goal}, only=["Goal"])
    old = sections.goal(task)
    return editing.with_task(source, task.replace(old, goal, 1) if old else f"{goal}\n")


def _in_words(key: str, raw: Raw) -> str:
    if key == "phases" and isinstance(raw, list):
        return count(len(raw), "phase")
    if isinstance(raw, dict) or raw == "true":
        return key
    value = ", ".join(map(str, raw)) if isinstance(raw, list) else raw
    return f"{key}: {one_line(value, _LONGEST_VALUE)}"

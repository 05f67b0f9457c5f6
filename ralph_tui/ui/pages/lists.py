"""The tabs that are plain lists."""

import json

from ralph_tui.fleet.detail import Detail
from ralph_tui.ui.pages.entries import Entry

_MOST_LOG_LINES = 500


def activity(detail: Detail, _width: int) -> list[Entry]:
    return [
        Entry(
            line.text, line.tone, line.clock, line.label or " ", line.detail, line.detail and str(line.time)
        )
        for line in detail.activity
    ]


def log(detail: Detail, _width: int) -> list[Entry]:
    if detail.log is None:
        return [Entry(f"The agent has not written {detail.work_log} yet.", "quiet")]
    lines = detail.log.text.rstrip().split("\n")
    newest = lines[:_MOST_LOG_LINES] if detail.log.newest_first else lines[-_MOST_LOG_LINES:]
    return [Entry(line, "heading" if line.startswith("#") else "plain") for line in newest]


def tasks(detail: Detail, _width: int) -> list[Entry]:
    listed = detail.current and detail.current.tasks
    if not listed:
        return [Entry("No task list. Name one with tasks in the brief.", "quiet")]
    entries = [Entry(listed.problem, "warn")] if listed.problem else []
    entries += [Entry(name, "bad", label="vanished") for name in listed.vanished]
    for name in listed.open:
        if name in detail.parked:
            entries.append(Entry(f"{name}. {detail.parked[name]}", "warn", label="parked"))
        else:
            is_current = name == detail.task
            entries.append(Entry(name, "heading", label="now") if is_current else Entry(name, label="open"))
    return entries + [Entry(name, "good", label="done") for name in listed.closed]


def flags(detail: Detail, _width: int) -> list[Entry]:
    entries = []
    for flag in detail.flags:
        words = f"{flag.kind}{'' if flag.active else ' (over)'}: {flag.evidence}"
        entries.append(Entry(words, "warn" if flag.active else "plain", label=f"iter {flag.iteration}"))
    return entries or [Entry("No flag has been raised.", "quiet")]


def brief(detail: Detail, _width: int) -> list[Entry]:
    layers = {"Set since, over the text": detail.brief.overrides, "From config.yaml": detail.brief.defaults}
    entries = [Entry(f"{title}: {_settings(values)}", "warn") for title, values in layers.items() if values]
    if detail.plan:
        plan = map(Entry, detail.plan.split("\n"))
        entries += [Entry("The plan", "heading"), *plan, Entry("The brief", "heading")]
    return entries + [Entry(line) for line in detail.brief.text.rstrip().split("\n")]


def _settings(values: dict[str, object]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )

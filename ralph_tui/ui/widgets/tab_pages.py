"""What each tab shows, as lines. A line is a margin and a text that wraps beside it."""

import json
from collections.abc import Callable
from typing import NamedTuple

from ralph_tui.fleet.following import Detail
from ralph_tui.journal import story
from ralph_tui.journal.story import Tone
from ralph_tui.system.text import clip, listing

_MOST_CHECKPOINTS = 200
_MOST_LOG_LINES = 500


class Entry(NamedTuple):
    text: str
    tone: Tone = "plain"
    time: str = ""
    label: str = ""


class Page(NamedTuple):
    title: str
    entries: Callable[[Detail], list[Entry]]
    follows: Callable[[Detail], bool] = lambda _: False
    """Whether it opens at its end, and stays there as it grows."""


def _activity(detail: Detail) -> list[Entry]:
    return [Entry(line.text, line.tone, line.clock, line.label or " ") for line in detail.story]


def _log(detail: Detail) -> list[Entry]:
    if detail.log is None:
        return [Entry(f"The agent has not written {detail.work_log} yet.", "quiet")]
    lines = detail.log.text.rstrip().split("\n")
    newest = lines[:_MOST_LOG_LINES] if detail.log.newest_first else lines[-_MOST_LOG_LINES:]
    return [Entry(line, "heading" if line.startswith("#") else "plain") for line in newest]


def _tasks(detail: Detail) -> list[Entry]:
    tasks = detail.standing and detail.standing.tasks
    if not tasks:
        return [Entry("No task list. Name one with tasks in the brief.", "quiet")]
    entries = [Entry(tasks.problem, "warn")] if tasks.problem else []
    entries += [Entry(name, "bad", label="vanished") for name in tasks.vanished]
    for name in tasks.open:
        if name in detail.parked:
            entries.append(Entry(f"{name}. {detail.parked[name]}", "warn", label="parked"))
        else:
            entries.append(
                Entry(name, "heading", label="now") if name == detail.task else Entry(name, label="open")
            )
    return entries + [Entry(name, "good", label="done") for name in tasks.closed]


def _flags(detail: Detail) -> list[Entry]:
    return [
        Entry(
            f"{flag.kind}{'' if flag.active else ' (over)'}: {flag.evidence}",
            "warn" if flag.active else "plain",
            label=f"iter {flag.iteration}",
        )
        for flag in detail.flags
    ] or [Entry("No flag has been raised.", "quiet")]


def _checkpoints(detail: Detail) -> list[Entry]:
    entries = []
    for saved in detail.checkpoints[-_MOST_CHECKPOINTS:]:
        best = (
            detail.best is not None and detail.best.checkpoint == saved.id and detail.best.check is not None
        )
        what = f"iteration {saved.iteration}" + ("" if saved.kind == "iteration" else f", {saved.kind}")
        parts = [
            "start" if saved.kind == "start" else what,
            story.size_words(saved.size),
            listing(saved.changed),
        ]
        if saved.kind == "iteration":
            parts.append(clip(saved.summary, 120))
        text = ("★ " if best else "") + " · ".join(filter(None, parts))
        entries.append(Entry(text, "good" if best else "plain", label=saved.id[:8]))
    return entries or [Entry("No checkpoint yet.", "quiet")]


def _failures(detail: Detail) -> list[Entry]:
    latest = detail.points[-1] if detail.points else None
    if latest is None or latest.check is None:
        return [Entry("No check has run.", "quiet")]
    before = set(detail.points[-2].failing if len(detail.points) > 1 else latest.failing)
    entries = [
        Entry(f"After iteration {latest.iteration} the check {story.check_words(latest.check)}.", "heading")
    ]
    entries += [
        Entry(name, "warn", label="still") if name in before else Entry(name, "bad", label="new")
        for name in latest.failing
    ]
    if latest.counted is not None:
        entries += [Entry(name, "good", label="fixed") for name in sorted(before.difference(latest.failing))]
    return entries


def _brief(detail: Detail) -> list[Entry]:
    layers = [
        ("Set since, over the text", detail.brief.overrides),
        ("From config.yaml", detail.brief.defaults),
    ]
    entries = [Entry(f"{title}: {_settings(values)}", "warn") for title, values in layers if values]
    if detail.plan:
        entries += [
            Entry("The plan", "heading"),
            *map(Entry, detail.plan.split("\n")),
            Entry("The brief", "heading"),
        ]
    return entries + [Entry(line) for line in detail.brief.text.rstrip().split("\n")]


def _settings(values: dict[str, object]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )


PAGES = (
    Page("Activity", _activity, follows=lambda _: True),
    Page("LOG.md", _log, follows=lambda detail: not (detail.log and detail.log.newest_first)),
    Page("Checkpoints", _checkpoints, follows=lambda _: True),
    Page("Failures", _failures),
    Page("Tasks", _tasks),
    Page("Flags", _flags),
    Page("Brief", _brief),
)

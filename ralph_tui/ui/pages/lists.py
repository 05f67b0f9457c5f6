"""The tabs that are plain lists."""

import json
import re
from itertools import pairwise

from ralph_tui.display import plans
from ralph_tui.journal.elsewhere import Session
from ralph_tui.system.markdown import fenced_lines
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.pages.entries import Entry, Prose, View, row, verbatim

_LOG_SECTIONS = 30


def log(view: View) -> list[Entry]:
    """Return the work log in sections, so that a new entry does not have the whole log laid out again."""
    written = view.detail.log
    if written is None:
        return [Entry(f"The agent has not written {view.detail.work_log} yet.", "quiet")]
    sections = _sections(written.text)
    older = [row(("Older entries", "quiet"), key="older", is_open=False)]
    if len(sections) <= _LOG_SECTIONS or view.search or view.is_open("older"):
        return sections
    return (
        [*sections[:_LOG_SECTIONS], *older] if written.newest_first else [*older, *sections[-_LOG_SECTIONS:]]
    )


def tasks(view: View) -> list[Entry]:
    detail = view.detail
    listed = detail.current and detail.current.tasks
    if not listed:
        return [Entry("No task list. Name one with tasks in the brief.", "quiet")]
    entries = [Entry(listed.problem, "warn")] if listed.problem else []
    if view.run.kind.has_tasks:
        lines = plans.lines(view.run)
        return entries + [
            Entry(f"{task.title} · {note}", tone, label=task.state) for task, note, tone in lines
        ]
    entries += [Entry(name, "bad", label="vanished") for name in listed.vanished]
    for name in listed.open:
        if name in detail.parked:
            entries.append(Entry(f"{name}. {detail.parked[name]}", "warn", label="parked"))
        else:
            is_current = name == detail.task
            entries.append(Entry(name, "heading", label="now") if is_current else Entry(name, label="open"))
    return entries + [Entry(name, "good", label="done") for name in listed.closed]


def brief(view: View) -> list[Entry]:
    detail, run = view.detail, view.run
    facts = {"run": run.id, "checkout": run.repo, "works in": run.workdir, "branch": run.branch}
    entries = [Entry(value, "quiet", label=label) for label, value in facts.items() if value]
    below = "From config.yaml" if run.kind.stands_alone else "From the plan"
    layers = {"Set since, over the text": detail.brief.overrides, below: detail.brief.defaults}
    entries += [Entry(f"{title}: {_settings(values)}", "warn") for title, values in layers.items() if values]
    if detail.plan:
        entries += [Entry("The plan", "heading"), Prose(detail.plan), Entry("The brief", "heading")]
    return [*entries, Entry(""), *verbatim(detail.brief.text)]


def session(found: Session, keymap: Keymap) -> list[Entry]:
    """Return what is known of a session that nothing watches."""
    facts = {
        "goal": found.goal,
        "folder": found.folder + (", shared with another session" if found.shares_folder else ""),
        "tokens": f"{found.tokens:,}" if found.tokens else None,
        "session": found.address.id,
    }
    advice = "Nothing has checked its work. Watch it {open}, and each round is judged."
    return [
        *([Entry(found.question, "warn", label="it asks")] if found.question else []),
        *(Entry(words, label=label) for label, words in facts.items() if words),
        Entry(""),
        Entry(keymap.spelled(advice), "quiet"),
    ]


def _sections(text: str) -> list[Entry]:
    """Split Markdown into sections at its headings. A heading within a code fence begins no section."""
    lines, fenced = text.strip().split("\n"), fenced_lines(text.strip())
    headings = [n for n, line in enumerate(lines) if n and n not in fenced and re.match("#{1,3} ", line)]
    spans = pairwise([0, *headings, len(lines)])
    return [Prose("\n".join(lines[start:end]).rstrip()) for start, end in spans]


def _settings(values: dict[str, object]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )

"""What the form says of its brief: a mistake, or advice."""

import re

from textual.content import Content

from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.authoring import advice
from ralph_tui.fleet.authoring.changes import lacks_goal
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.runner.agent import installed
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import count
from ralph_tui.ui.form.steps import Step
from ralph_tui.ui.outside import lines, shown

Note = tuple[str, Tone]
_LONG = 3600
_GRAVE = ("taste", "irreversible")
_SIGNS: dict[Tone, str] = {"good": "✔ ", "warn": "▲ ", "bad": "✖ "}


def of_draft(draft: BriefSource, step: Step, writer: BriefWriter) -> list[Note]:
    """Return the notes, with the gravest first, and then those about the open step."""
    try:
        complete, has_goal = writer.complete(draft), not lacks_goal(draft)
        brief, found = complete.resolve(), advice.advise(complete, writer.files + writer.ignored)
    except InputError as error:
        return [(str(error), "bad")]
    own = [field.key for field in step.fields]
    found = sorted(found, key=lambda each: each.about not in own)
    notes: list[Note] = [(_scope(brief, writer.files), "plain")] if "allowed_paths" in own else []
    if missing := installed.missing_agent(brief, workdir=None):
        notes.append((missing, "warn"))
    # The line under the check says that there is none.
    wanted = (each for each in found if each.kind != "no-acceptance" and (has_goal or each.about != "Goal"))
    notes += [(each.message, "bad" if each.kind in _GRAVE else "warn") for each in wanted]
    if "sandbox" in own and writer.sandbox_obstacle:
        notes.append((f"There can be no sandbox here: {writer.sandbox_obstacle}", "warn"))
    if "check" in own and writer.proposal.source:
        notes.append((f"What is proposed here comes from {writer.proposal.source}.", "quiet"))
    if "duration" in own and (brief.duration is None or brief.duration >= _LONG):
        notes.append(("It may run for an hour or more. A dry run shows first what it would do.", "quiet"))
    notes.sort(key=lambda note: note[1] != "bad")
    return notes or ([("There is no advice on the brief.", "quiet")] if has_goal else [])


def as_lines(notes: list[Note]) -> Content:
    told = {_without_line_number(words): tone for words, tone in notes}
    return lines([shown(_SIGNS.get(tone, "") + words, tone) for words, tone in told.items()])


def _without_line_number(words: str) -> str:
    """Remove the file and line from an error.

    In the form the key identifies a mistake, and a line number would mean nothing.
    """
    return re.sub(r"^\S+\.(?:md|ya?ml)(?:, line \d+)?: ", "", words)


def _scope(brief: Brief, files: tuple[str, ...]) -> str:
    forbidden = advice.matching(brief.forbidden_paths, files)
    allowed = advice.matching(brief.allowed_paths, files) if brief.allowed_paths else frozenset(files)
    may_change = f"{len(allowed - forbidden)} of {count(len(files), 'file')} may change"
    return may_change + (f"; {len(forbidden)} forbidden." if brief.forbidden_paths else ".")

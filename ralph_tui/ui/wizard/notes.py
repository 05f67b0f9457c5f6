"""What the wizard says under a step, and the quick start under its fields."""

import re

from textual.content import Content

from ralph_tui.brief import values
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.display.phrases import Tone
from ralph_tui.fleet.authoring import advice
from ralph_tui.fleet.authoring.draft import STAND_INS, BriefWriter
from ralph_tui.fleet.authoring.quick import lacks_goal
from ralph_tui.runner.agent import installed
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import count
from ralph_tui.ui.outside import lines, shown
from ralph_tui.ui.wizard.steps import FINISH, START, WizardStep

Note = tuple[str, Tone]
_GRAVE = ("taste", "irreversible")
_SIGNS: dict[Tone, str] = {"good": "✔ ", "warn": "▲ ", "bad": "✖ "}


def of_step(step: WizardStep, draft: BriefSource, writer: BriefWriter) -> list[Note]:
    if step is START:
        source = writer.proposal.source
        return [(f"The check and the setup are proposed from {source}.", "quiet")] if source else []
    own = [field.key for field in step.fields]
    try:
        if lacks_goal(draft):
            if step is FINISH:
                return [("There is no goal yet. Go back and write one.", "bad")]
            own = [key for key in own if key != "Goal"]
        complete = writer.complete(draft)
        found = advice.advise(complete, writer.files + writer.ignored)
    except InputError as error:
        return [(str(error), "bad")]
    relevant = [each for each in found if step is FINISH or each.about in own]
    notes: list[Note] = [(each.message, "bad" if each.kind in _GRAVE else "warn") for each in relevant]
    if "allowed_paths" in own or "forbidden_paths" in own:
        notes.insert(0, (_scope(complete, writer.files), "plain"))
    check = str(draft.given().get("check"))
    if ("check" in own or step is FINISH) and check in STAND_INS:
        notes += [
            (f"`{check}` is the sample's check, and may not suit this project. Try it (Ctrl-t).", "warn")
        ]
    if "sandbox" in own and writer.sandbox_obstacle:
        notes.append((f"There can be no sandbox here: {writer.sandbox_obstacle}", "warn"))
    return notes or ([("The brief is valid, and there is no advice.", "good")] if step is FINISH else [])


def of_quick_start(draft: BriefSource, writer: BriefWriter) -> list[Note]:
    """Return notes on what would make the run fail or do harm. Milder advice is only counted."""
    try:
        complete = writer.complete(draft)
        brief, found = complete.resolve(), advice.advise(complete, writer.files + writer.ignored)
    except InputError as error:
        return [(str(error), "bad")]
    notes: list[Note] = [(each.message, "bad") for each in found if each.kind in _GRAVE]
    if missing := installed.missing_agent(brief, workdir=None):
        notes.append((missing, "warn"))
    unheeded = advice.unheeded(complete)
    notes += [(message, "warn") for message in unheeded]
    milder = [each for each in found if each.kind not in _GRAVE and each.message not in unheeded]
    if milder and not lacks_goal(draft):
        notes.append((f"The wizard has {count(len(milder), 'suggestion')} (More…).", "quiet"))
    return notes


def as_lines(notes: list[Note]) -> Content:
    told = {_without_line_number(words): tone for words, tone in notes}
    return lines([shown(_SIGNS.get(tone, "") + words, tone) for words, tone in told.items()])


def _without_line_number(words: str) -> str:
    """Remove the file and line from an error.

    In the wizard the key identifies a mistake, and a line number would mean nothing.
    """
    return re.sub(r"^\S+\.(?:md|ya?ml)(?:, line \d+)?: ", "", words)


def _scope(draft: BriefSource, files: tuple[str, ...]) -> str:
    brief = draft.resolve()
    forbidden = advice.matching(brief.forbidden_paths, files)
    allowed = advice.matching(brief.allowed_paths, files) if brief.allowed_paths else frozenset(files)
    may_change = f"{len(allowed - forbidden)} of {count(len(files), 'file')} may change"
    return may_change + (f"; {len(forbidden)} forbidden." if brief.forbidden_paths else ".")


def is_long(draft: BriefSource) -> bool:
    """Tell whether the run may last an hour or more, in which case a dry run is offered first."""
    try:
        duration = values.seconds(draft.given().get("duration", f"{Brief().duration}s"))
    except (InputError, ValueError):
        return True
    return duration is None or duration >= 3600

"""Changing the brief of a run. An invalid change is refused, and the old brief stays."""

import copy
from collections.abc import Callable
from pathlib import Path

from ralph_tui.brief import document, source
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import Brief, keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet import runs, settling, starting, steering, watching
from ralph_tui.guard.policy import EVERYTHING
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import decode, read_if_present, write_atomically
from ralph_tui.system.text import listing


def set_keys(folder: RunFolder, values: dict[str, Raw]) -> str:
    return _change(folder, lambda current: current.with_overrides(values))


def shift_retry(folder: RunFolder, step: int) -> str:
    def shifted(current: BriefSource) -> BriefSource:
        retry = current.resolve().retry
        if retry is None and step > 0:
            raise CockpitError("retry has no limit already.")
        if retry == 0 and step < 0:
            raise CockpitError("retry is 0 already: the first failed iteration ends the run.")
        lowered_from_none = Brief().retry
        return current.with_overrides({"retry": str(lowered_from_none if retry is None else retry + step)})

    runs.require_able(folder, "retry")
    _change(folder, shifted)
    return f"retry is now {source.load(folder.brief).resolve().retry}."


def allow(folder: RunFolder, entry: str | None) -> str:
    """Add an entry to allowed_commands: the given one, or what the latest refused command lacked."""
    entry = entry or runs.summary(folder).allowable
    if not entry:
        raise CockpitError(
            f"{folder.id} has no refused command to allow. Name one, as in `allow RUN 'git push'`."
        )

    def widened(current: BriefSource) -> BriefSource:
        def longer(listed: tuple[str, ...] | None) -> list[Raw]:
            return [*([EVERYTHING] if listed is None else listed), entry]

        brief = current.resolve()
        number = min(runs.summary(folder).phase, len(brief.phases) - 1)
        phases = copy.deepcopy(current.given().get("phases"))
        if isinstance(phases, list) and isinstance(own := phases[number], dict) and "allowed_commands" in own:
            own["allowed_commands"] = longer(brief.in_phase(number).allowed_commands)
            return current.with_overrides({"phases": phases})
        return current.with_overrides({"allowed_commands": longer(brief.allowed_commands)})

    _change(folder, widened)
    with settling.turn(folder):
        steering.deliver(folder, ev.FlagCleared("denied"))
    if runs.summary(folder).is_live:
        steering.say(folder, f"`{entry}` is allowed from now on.")
    return f"`{entry}` is allowed from now on."


def draft_text(folder: RunFolder) -> str:
    """The brief as written; or the user's last draft, if that was refused or never applied."""
    runs.require_able(folder)
    draft = read_if_present(_draft(folder))
    return source.load(folder.brief).text if draft is None else decode(draft, errors="replace")


def keep_draft(folder: RunFolder, text: str) -> None:
    write_atomically(_draft(folder), text.encode())


def apply_text(folder: RunFolder, text: str) -> str:
    """If it is refused, it is kept as the draft."""
    keep_draft(folder, text)
    text = document.read_text(_draft(folder))
    outcome = _change(folder, lambda latest: latest.with_text(text))
    _draft(folder).unlink(missing_ok=True)
    return outcome


def _draft(folder: RunFolder) -> Path:
    return folder.path / f"draft{Path(source.load(folder.brief).filename).suffix}"


def _change(folder: RunFolder, change: Callable[[BriefSource], BriefSource]) -> str:
    watched = runs.require_able(folder).watched
    with settling.turn(folder):
        before = source.load(folder.brief)
        after = change(before)
        if after == before:
            return "The brief is unchanged."
        brief = after.resolve()
        changed = brief.differences(before.resolve())
        if fixed := [key for key in changed if key in keys_with(Trait.FIXED)]:
            raise InputError(
                f"{listing(fixed)} cannot change once a run has started. Start a new run for that."
            )
        if "push" in changed:
            starting.first_commit_of(brief, Path(runs.summary(folder).repo))
        if {"sandbox", "notify"}.intersection(changed):
            starting.require_means(brief)
        if watched:
            watching.pass_on(watched, brief, changed)
        limits = starting.limits_of(brief, runs.summary(folder).limits, changed)
        after.save(folder.brief)
        steering.deliver(folder, ev.BriefChanged(tuple(changed), brief.name, limits))
    return f"Changed {listing(changed, 8)}." if changed else "Saved; no setting changed."

"""Changing the brief of a run. An invalid change is refused, and the old brief stays."""

import copy
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ralph_tui.brief import document, stored_brief
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import Brief, keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.control import start, steering, watch
from ralph_tui.fleet.control.limits import CLOCK_KEYS, limits_of
from ralph_tui.fleet.listing import summary
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.guard.policy import EVERYTHING
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import decode, read_if_present, write_atomically
from ralph_tui.system.text import listing


class BriefChange(NamedTuple):
    is_saved: bool
    keys: list[str]
    outranked: dict[str, list[int]]
    """The changed keys that some phases have their own value for, with the numbers of those phases."""

    def __str__(self) -> str:
        if not self.keys:
            return "Saved; no setting changed." if self.is_saved else "The brief is unchanged."
        exceptions = (
            f" The new {key} does not hold in phase {listing(list(map(str, numbers)), 9)}, whose settings "
            "outrank it. Change those with `edit`."
            for key, numbers in self.outranked.items()
        )
        return f"Changed {listing(self.keys, 8)}.{''.join(exceptions)}"


class SetKeys(RunRequest[BriefChange]):
    values: dict[str, Any]

    def perform(self) -> BriefChange:
        return _change(self, self._changed, given=self.values)

    def _changed(self, current: BriefSource) -> BriefSource:
        changed = current.with_settings(self.values)
        # Only the user's word for this one task unlocks approved tests, and not the plan's setting.
        if changed.assignment and "tests_may_change" in self.values and changed.resolve().tests_may_change:
            return replace(
                changed, assignment=changed.assignment.unlocking(summary(self.folder).question or "")
            )
        return changed


class ShiftRetry(RunRequest[int | None]):
    step: int

    def perform(self) -> int | None:
        self.require("retry")
        _change(self, self._shifted)
        return stored_brief.of(self.folder).retry

    def describe(self, retry: int | None) -> str:
        return f"retry is now {retry}."

    def _shifted(self, current: BriefSource) -> BriefSource:
        retry = current.resolve().retry
        if retry is None and self.step > 0:
            raise CockpitError("retry has no limit already.")
        if retry == 0 and self.step < 0:
            raise CockpitError("retry is 0 already: the first failed iteration ends the run.")
        return current.with_overrides({"retry": str(Brief().retry if retry is None else retry + self.step)})


class Allow(RunRequest[str]):
    """Allow what was last refused, or else the given command. Returns what has changed, in words."""

    entry: str | None = None

    def perform(self) -> str:
        run = self.require()
        # What is allowed for a plan holds for all its tasks.
        folders = [self.folder, *(run_folder(task.run) for task in run.children if task.run)]
        known = [store.read_state(folder).flags for folder in folders if folder.journal.exists()]
        refused = next((flags for flags in known if flags.allowable), known[0])
        if not (entry := self.entry or refused.allowable):
            raise CockpitError(
                f"{run.id} has no refused command or path to allow. Name a command, as in "
                "`allow RUN 'git push'`, or put a path into the brief's `writable`."
            )
        if entry == refused.allowable and (key := refused.allowable_in) != "allowed_commands":
            news = self._allow_path(key, entry)
        else:
            _change(self, lambda current: _allowing(current, run.phase, entry))
            news = f"`{entry}` is allowed from now on."
        if steering.send(self.folder, ev.FlagCleared("denied")).is_live:
            steering.Say(run.id, news).perform()
        return news

    def describe(self, news: str) -> str:
        return news

    def _allow_path(self, key: str, entry: str) -> str:
        path = Path(entry)
        if key == "writable" and not (entry.endswith("/") or path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()  # The sandbox would take a missing path for a folder.
        _change(self, lambda now: now.with_overrides({key: [*getattr(now.resolve(), key), str(path)]}))
        return f"{path} is {key} from the next iteration on."


class GetDraft(RunRequest[str]):
    """Get the brief as written, or the user's last draft if that was refused or never applied."""

    is_repeatable = True

    def perform(self) -> str:
        self.require()
        draft = read_if_present(_draft_file(self.folder))
        return stored_brief.source_of(self.folder).text if draft is None else decode(draft, errors="replace")


class KeepDraft(RunRequest[None]):
    is_repeatable = True
    text: str

    def perform(self) -> None:
        write_atomically(_draft_file(self.folder), self.text.encode())


class ApplyText(RunRequest[BriefChange]):
    """Replace the text of a run's brief. A text that is refused is kept as the draft."""

    text: str

    def perform(self) -> BriefChange:
        write_atomically(draft := _draft_file(self.folder), self.text.encode())
        change = _change(self, lambda latest: latest.with_text(document.read_text(draft)))
        draft.unlink(missing_ok=True)
        return change


def _draft_file(folder: RunFolder) -> Path:
    return folder.draft(Path(stored_brief.source_of(folder).filename).suffix)


def _allowing(current: BriefSource, phase: int, entry: str) -> BriefSource:
    """Return the brief with `entry` added to its allowed commands.

    If the current phase has a list of its own, the entry goes there.
    """
    brief, phases = current.resolve(), copy.deepcopy(current.given().get("phases"))
    listed, phase = brief.in_phase(phase).allowed_commands, min(phase, brief.phase_count - 1)
    longer: list[Any] = [*([EVERYTHING] if listed is None else listed), entry]
    own = phases[phase] if brief.phase_count and isinstance(phases, list) else None
    if phases and isinstance(own, dict) and "allowed_commands" in own:
        own["allowed_commands"] = longer
        return current.with_overrides({"phases": phases})
    return current.with_overrides({"allowed_commands": longer})


def _change(
    request: RunRequest[Any], change: Callable[[BriefSource], BriefSource], given: Collection[str] = ()
) -> BriefChange:
    """Apply `change` to a run's brief, save the result and tell the run.

    `given` are the keys that the user set explicitly. A clock time among them moves to its next occurrence,
    even if its text is unchanged.
    """
    run, folder = request.require(), request.folder
    with folder.locked():
        before, old_limits = stored_brief.source_of(folder), summary(folder).limits
        brief = (after := change(before)).resolve()
        changed = brief.differences(before.resolve())
        limits = limits_of(brief, old_limits, [*changed, *given])
        if limits != old_limits:
            changed += [key for key in CLOCK_KEYS if key in given and key not in changed]
        if after == before and not changed:
            return BriefChange(False, [], {})
        require_same_kind(before.resolve(), brief, is_measured=run.first_metric is not None)
        if "push" in changed:
            start.first_commit_of(brief, Path(run.repo))
        if {"sandbox", "notify", "budget", "agent", "model", "escalate", "fallback"}.intersection(changed):
            start.require_supported(brief)
        if run.watched:
            watch.pass_on(run.watched, brief, changed)
        after.save(folder.brief)
        steering.deliver(folder, ev.BriefChanged(tuple(changed), brief.name, limits))
    outranked = {key: [n + 1 for n in brief.phases_that_outrank(key) if n >= run.phase] for key in changed}
    return BriefChange(True, changed, {key: numbers for key, numbers in outranked.items() if numbers})


def require_same_kind(before: Brief, after: Brief, is_measured: bool) -> None:
    """Refuse a change that would make what the run has recorded meaningless."""
    if fixed := [key for key in after.differences(before) if key in keys_with(Trait.FIXED)]:
        raise InputError(f"{listing(fixed)} cannot change once a run has started. Start a new run.")
    for key in ("parallel", "metric"):
        if bool(getattr(before, key)) != bool(getattr(after, key)):
            raise InputError(f"{key} cannot be added or removed once a run has started. Start a new run.")
    if before.parallel and before.tasks != after.tasks:
        raise InputError("A plan keeps its task list. Edit that file in its worktree, or start a new run.")
    if is_measured and before.metric and after.metric and before.metric.meaning != after.metric.meaning:
        raise InputError(
            "Once a metric has been measured, only its target and repeat can change. Use `rerun`."
        )

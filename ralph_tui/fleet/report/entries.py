"""What the report knows of each run, and the order in which it lists them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ralph_tui.brief import stored_brief
from ralph_tui.display import health, plans
from ralph_tui.evidence import work
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.requests import Request
from ralph_tui.fleet.views import diffs, outputs, status_json
from ralph_tui.fleet.views.queries import RunRecord, record_of
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.workspace.changes import Change


class Group(NamedTuple):
    title: str
    meaning: str
    tallied_as: str


VERIFIED = Group("Verified", "Something other than the agent vouches for each.", "verified")
CLAIMED = Group("Only claimed", "No check vouches for the whole of this work.", "only claimed")
UNFINISHED = Group("Unfinished", "", "unfinished")
PLANNED = Group("Planned", "", "planned")
CARRIED_ON = Group("Carried on", "Another run goes on from each.", "carried on")
LIVE = Group("Live", "", "live")
_GROUPS = (VERIFIED, CLAIMED, UNFINISHED, PLANNED, LIVE, CARRIED_ON)


class Entry(NamedTuple):
    run: Summary
    record: RunRecord | None
    """None when the journal cannot be read."""
    files: tuple[Change, ...] = ()
    files_problem: str | None = None
    """Why the files are not known."""
    failure_messages: dict[str, str] = {}
    notes: frozenset[str] = frozenset()
    """The paths among `files` that are bookkeeping, which the run's diff size does not count."""

    @property
    def group(self) -> Group:
        if self.run.taken_over_by:
            return CARRIED_ON
        if self.run.outcome == "planned":
            return PLANNED
        return LIVE if self.run.is_live else _GROUPS[health.trust(self.run)]


class GatherReport(Request[list[Entry]]):
    """Get the report's entries by group, and in each group the newest first."""

    is_repeatable = True
    run: str | None = None

    def perform(self) -> list[Entry]:
        # Most of the time goes on waiting for git.
        with ThreadPoolExecutor() as pool:
            entries = list(
                pool.map(_entry, _top_level_runs() if self.run is None else [listing.find(self.run)])
            )
        return sorted(entries, key=lambda entry: (_GROUPS.index(entry.group), -entry.run.created_at))


def grouped(entries: list[Entry]) -> dict[Group, list[Entry]]:
    groups: dict[Group, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.group, []).append(entry)
    return groups


def as_json(entry: Entry) -> dict[str, Any]:
    run = status_json.of_record((entry.record or RunRecord(entry.run, [], []))._replace(run=entry.run))
    files = [
        {"path": file.path, "added": file.added, "removed": file.removed, "binary": file.is_binary}
        for file in entry.files
    ]
    run["failure_messages"] = entry.failure_messages
    return run | {"files": None if entry.files_problem else files, "files_problem": entry.files_problem}


def _top_level_runs() -> list[RunFolder]:
    """Return the folders of all runs but the tasks of plans.

    A plan's entry covers its tasks, and includes their cost.
    """
    runs = list(map(listing.summary, all_run_folders()))
    return [run_folder(run.id) for run, _ in plans.families(runs)]


def _entry(folder: RunFolder) -> Entry:
    try:
        state = recovery.recovered_state(folder)
    except (CockpitError, OSError) as error:
        # Not its stored summary: an outcome with no readable journal behind it verifies nothing.
        return Entry(listing.unreadable(folder, error), None, (), "The run's journal cannot be read.")
    entry = entry_of(folder, state)
    return entry._replace(failure_messages=outputs.explain_failures(folder, entry.run))


def entry_of(folder: RunFolder, state: RunState) -> Entry:
    record = record_of(folder, state)
    try:
        files = diffs.up_to(folder, state, record.checkpoints[-1].id).changes if state.current else []
    except (CockpitError, OSError) as error:
        repo = record.run.repo
        problem = explain(error) if Path(repo).is_dir() else f"The repository {repo} is gone."
        return Entry(record.run, record, files_problem=problem)
    return Entry(record.run, record, tuple(files), notes=_notes_among(files, folder, state))


def _notes_among(files: list[Change], folder: RunFolder, state: RunState) -> frozenset[str]:
    if not (files and state.current):
        return frozenset()
    classifier, tasks = Classifier(stored_brief.of(folder)), state.current.tasks
    return frozenset(file.path for file in files if work.kind_of(classifier, tasks, file) is Kind.NOTES)

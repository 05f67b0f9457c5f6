"""What the report knows of each run, and the order in which it tells of them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ralph_tui.display import health
from ralph_tui.fleet import diffs, runs, status
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.workspace.changes import Change


class Group(NamedTuple):
    title: str
    meaning: str
    tallied_as: str


VERIFIED = Group(
    "Verified", "A check that failed at the start passes now, or a verifier passed the work.", "verified"
)
CLAIMED = Group("Only claimed", "No check vouches for the whole of this work.", "only claimed")
ENDED = Group("Ended otherwise", "", "ended otherwise")
LIVE = Group("Live", "", "live")
_GROUPS = (VERIFIED, CLAIMED, ENDED, LIVE)


class Entry(NamedTuple):
    run: Summary
    state: RunState | None
    """None when the journal cannot be read."""
    files: tuple[Change, ...] = ()
    files_problem: str | None = None
    """Why the files are not known."""

    @property
    def group(self) -> Group:
        return LIVE if self.run.is_live else _GROUPS[health.trust(self.run)]


def gather(folders: Iterable[RunFolder]) -> list[Entry]:
    """By group, and in each the newest first."""
    return sorted(map(_entry, folders), key=lambda entry: (_GROUPS.index(entry.group), -entry.run.created_at))


def grouped(entries: list[Entry]) -> dict[Group, list[Entry]]:
    groups: dict[Group, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.group, []).append(entry)
    return groups


def as_json(entry: Entry) -> dict[str, Any]:
    unread: dict[str, Any] = {"plan": None, "points": [], "checkpoints": []}
    run = status.of_state(entry.state) if entry.state else status.of_summary(entry.run) | unread
    files = [
        {"path": file.path, "added": file.added, "removed": file.removed, "binary": file.is_binary}
        for file in entry.files
    ]
    return run | {"files": None if entry.files_problem else files, "files_problem": entry.files_problem}


def _entry(folder: RunFolder) -> Entry:
    try:
        state = runs.state(folder)
    except (CockpitError, OSError) as error:
        # Not its stored summary: an outcome with no readable journal behind it verifies nothing.
        failed = Summary(id=folder.id, name=folder.id, state="ended", outcome="failed", reason=explain(error))
        return Entry(failed, None, files_problem="The run's journal cannot be read.")
    try:
        return Entry(summarize(state), state, _files(state))
    except (CockpitError, OSError) as error:
        repo = Path(state.origin.repo)
        problem = explain(error) if repo.is_dir() else f"The repository {repo} is gone."
        return Entry(summarize(state), state, files_problem=problem)


def _files(state: RunState) -> tuple[Change, ...]:
    if not state.points or not state.checkpoints:
        return ()
    return tuple(diffs.up_to(run_folder(state.origin.id), state, state.checkpoints[-1].id).changes)

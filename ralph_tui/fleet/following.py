"""Keeping up with all runs in brief, and with one in detail, reading only what is new."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ralph_tui.brief import source
from ralph_tui.brief.source import BriefSource
from ralph_tui.evidence import work_log
from ralph_tui.evidence.work_log import ENDS_READ, WorkLog
from ralph_tui.fleet import runs
from ralph_tui.journal import health, ledger, store, story
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder, runs_folder
from ralph_tui.journal.records import Checkpoint, Flag, Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git

_STORY_EVENTS = 300


class Detail(NamedTuple):
    """A copy, which stays as it is while the follower reads on."""

    id: str
    points: tuple[Point, ...]
    best: Point | None
    checkpoints: tuple[Checkpoint, ...]
    story: tuple[story.Line, ...]
    brief: BriefSource
    work_log: str
    log: WorkLog | None
    """None while there is no such file."""
    plan: str | None
    flags: tuple[Flag, ...]
    standing: Point | None
    task: str | None
    parked: dict[str, str]


class Look(NamedTuple):
    runs: list[Summary]
    """The worst first."""
    detail: Detail | None
    spent_today: float | None
    folders: frozenset[Path]
    """Where a change makes it worth looking again."""


class Follower:
    def __init__(self) -> None:
        self._ended: dict[str, tuple[object, Summary]] = {}
        self._run: _RunFollower | None = None

    def look(self, selected: str | None) -> Look:
        listed = health.worst_first(map(self._summary, all_run_folders()))
        spent = ledger.today()
        ids = [run.id for run in listed]
        if not ids:
            return Look([], None, spent, frozenset([runs_folder()]))
        folder = run_folder(selected if selected in ids else ids[0])
        # An unreadable run has no detail; its summary says why.
        with suppress(CockpitError, OSError, msgspec.DecodeError):
            if self._run is None or self._run.folder != folder:
                self._run = _RunFollower(folder)
            return Look(
                listed,
                self._run.detail(),
                spent,
                frozenset([runs_folder(), folder.path, self._run.log.parent]),
            )
        return Look(listed, None, spent, frozenset([runs_folder()]))

    def _summary(self, folder: RunFolder) -> Summary:
        journal = fingerprint(folder.journal)
        known = self._ended.get(folder.id)
        if known and known[0] == journal:
            return known[1]
        summary = runs.summary(folder)
        if not summary.is_live:
            self._ended[folder.id] = journal, summary
        return summary


class _RunFollower:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._reader = store.Reader(folder)
        self._story: deque[story.Line] = deque(maxlen=_STORY_EVENTS)
        self._log_seen: object = None
        self._log: WorkLog | None = None
        self._read_brief()

    @property
    def log(self) -> Path:
        return Path(self._reader.state.origin.workdir) / self._work_log

    def detail(self) -> Detail:
        recent = deque(self._reader.read(), maxlen=_STORY_EVENTS * 4)
        self._story.extend(filter(None, map(story.tell, recent)))
        if fingerprint(self.folder.brief) != self._brief_seen:
            self._read_brief()
        state = self._reader.state
        return Detail(
            id=self.folder.id,
            points=tuple(state.points),
            best=state.best,
            checkpoints=tuple(state.checkpoints),
            story=tuple(self._story),
            brief=self._brief,
            work_log=self._work_log,
            log=self._read_log(),
            plan=(read_if_present(self.folder.plan) or b"").decode() or self._brief.plan,
            flags=tuple(state.flags),
            standing=state.standing,
            task=state.task if state.state != "ended" else None,
            parked=dict(state.parked),
        )

    def _read_brief(self) -> None:
        self._brief_seen = fingerprint(self.folder.brief)
        self._brief = source.load(self.folder.brief)
        self._work_log = self._brief.resolve().work_log

    def _read_log(self) -> WorkLog | None:
        """Read afresh when it changes: an agent may rewrite or shorten its log, or add at the top."""
        state = self._reader.state
        last_commit = state.points[-1].checkpoint if state.origin.replay and state.points else None
        version = last_commit or fingerprint(self.log)
        if version != self._log_seen:
            repo = Path(state.origin.repo)
            data = (
                patches.content(Git.at_top(repo), last_commit, self._work_log)
                if last_commit
                else _ends(self.log)
            )
            self._log_seen, self._log = version, None if data is None else work_log.read(data)
        return self._log


def _ends(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(ENDS_READ)
                file.seek(max(file.seek(0, os.SEEK_END) - ENDS_READ, len(head)))
                return head + file.read(ENDS_READ)
    return None

"""Keeping up with all runs in brief, and with one in detail, reading only what is new."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ralph_tui.brief import source
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet import health, runs
from ralph_tui.journal import store, story
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder, runs_folder
from ralph_tui.journal.records import Checkpoint, Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import decode, fingerprint

_STORY_EVENTS = 300
_LOG_BYTES = 32_000


class Detail(NamedTuple):
    """A copy, which stays as it is while the follower reads on."""

    id: str
    points: tuple[Point, ...]
    best: Point | None
    checkpoints: tuple[Checkpoint, ...]
    story: tuple[story.Line, ...]
    brief: BriefSource
    work_log: str
    log: str | None
    """The end of the work log; None while there is no such file."""


class Look(NamedTuple):
    runs: list[Summary]
    """The worst first."""
    detail: Detail | None
    folders: frozenset[Path]
    """Where a change makes it worth looking again."""


class Follower:
    def __init__(self) -> None:
        self._ended: dict[str, tuple[object, Summary]] = {}
        self._run: _RunFollower | None = None

    def look(self, selected: str | None) -> Look:
        listed = health.worst_first(map(self._summary, all_run_folders()))
        ids = [run.id for run in listed]
        if not ids:
            return Look([], None, frozenset([runs_folder()]))
        folder = run_folder(selected if selected in ids else ids[0])
        # An unreadable run has no detail; its summary says why.
        with suppress(CockpitError, OSError, msgspec.DecodeError):
            if self._run is None or self._run.folder != folder:
                self._run = _RunFollower(folder)
            return Look(
                listed, self._run.detail(), frozenset([runs_folder(), folder.path, self._run.log.parent])
            )
        return Look(listed, None, frozenset([runs_folder()]))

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
            log=_tail(self.log),
        )

    def _read_brief(self) -> None:
        self._brief_seen = fingerprint(self.folder.brief)
        self._brief = source.load(self.folder.brief)
        self._work_log = self._brief.resolve().work_log


def _tail(path: Path) -> str | None:
    """Read afresh each time: an agent may rewrite or shorten its log."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.seek(max(file.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
                text = decode(file.read(_LOG_BYTES), errors="replace")
            return "…" + text[max(text.find("\n"), 0) :] if start else text
    return None

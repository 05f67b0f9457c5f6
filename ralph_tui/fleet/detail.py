"""One run in detail: its points, its activity, its work log and a checkpoint's diff."""

import itertools
import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief import source
from ralph_tui.brief.source import BriefSource
from ralph_tui.display import narration
from ralph_tui.evidence import work_log
from ralph_tui.evidence.work_log import ENDS_READ, WorkLog
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint, Flag, Point
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git

_ACTIVITY_LINES = 400


class Focus(NamedTuple):
    """What the user is looking at."""

    run: str | None = None
    checkpoint: str | None = None
    """The timeline's cursor; None follows the run."""
    search: str = ""
    wants_diff: bool = False


class Detail(NamedTuple):
    """A copy, which stays as it is while the reader goes on."""

    id: str
    focus: Focus
    points: tuple[Point, ...]
    best: Point | None
    current: Point | None
    checkpoints: tuple[Checkpoint, ...]
    cursor: Checkpoint | None
    diff: str | None
    """Of the checkpoint under the cursor, or the latest, against the one before."""
    activity: tuple[narration.Line, ...]
    flags: tuple[Flag, ...]
    steered_at: frozenset[int]
    """The iterations in which the user stepped in."""
    task: str | None
    parked: dict[str, str]
    brief: BriefSource
    plan: str | None
    work_log: str
    log: WorkLog | None
    """None while there is no such file."""


class DetailReader:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._reader = store.Reader(folder)
        self.identity = folder.id, self._reader.state.origin.time
        self._activity: deque[narration.Line] = deque(maxlen=_ACTIVITY_LINES)
        self._log_seen: object = None
        self._log: WorkLog | None = None
        self._diff: tuple[str, str] | None = None
        self._detail: tuple[object, Detail] | None = None
        self._found: tuple[str, int, list[narration.Line]] = "", 0, []
        self._read_brief()

    @property
    def log(self) -> Path:
        return Path(self._reader.state.origin.workdir) / self._work_log

    def detail(self, focus: Focus) -> Detail:
        self._activity.extend(_told(deque(self._reader.read(), maxlen=_ACTIVITY_LINES * 4)))
        if fingerprint(self.folder.brief) != self._brief_seen:
            self._read_brief()
        seen = focus, self._reader.offset, self._brief_seen, self._read_log()
        if self._detail is None or self._detail[0] != seen:
            self._detail = seen, self._gather(focus)
        return self._detail[1]

    def _gather(self, focus: Focus) -> Detail:
        state = self._reader.state
        cursor = next((saved for saved in state.checkpoints.taken if saved.id == focus.checkpoint), None)
        return Detail(
            id=self.folder.id,
            focus=focus,
            points=tuple(state.progress.points),
            best=state.best,
            current=state.current,
            checkpoints=tuple(state.checkpoints.taken),
            cursor=cursor,
            diff=self._diff_of(cursor or state.checkpoints.taken[-1])
            if focus.wants_diff and state.checkpoints.taken
            else None,
            activity=tuple(self._search(focus.search) if focus.search else self._activity_at(cursor)),
            flags=tuple(state.flags.raised),
            steered_at=frozenset(state.progress.steered_at),
            task=state.progress.phase.task if state.lifecycle.state != "ended" else None,
            parked=dict(state.progress.phase.parked),
            brief=self._brief,
            plan=(read_if_present(self.folder.plan) or b"").decode() or self._brief.plan,
            work_log=self._work_log,
            log=self._log,
        )

    def _activity_at(self, cursor: Checkpoint | None) -> Iterable[narration.Line]:
        if cursor is None:
            return self._activity
        events = self._reader.since(self._reader.beginnings.get(cursor.iteration, 0))
        return itertools.islice(_told(events), _ACTIVITY_LINES * 3)

    def _search(self, words: str) -> list[narration.Line]:
        """The latest lines that match, anywhere in the run, under their iterations' headings."""
        if self._found[:2] != (words, self._reader.offset):
            start, lines = self._found[1:] if self._found[0] == words else (0, [])
            for line in _told(self._reader.since(start)):
                if line.opens_iteration and lines and lines[-1].opens_iteration:
                    lines.pop()
                if line.opens_iteration or words.lower() in f"{line.label} {line.text} {line.detail}".lower():
                    lines.append(line)
            self._found = words, self._reader.offset, lines[-_ACTIVITY_LINES:]
        lines = self._found[2]
        return lines[:-1] if lines and lines[-1].opens_iteration else lines

    def _diff_of(self, saved: Checkpoint) -> str:
        from ralph_tui.fleet import diffs  # Slow to import, and the first frame shows no diff.

        if self._diff is None or self._diff[0] != saved.id:
            try:
                step = diffs.of_step(self._reader.state, saved.id)
                # The summary above the diff says what the log's entry does, so the work comes first.
                log = [change for change in step.changes if change.path == self._work_log]
                work = step._replace(changes=[change for change in step.changes if change not in log])
                self._diff = saved.id, work.to_show() + "".join(map(step.to_show, log))
            except CockpitError as error:
                self._diff = saved.id, str(error)
        return self._diff[1]

    def _read_brief(self) -> None:
        self._brief_seen = fingerprint(self.folder.brief)
        self._brief = source.load(self.folder.brief)
        self._work_log = self._brief.resolve().work_log

    def _read_log(self) -> WorkLog | None:
        """Read afresh when it changes: an agent may rewrite or shorten its log, or add at the top."""
        state = self._reader.state
        from_git = state.checkpoints.taken and (state.origin.replay or state.landing.review == "rejected")
        version = state.checkpoints.taken[-1].id if from_git else fingerprint(self.log)
        if version != self._log_seen:
            repo = Git.at_top(Path(state.origin.repo))
            data = patches.content(repo, str(version), self._work_log) if from_git else _ends(self.log)
            self._log_seen, self._log = version, None if data is None else work_log.read(data)
        return self._log


def _told(events: Iterable[ev.Event]) -> Iterable[narration.Line]:
    return filter(None, map(narration.tell, events))


def _ends(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(ENDS_READ)
                file.seek(max(file.seek(0, os.SEEK_END) - ENDS_READ, len(head)))
                return head + file.read(ENDS_READ)
    return None

"""One run in detail, as far as the user is looking at it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ralph_tui.brief import stored_brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.evidence import work_log
from ralph_tui.evidence.work_log import ENDS_READ, WorkLog
from ralph_tui.fleet.views.activity import Activity, Iteration, Lines
from ralph_tui.fleet.views.outputs import CheckOutput, Output, RawOutput
from ralph_tui.fleet.views.shown_diff import DiffReader, ShownDiff
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Checkpoint, Doing, Flag, Point
from ralph_tui.system.files import fingerprint, text_if_present
from ralph_tui.system.text import one_line
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git

Subject = Literal["timeline", "check", "other"]


class Focus(NamedTuple):
    """What the user is looking at."""

    run: str | None = None
    checkpoint: str | None = None
    """The timeline's cursor; None follows the run."""
    search: str = ""
    subject: Subject = "timeline"
    opened: frozenset[str] = frozenset()
    """The folds that are open, each as `KIND:WHICH`. What is in a closed one is not read."""

    def opened_of(self, kind: str) -> list[str]:
        return [key.partition(":")[2] for key in self.opened if key.startswith(f"{kind}:")]


class Detail(NamedTuple):
    """A snapshot of one run in detail. It stays as it is while the reader goes on."""

    id: str
    focus: Focus
    points: tuple[Point, ...]
    best: Point | None
    current: Point | None
    checkpoints: tuple[Checkpoint, ...]
    cursor: Checkpoint | None
    iterations: tuple[Iteration, ...]
    activity: tuple[Lines, ...]
    agent_output: dict[int, str]
    """What the agent itself printed, for the iterations in which the user has opened that."""
    now: Doing | None
    check: CheckOutput | None
    steps: dict[int, ShownDiff]
    """What each open iteration has changed."""
    target: float | None
    """The number that the metric is to reach."""
    flags: tuple[Flag, ...]
    steered_at: frozenset[int]
    """The iterations in which the user stepped in."""
    task: str | None
    parked: dict[str, str]
    brief: BriefSource
    plan: str | None
    work_log: str
    log: WorkLog | None
    """The agent's work log. None while there is no such file."""

    @property
    def point(self) -> Point | None:
        """The point at the cursor, or else the current point."""
        if self.cursor is None:
            return self.current
        return next((p for p in reversed(self.points) if p.iteration <= self.cursor.iteration), None)


class DetailReader:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._reader = store.Reader(folder)
        self.identity = folder.id, self._reader.state.origin.time
        self._activity, self._raw, self._diffs = Activity(self._reader), RawOutput(folder), DiffReader()
        self._log_seen: object = None
        self._log: WorkLog | None = None
        self._detail: tuple[object, Detail] | None = None
        self._read_brief()

    @property
    def folders(self) -> set[Path]:
        """The folders in which a change makes it worth reading the run again."""
        return {self.folder.path, self._log_file.parent, *([self._check_log.parent] * self._is_checking)}

    def detail(self, focus: Focus) -> Detail:
        self._activity.catch_up()
        if fingerprint(self.folder.brief) != self._brief_seen:
            self._read_brief()
        streaming = self._is_checking and fingerprint(self._check_log)
        seen = focus, self._reader.offset, self._brief_seen, self._read_log(), streaming
        if self._detail is None or self._detail[0] != seen:
            self._detail = seen, self._gather(focus)
        return self._detail[1]

    @property
    def _is_checking(self) -> bool:
        return self._reader.state.lifecycle.state == "checking"

    @property
    def _check_log(self) -> Path:
        return self.folder.output(self._reader.state.iteration, Output.CHECK.value)

    @property
    def _log_file(self) -> Path:
        return Path(self._reader.state.origin.workdir) / self._resolved.work_log

    def _gather(self, focus: Focus) -> Detail:
        state = self._reader.state
        cursor = next((saved for saved in state.checkpoints.taken if saved.id == focus.checkpoint), None)
        commands = self._resolved.in_phase(state.progress.phase_number).check
        metric = self._resolved.metric
        detail = Detail(
            id=self.folder.id,
            focus=focus,
            points=tuple(state.progress.points),
            best=state.best,
            current=state.current,
            checkpoints=tuple(state.checkpoints.taken),
            cursor=cursor,
            iterations=tuple(self._activity.iterations),
            activity=self._lines(focus, cursor) if focus.subject == "timeline" else (),
            agent_output={int(n): self._raw.text(int(n), Output.RAW) for n in focus.opened_of("raw")},
            now=self._activity.now(one_line(" && ".join(commands))),
            check=None,
            steps=self._steps(focus, cursor),
            target=metric.in_unit_of(state.progress.scale).target if metric else None,
            flags=tuple(state.flags.raised),
            steered_at=frozenset(state.progress.steered_at),
            task=state.progress.phase.task if state.lifecycle.state != "ended" else None,
            parked=dict(state.progress.phase.parked),
            brief=self._brief,
            plan=text_if_present(self.folder.plan) or self._brief.plan,
            work_log=self._resolved.work_log,
            log=self._log,
        )
        return detail._replace(check=self._check(detail))

    def _lines(self, focus: Focus, cursor: Checkpoint | None) -> tuple[Lines, ...]:
        if focus.search:
            return self._activity.matching(focus.search)
        # Read the iteration before the latest too, so that it does not vanish under a user who is reading it.
        at_hand = [each.number for each in self._activity.iterations[-2:]]
        opened = [*map(int, focus.opened_of("iteration")), *at_hand, *([cursor.iteration] if cursor else [])]
        return self._activity.lines(opened, whole=list(map(int, focus.opened_of("earlier"))))

    def _check(self, detail: Detail) -> CheckOutput | None:
        state, point = self._reader.state, detail.point
        is_running = self._is_checking and detail.cursor is None
        if detail.focus.subject != "check":
            return self._raw.of_running_check(state.iteration) if is_running else None
        judged_in = point.iteration if point and detail.cursor else self._activity.last_checked
        latest = judged_in if detail.cursor else state.iteration
        root = state.origin.workdir
        return self._raw.of_check(judged_in, latest, point, root, is_running)

    def _steps(self, focus: Focus, cursor: Checkpoint | None) -> dict[int, ShownDiff]:
        if focus.subject != "timeline" or focus.search:
            return {}
        opened = {*map(int, focus.opened_of("iteration")), *([cursor.iteration] if cursor else [])}
        return self._diffs.read(self._reader.state, opened, focus.opened_of("file"), self._resolved.work_log)

    def _read_brief(self) -> None:
        self._brief_seen = fingerprint(self.folder.brief)
        self._brief = stored_brief.source_of(self.folder)
        self._resolved = self._brief.resolve()

    def _read_log(self) -> WorkLog | None:
        """Return the work log, read afresh whenever it changes.

        An agent may rewrite or shorten its log, or add at the top.
        """
        state, name = self._reader.state, self._resolved.work_log
        from_git = state.checkpoints.taken and (
            not state.origin.kind.runner or state.landing.review == "rejected"
        )
        version = state.checkpoints.taken[-1].id if from_git else fingerprint(self._log_file)
        if version != self._log_seen:
            repo = Git.at_top(Path(state.origin.repo))
            data = patches.content(repo, str(version), name) if from_git else _ends(self._log_file)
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

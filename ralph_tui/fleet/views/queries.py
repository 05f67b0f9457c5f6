"""Requests that read runs."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.fleet import recovery
from ralph_tui.fleet.requests import Request, RunRequest
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import COMPLETE, Checkpoint, CheckResult, Point
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import read_if_present, text_if_present

_PAGE_SIZE = 4_000_000


class ListRuns(Request[list[Summary]]):
    is_repeatable = True
    timeout = 10

    def perform(self) -> list[Summary]:
        return recovery.recover_all()


class GetSummary(RunRequest[Summary]):
    is_repeatable = True

    def perform(self) -> Summary:
        return recovery.recover(self.folder)


class RunRecord(NamedTuple):
    """One run in full, for `status`, the report and the review."""

    run: Summary
    points: list[Point]
    checkpoints: list[Checkpoint]
    best: Point | None = None
    baseline: CheckResult | None = None
    last_answer: str = ""
    plan: str | None = None
    damaged_lines: int = 0
    has_workdir: bool = False


def record_of(folder: RunFolder, state: RunState) -> RunRecord:
    from ralph_tui.fleet.views import present  # A list of runs needs no git.

    run = summarize(state)
    if run.is_judged and run.awaits_review and present.has_unjudged_work(folder, state):
        run = replace(run, has_unjudged_work=True)
    if run.has_unjudged_work and run.outcome in COMPLETE:
        run = replace(run, reason=f"Its files have changed since it ended. At that time: {run.reason}")
    return RunRecord(
        run,
        state.progress.points,
        state.checkpoints.taken,
        state.best,
        state.stage.baseline,
        state.messages.last_answer,
        text_if_present(folder.plan) or None,
        state.damaged_lines,
        Path(state.origin.workdir).is_dir(),
    )


class GetRecord(RunRequest[RunRecord]):
    is_repeatable = True

    def perform(self) -> RunRecord:
        return record_of(self.folder, recovery.recovered_state(self.folder))


class ReadJournal(RunRequest[bytes]):
    """Read the journal's next whole lines from a byte offset. The result is empty at the end."""

    is_repeatable = True
    offset: int = 0

    def perform(self) -> bytes:
        store.Reader(self.folder)  # Raises for the journal of a newer version.
        with self.folder.journal.open("rb") as file:
            file.seek(self.offset)
            return b"".join(line for line in file.readlines(_PAGE_SIZE) if line.endswith(b"\n"))


class ReadFinalCheck(RunRequest[str]):
    is_repeatable = True

    def perform(self) -> str:
        if (output := read_if_present(self.folder.final_check_log)) is None:
            raise CockpitError(f"No final check has run for {self.folder.id}. It runs once all else holds.")
        return output.decode()

"""Reading the raw files of a run's iterations: what its check and its agent printed, and each prompt."""

import os
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from ralph_tui.evidence.checks import check_log
from ralph_tui.fleet import recovery
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary

_PAGE_SIZE = 1_000_000
_EXPLAINED_SIZE = 1_000_000
_MOST_READ = 256_000
_GLIMPSE = 2000
_CUT = "[Only the end is shown. `ralph-cockpit logs` prints it whole.]\n"


class Output(Enum):
    CHECK = check_log.NAME
    PROOF = check_log.OF_THE_PROOF
    PROMPT = "prompt.md"
    RAW = "agent.log"


_NOUNS = {
    Output.CHECK: "check output",
    Output.PROOF: "output from a clean checkout",
    Output.PROMPT: "prompt",
    Output.RAW: "agent output",
}


class FindLatestOutput(RunRequest[int | None]):
    """Find the latest iteration whose file has anything in it."""

    is_repeatable = True
    output: Output

    def perform(self) -> int | None:
        for iteration in range(recovery.recover(self.folder).iteration, -1, -1):
            with suppress(FileNotFoundError):
                if self.folder.output(iteration, self.output.value).stat().st_size:
                    return iteration
        return None


class ReadOutput(RunRequest[bytes]):
    """Read a file's next lines from a byte offset. The result is empty at the end, or without such a file."""

    is_repeatable = True
    output: Output
    iteration: int
    offset: int = 0

    def perform(self) -> bytes:
        path = self.folder.output(self.iteration, self.output.value)
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(self.offset)
            return b"".join(file.readlines(_PAGE_SIZE))
        return b""


class ExplainFailures(RunRequest[dict[str, str]]):
    """Get the message of each failure of the latest check that has one."""

    is_repeatable = True

    def perform(self) -> dict[str, str]:
        return explain_failures(self.folder, recovery.recover(self.folder))


def explain_failures(folder: RunFolder, run: Summary) -> dict[str, str]:
    point = run.current
    if not (point and point.failing and point.check and point.check.by == "check"):
        return {}
    from ralph_tui.evidence.checks import failure_messages  # Only a failing run needs its expressions.

    log, _ = read_end(folder, point.iteration, Output.CHECK, _EXPLAINED_SIZE)
    return failure_messages.messages(log, point.failing, run.workdir)


def read_end(folder: RunFolder, iteration: int, output: Output, most: int) -> tuple[str, bool]:
    """Return the last `most` bytes of a file, and whether it has more. A missing file gives empty text."""
    with suppress(OSError), folder.output(iteration, output.value).open("rb") as file:
        skipped = file.seek(max(file.seek(0, os.SEEK_END) - most, 0))
        return file.read(most).decode(errors="replace"), skipped > 0
    return "", False


def why_missing(run: Summary, output: Output, iteration: int | None) -> str:
    """Return the cause and the remedy for an output file that is missing or empty."""
    which = "" if iteration is None else f" for iteration {iteration}"
    return f"{run.id} has no {_NOUNS[output]}{which}. {_cause(run, output, iteration)}"


def _cause(run: Summary, output: Output, iteration: int | None) -> str:
    activity = f"`ralph-cockpit logs {run.id}` shows what it did."
    if not run.kind.runner:
        return f"A replay keeps none. {activity}"
    if output is Output.CHECK and run.current and not run.current.check:
        return f"It has no check. Give it one with `ralph-cockpit set {run.id} check=COMMAND`."
    if output is Output.PROOF:
        return "The proofs run once all else holds, and only once for the same files."
    if output is not Output.CHECK and not run.kind.is_steered:
        return f"It is only watched, and something else runs its agent. {activity}"
    if output is not Output.CHECK and iteration == 0:
        return "The agent starts in iteration 1. Give that or a later one."
    if run.is_live and iteration in (None, run.iteration):
        return "There is none yet. Add -f to wait for it."
    if iteration is None:
        return f"It ended before there was any. {activity}"
    return "There was none, or it was removed to save space. Leave out --iteration for the latest."


class CheckOutput(NamedTuple):
    """What a run's check printed, with the messages of its failures and the latest prompt."""

    output: str
    is_running: bool
    messages: dict[str, str] = {}
    """Why each failure fails, where the output says so."""
    prompt: str = ""
    prompted_in: int = 0


class RawOutput:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._messages: tuple[object, dict[str, str]] = None, {}

    def text(self, iteration: int, output: Output, most: int = _MOST_READ) -> str:
        """Return the end of one of an iteration's files, or "" if there is no such file."""
        text, is_cut = read_end(self._folder, iteration, output, most)
        return _CUT + text.partition("\n")[2] if is_cut else text

    def of_running_check(self, iteration: int) -> CheckOutput:
        return CheckOutput(self.text(iteration, Output.CHECK, _GLIMPSE).removeprefix(_CUT), is_running=True)

    def of_check(
        self, judged_in: int, latest: int, point: Point | None, root: str, is_running: bool
    ) -> CheckOutput:
        """Return the check's output, the messages of its failures, and the latest prompt.

        The messages are those of the check in iteration `judged_in`, while a later one may be running.
        """
        from ralph_tui.evidence.checks import failure_messages  # The first frame has no use for it.

        judged, failing = self.text(judged_in, Output.CHECK), point.failing if point else ()
        if self._messages[0] != (key := (judged_in, failing, is_running or judged)):
            self._messages = key, failure_messages.messages(judged, failing, root)
        output = self.text(latest, Output.CHECK) if is_running else judged
        return CheckOutput(output, is_running, self._messages[1], self.text(latest, Output.PROMPT), latest)

"""The steps of an iteration that a mode can change, in the order in which the loop takes them."""

from abc import ABC, abstractmethod

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId
from ralph_tui.run import iterations
from ralph_tui.run.ending import Ending
from ralph_tui.run.iterations import Checked, TurnResult
from ralph_tui.runner import commands
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.prompt import Instructions
from ralph_tui.system.files import read_if_present
from ralph_tui.tasks.task import Task


class Mode(ABC):
    def __init__(self, controls: Controls) -> None:
        self.controls, self.run = controls, controls.run

    def prepare(self) -> bool:
        """Bring the figures up to date. False if a scheduled run has nothing to do at this tick."""
        if iterations.needs_check(self.run):
            self._check_again()
        return True

    def next_task(self) -> Task | None:
        return None

    @abstractmethod
    def instructions(self) -> Instructions: ...

    def after_turn(self, result: TurnResult) -> None:  # noqa: B027
        """Called after the agent has ended, and before the files are saved."""

    def check(self, checkpoint: CommitId) -> Checked:
        return commands.check(self.controls, checkpoint)

    def review(self, judged: ev.Judged) -> ev.Judged:
        return judged

    @abstractmethod
    def conclude(self, result: TurnResult) -> Ending | None:
        """How the run ends, if this iteration has finished it."""

    def _check_again(self) -> None:
        # After a kill, the files hold changes that no point has. The check did not write those.
        iterations.check_again(self.run, lambda _: commands.check(self.controls, self.run.files.snapshot()))

    def _last_check(self) -> str:
        return (read_if_present(self.run.folder.last_check) or b"").decode()

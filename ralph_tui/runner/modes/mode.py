"""The steps of an iteration that a mode can change, in the order in which the loop takes them."""

from abc import ABC, abstractmethod
from functools import partial

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine import iterations
from ralph_tui.engine.checkout_trace import CheckoutTrace
from ralph_tui.engine.ending import Ending
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.engine.shell import Shell
from ralph_tui.journal.records import CommitId, Measurement, Point
from ralph_tui.journal.state import RunState
from ralph_tui.runner import checking, decide
from ralph_tui.runner.agent.prompt import Instructions
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import text_if_present


class Mode(ABC):
    def __init__(self, controls: Controls) -> None:
        self.controls, self.run = controls, controls.run
        files = self.run.files
        # Only a run that changes files is harmed by a check that looks at the checkout.
        self._trace = CheckoutTrace(files.repo, files.folder if self.run.brief.mode == "real" else files.repo)

    def must_end(self, state: RunState, brief: Brief, now: decide.Now) -> Ending | None:
        """Return how the run ends, if it must.

        This is asked before each iteration, and whenever something changes while the run waits.
        """
        return decide.must_end(state, brief, now)

    def prepare(self) -> bool:
        """Bring the check's result up to date. Returns False if a scheduled run has nothing to do now."""
        if iterations.needs_check(self.run):
            self._check_again()
        return True

    def next_task(self) -> Task | None:
        return None

    @abstractmethod
    def instructions(self) -> Instructions: ...

    def after_turn(self, result: TurnResult) -> None:  # noqa: B027
        """React to the turn, after the agent has ended and before the files are saved."""

    def check_tasks(self, files: Measurement) -> Measurement:
        return files

    def check(self, checkpoint: CommitId) -> Checked:
        return self._run_check(checkpoint)

    def review(self, point: Point) -> Point:
        return point

    @abstractmethod
    def conclude(self, result: TurnResult) -> Ending | None:
        """Return how the run ends, if this iteration has finished it."""

    def after_responses(self) -> None:  # noqa: B027
        """Finish the iteration, after the responses to its flags."""

    def tidy_up(self) -> None:  # noqa: B027
        """Remove what the agent must not see, between iterations."""

    def before_end(self, ending: Ending) -> None:  # noqa: B027
        """Prepare for the end, once the loop has decided how the run ends."""

    def _run_check(self, before: str) -> Checked:
        """Run the check, after an iteration or between two.

        `before` is a tree or a checkpoint of the present files.
        """
        return checking.check(self.run, partial(self._shell, before), before, self._trace)

    def _shell(self, files: str, log_name: str) -> Shell:
        """Return the shell in which the present files are checked. `files` is their tree or checkpoint."""
        return checking.shell(self.controls, log_name)

    def _check_again(self) -> None:
        # After a kill, the files hold changes that no point has. The check did not write those.
        snapshot = self.run.files.snapshot()
        iterations.check_again(self.run, lambda _: self._run_check(snapshot))

    def _last_check(self) -> str:
        return text_if_present(self.run.folder.last_check)

"""`mode: real`: the agent changes the files, until the evidence says that the task is finished."""

from functools import cached_property, partial

from msgspec.structs import replace

from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine import iterations
from ralph_tui.engine.ending import Ending
from ralph_tui.evidence.checks import known_failures
from ralph_tui.journal.records import CheckResult, Measurement, Point
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.runner import decide, limits, responses, shared_branch, task_checks, task_choice
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.files import text_if_present


class RealWork(Mode):
    _has_claimed = False

    @cached_property
    def checkout(self) -> CleanCheckout:
        checkout = CleanCheckout.of(self.run, self.controls)
        # Removing a large tree takes a second, and the verdict need not wait.
        self.controls.after_the_end.callback(checkout.close)
        return checkout

    def tidy_up(self) -> None:
        self.checkout.close()

    def prepare(self) -> bool:
        shared_branch.catch_up(self.controls)
        run, current = self.run, self.run.state.stage.current
        # On a schedule, a passing check means that there is nothing to do, unless the verifier has objected.
        if not (run.brief.every and run.brief.check) or (current.is_past_the_check and current.check_fails):
            return super().prepare()
        self._check_again()
        return run.state.stage.current.check_fails

    def next_task(self) -> Task | None:
        return task_choice.next_task(self.run)

    def after_turn(self, result: iterations.TurnResult) -> None:
        self._has_claimed = iterations.claims(self.run.brief, result.reply)

    def check_tasks(self, files: Measurement) -> Measurement:
        files = task_choice.with_claim(self.run, files) if self._has_claimed else files
        return task_checks.prove(self.run, partial(self._shell, files.snapshot), files)

    def instructions(self) -> prompt.Instructions:
        run = self.run
        said = map(text_if_present, (run.folder.last_task_check, run.folder.last_clean_check))
        return prompt.for_work(run.brief, run.state, self._last_check(), *said)

    def review(self, point: Point) -> Point:
        if point.tasks and point.tasks.open and set(point.tasks.completed) & set(point.tasks.unmarked):
            point = replace(point, claimed=False)  # The claim was for that one task.
        return (
            self._with_proofs(point) if decide.could_finish(self.run.state, self.run.brief, point) else point
        )

    def _with_proofs(self, point: Point) -> Point:
        from ralph_tui.runner.judges import proofs  # Its parsers would add to every runner's memory.

        return proofs.gather(self.controls, point, self.checkout, self._task_checks(), self._excuse)

    def _excuse(self, result: CheckResult) -> CheckResult:
        return known_failures.excuse(result, self.run.state.stage.known_failures)

    def _task_checks(self) -> task_checks.Checks:
        return task_checks.commands_of(self.run)

    def conclude(self, result: iterations.TurnResult) -> Ending | None:
        run = self.run
        if run.brief.every or responses.needs_user_first(run.log):
            return None
        return decide.after_an_iteration(run.state, run.brief, limits.now(run.log))

"""`mode: real`: the agent changes the files, until the evidence says that the task is finished."""

from ralph_tui.journal.records import Measurement, Point
from ralph_tui.run import iterations
from ralph_tui.run.ending import Ending
from ralph_tui.runner import (
    decide,
    limits,
    prompt,
    proofs,
    responses,
    shared_branch,
    task_checks,
    task_choice,
)
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.files import text_if_present
from ralph_tui.tasks.task import Task


class Work(Mode):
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

    def check_tasks(self, files: Measurement) -> Measurement:
        return task_checks.prove(self.controls, files)

    def instructions(self) -> prompt.Instructions:
        run = self.run
        return prompt.for_work(
            run.brief, run.state, self._last_check(), text_if_present(run.folder.last_task_check)
        )

    def review(self, point: Point) -> Point:
        return proofs.gather(self.controls, point)

    def conclude(self, result: iterations.TurnResult) -> Ending | None:
        run = self.run
        if run.brief.every or responses.needs_user_first(run.log):
            return None
        can_go_on = not decide.limit_reached(run.state, run.brief, limits.now(run.log))
        return decide.finished(run.state, run.brief, can_go_on)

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
from ralph_tui.system.files import read_if_present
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
        brief, state = self.run.brief, self.run.state
        claim = (
            f"If the whole task is complete, end your answer with <promise>{brief.completion_promise}"
            "</promise> on a line of its own. Otherwise do not write it."
        )
        last = "If there is nothing to do, change nothing, and say so." if brief.every else claim
        rebase = f"{brief.upstream} has just been fetched. You may run `git rebase {brief.upstream}`."
        evidence = prompt.about_the_check(state, self._last_check())
        if (tasks := state.stage.current.tasks) and tasks.unproven:
            said = (read_if_present(self.run.folder.last_task_check) or b"").decode()
            evidence = f"{prompt.about_task_checks(tasks.unproven, said)}\n\n{evidence}".strip()
        if not brief.every and decide.awaits_confirmation(state, brief):
            evidence += prompt.CONFIRM
        closing = prompt.before_you_finish(brief, last)
        return prompt.Instructions(evidence, closing, rebase if brief.upstream else "")

    def review(self, point: Point) -> Point:
        return proofs.gather(self.controls, point)

    def conclude(self, result: iterations.TurnResult) -> Ending | None:
        run = self.run
        if run.brief.every or responses.needs_user_first(run.log):
            return None
        can_go_on = not decide.limit_reached(run.state, run.brief, limits.now(run.log))
        return decide.finished(run.state, run.brief, can_go_on)

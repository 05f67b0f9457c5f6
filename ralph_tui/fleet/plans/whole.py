"""The mode of a plan's own run.

Its worktree is set up for the first check alone, so later checks run in a clean checkout.
"""

from msgspec.structs import replace

from ralph_tui.engine.ending import Abort
from ralph_tui.engine.shell import SetupError, Shell
from ralph_tui.evidence.checks import known_failures
from ralph_tui.journal.records import CheckResult, Point
from ralph_tui.proof import experiments, subject
from ralph_tui.runner.modes.work import RealWork


class WholePlan(RealWork):
    def review(self, point: Point) -> Point:
        reviewed = self._as_a_whole(point)
        if reviewed.proof("final-check"):
            self.tidy_up()  # More tasks may follow.
        return reviewed

    def _as_a_whole(self, point: Point) -> Point:
        brief = self.run.brief
        if not (point.tasks and point.tasks.all_done) or any(
            t.broke for t in self.run.state.plan.tasks.values()
        ):
            return point
        if not point.check_fails:
            # Each task's agent has claimed completion, so the plan needs no claim of its own.
            return super().review(replace(point, claimed=brief.require_claim))
        is_old = point.check and self._only_new(point.check).passed
        if not (is_old and point.tasks.all_proven) or brief.judges:
            return point
        return experiments.prove(self.run, point, self.checkout, self._task_checks(), self._only_new)

    def _only_new(self, result: CheckResult) -> CheckResult:
        return known_failures.only_new(self._excuse(result), self.run.state.stage.baseline)

    def _shell(self, files: str, log_name: str) -> Shell:
        run = self.run
        if not (run.brief.setup and run.state.current):
            return super()._shell(files, log_name)
        try:
            shell = self.checkout.reused(
                subject.tree_of(run, files), run.files.git.head(), keep_ignored=False
            )
        except SetupError as error:
            if not run.state.is_as_merged:
                raise Abort(f"{error}. Fix setup in the brief, then resume.") from None
            shell = self.checkout.shell  # The check then shows what a task has to mend.
        return shell._replace(open_log=lambda: run.log.open_output(log_name), note=run.log.note)

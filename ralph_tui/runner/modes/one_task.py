"""One task of a plan. It is finished when the agent says so, its own check passes, and nothing new fails."""

from functools import partial

from msgspec.structs import replace

from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.tasks import tracking
from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine import iterations
from ralph_tui.engine.iterations import Checked
from ralph_tui.engine.shell import check_id
from ralph_tui.evidence import paths, task_lists
from ralph_tui.evidence.checks import known_failures
from ralph_tui.evidence.honesty import dropped
from ralph_tui.journal.records import CheckResult, Measurement, Point, Pointer, Tasks
from ralph_tui.runner import task_checks
from ralph_tui.runner.modes.work import RealWork


class OneTask(RealWork):
    @property
    def _assignment(self) -> Assignment:
        assert self.run.brief.assignment, "It is what chose this mode."
        return self.run.brief.assignment

    def next_task(self) -> Task | None:
        """Pick no task from the list: the task is the brief's own text."""
        return None

    def check_tasks(self, files: Measurement) -> Measurement:
        """Return the files with the state of this run's task, which is the only one in its list."""
        given, own = self._assignment, (self._assignment.name,)
        tasks = Tasks(file=given.file, tag=given.tag, open=own)
        if not (self.run.state.current and (self._has_claimed or self._is_marked(files, tasks))):
            return replace(files, tasks=tasks)
        if task_checks.failures(self.run, partial(self._shell, files.snapshot), self._task_checks()):
            return replace(files, tasks=replace(tasks, unproven=own))
        is_again = any(point.completed_task for point in self.run.state.progress.points)
        done = replace(tasks, open=(), closed=own, completed=() if is_again else own)
        return replace(files, tasks=replace(done, all_proven=bool(given.checks)))

    def review(self, point: Point) -> Point:
        """Gather proofs only if the task has a check of its own, or has changed tests.

        The merge queue checks every task in a clean checkout, so doing that here is only worth it for a
        proof.
        """
        is_blind = point.check and point.check.may_hide_new_failures
        changed = [change.path for change in iterations.work_of(self.run, point).changes]
        if (self._assignment.checks or any(map(paths.is_test, changed))) and not is_blind:
            point = super().review(point)
        lost = dropped.find(self.run.files.git, self.run.state, self.run.brief, point.checkpoint)
        corrected = set(changed).intersection(self._assignment.locked) - {each.path for each in point.look_at}
        pointers = (Pointer(path, "it is a test that you had approved") for path in sorted(corrected))
        return replace(point, weakened=(*point.weakened, *lost), look_at=(*point.look_at, *pointers))

    def _task_checks(self) -> task_checks.Checks:
        given = self._assignment
        return {given.name: given.checks} if given.checks else {}

    def _excuse(self, result: CheckResult) -> CheckResult:
        return known_failures.only_new(result, self._assignment.tip_check)

    def _run_check(self, before: str) -> Checked:
        given = self._assignment
        if self.run.state.current is None and given.tip_check and given.may_reuse_tip_check:
            return Checked(self._excuse(replace(given.tip_check, commands=check_id(self.run.brief))))
        checked = super()._run_check(before)
        return checked._replace(result=checked.result and self._excuse(checked.result))

    def _is_marked(self, files: Measurement, tasks: Tasks) -> bool:
        listed = tracking.records(task_lists.in_tree(self.run.files.git, files.snapshot, tasks.file), tasks)
        return self._assignment.is_listed and any(t.name in tasks.open and t.state == "done" for t in listed)

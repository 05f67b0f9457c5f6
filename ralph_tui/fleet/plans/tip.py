"""A plan's own worktree: its task list, the user's edits there, and a point for each task that lands."""

from msgspec.structs import replace

from ralph_tui.brief.tasks import tracking
from ralph_tui.brief.tasks.task import Task
from ralph_tui.engine import base, enforcement, iterations
from ralph_tui.engine.iterations import Check, TurnResult
from ralph_tui.evidence import task_lists
from ralph_tui.fleet.plans import task_list
from ralph_tui.fleet.plans.whole import WholePlan
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, CommitId, Measurement, PlannedTask, Point, Tasks
from ralph_tui.runner import task_checks


class Tip:
    def __init__(self, mode: WholePlan) -> None:
        self.checkout = mode.checkout
        self._mode, self.run, self._plan = mode, mode.run, mode.run.state.plan
        self.listed: list[Task] = []
        """The list as it stands, in which all that has landed is done."""
        self.obstacle: str | None = None
        """Why nothing can begin or land until the user has put it right."""
        self._list_fingerprint: object = None
        self._tasks_on_disk = self.tasks
        self._judged: Point | None = None
        history = set(self.run.files.git.text("rev-list", "HEAD", f"^{self._first_commit}").split())
        # A restore may have taken commits off the tip.
        self._unmarked = {
            t.name for t in self._plan.tasks.values() if t.commit in history and not t.is_marked
        }

    @property
    def commit(self) -> CommitId:
        assert self._plan.tip, "A worktree has a commit."
        return self._plan.tip

    @property
    def tasks(self) -> Tasks:
        tasks = self.run.state.stage.current.tasks
        assert tasks, "A plan has a list."
        return tasks

    @property
    def check(self) -> CheckResult | None:
        """What the check alone says of the tip: known failures count, a verifier or final check does not.

        What a merge has broken is no old failure, so for such a tip this is the result from before it.
        """
        state = self.run.state
        point, known = state.stage.current, state.stage.known_failures
        if state.is_as_merged and point.check_fails:
            point = next((p for p in reversed(state.progress.points) if not p.conflicts), point)
        if point.check is None:
            return None
        check = CheckResult(passed=True, errors=0) if point.is_past_the_check else point.check
        if not known:
            return check
        errors = None if check.errors is None else check.errors + len(known)
        return replace(check, passed=False, errors=errors, failing=(*check.failing, *known), excused=0)

    @property
    def task_checks(self) -> task_checks.Checks:
        return {task.name: task.checks for task in self.listed if task.checks and self.run.brief.task_checks}

    def history(self) -> list[CommitId]:
        """Return the commits that the tip has been at, from the first."""
        later = self.run.files.git.text(
            "rev-list", "--reverse", "--first-parent", self.commit, f"^{self._first_commit}"
        )
        return list(map(CommitId, [self._first_commit, *later.split()]))

    def has_edits(self) -> bool:
        """Tell whether `follow_edits` is due. To stay cheap, this looks at no file but the task list."""
        is_edited = task_lists.version(self.run.files.folder / self.tasks.file) != self._list_fingerprint
        return is_edited or bool(self.obstacle) or iterations.needs_check(self.run)

    def follow_edits(self) -> None:
        """Commit what the user has changed in the worktree, and check that too."""
        run = self.run
        if base.is_amid_merge(run):
            self.obstacle = f"A merge or rebase is under way in {run.files.folder}. Finish it."
            return
        self._mode.prepare()
        files, _ = enforcement.enforce(run)
        self._read_list(files)
        if self.obstacle:
            return
        is_same = tracking.unchanged(self._tasks_on_disk) == tracking.unchanged(self.tasks)
        if not is_same or run.files.differ_from(run.state.current_checkpoint, files.snapshot):
            self._record_edits(replace(files, tasks=self._tasks_on_disk))
            self._read_list(files)
        self._record_list()

    def record_landing(self, task: PlannedTask, turn: TurnResult, check: Check) -> None:
        """Record and judge the iteration in which a task landed.

        If it was the last, the merge queue has seen the checks of all tasks pass on these files.
        """
        run = self.run
        if not task.is_marked:
            self._unmarked.add(task.name)
        run.files.repair()
        files = run.files.measure()
        self._read_list(files, proven=task.name)
        is_proven = self._plan.has_all_landed and task_checks.cover_all(self.task_checks, self._tasks_on_disk)
        tasks = replace(self._tasks_on_disk, completed=(task.name,), all_proven=is_proven)
        self._judge(replace(files, tasks=tasks), turn, check)
        self._record_list()

    def judge_as_a_whole(self) -> None:
        """Judge the finished plan, unless its last landing did and nothing has changed since."""
        run = self.run
        if run.state.current is self._judged:
            return
        run.log.record(ev.IterationBegan(run.state.progress.points[-1].iteration + 1))
        files = run.files.measure()
        self._read_list(files)
        files = self._mode.check_tasks(replace(files, tasks=self._tasks_on_disk))
        self._judge(files, TurnResult(), self._mode.check)
        self._read_list(files)  # A task whose own check fails is open again.
        self._record_list()

    @property
    def _first_commit(self) -> str:
        checkpoints = self.run.state.checkpoints
        return str(checkpoints.by_id[checkpoints.first].head)

    def _judge(self, files: Measurement, turn: TurnResult, check: Check) -> None:
        self._judged = iterations.record_iteration(self.run, files, turn, check, self._mode.review)

    def _record_edits(self, files: Measurement) -> None:
        run, before = self.run, self.run.state.stage.current
        files = self._mode.check_tasks(files)
        run.files.commit(files, answer="")
        point = iterations.point_of(run, files, run.files.checkpoint("timed", files).id)
        point = replace(point, iteration=before.iteration, check=before.check, weakened=before.weakened)
        run.log.record(ev.Judged(point, again=True))
        if files.changed:
            iterations.check_again(run, self._mode.check)

    def _read_list(self, files: Measurement, proven: str = "") -> None:
        """Read the task list from the worktree, where `files` has found it.

        An unreadable list becomes the obstacle. `proven` is a task whose own check has just passed.
        """
        found = files.tasks or self.tasks
        path = self.run.files.folder / found.file
        before = replace(self.tasks, file=found.file, moved_from=found.moved_from)
        before = replace(before, unproven=tuple(name for name in before.unproven if name != proven))
        self._list_fingerprint = task_lists.version(path)
        tasks, listed = task_list.read(task_lists.on_disk(path), before, self._unmarked)
        if tasks.readable:
            self._tasks_on_disk, self.listed, self.obstacle = tasks, listed, None
        else:
            self._tasks_on_disk = tracking.unchanged(before)
            self.obstacle = f"{tasks.problem} It lies in {self.run.files.folder}."

    def _record_list(self) -> None:
        if event := task_list.changes_to(self._plan, self.listed):
            self.run.log.record(event)

"""A plan's own worktree: its task list, the user's edits there, and a point for each task that lands."""

import sys

from msgspec.structs import replace

from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, CommitId, Measurement, PlannedTask, Point, Tasks
from ralph_tui.run import base, enforcement, iterations
from ralph_tui.run.iterations import Check, TurnResult
from ralph_tui.runner import task_checks
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.tasks import order, tracking
from ralph_tui.tasks.task import ASIDE, Task


class Tip:
    def __init__(self, mode: Mode) -> None:
        self._mode, self.run, self._plan = mode, mode.run, mode.run.state.plan
        self.listed: list[Task] = []
        """The list as it stands, in which all that has landed is done."""
        self.obstacle: str | None = None
        """Why nothing can begin or land until the user has put it right."""
        self._list_seen: object = None
        self._judged: Point | None = None
        history = set(self.run.files.git.text("rev-list", "HEAD", f"^{self._base}").split())
        # A restore may have taken commits off the tip.
        self._unmarked = {
            t.name for t in self._plan.having("landed") if t.commit in history and not t.is_marked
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
        """With the known failures counted in. A verifier or a final check is asked only after a pass."""
        point, known = self.run.state.stage.current, self.run.state.stage.known_failures
        if point.check is None:
            return None
        check = CheckResult(passed=True, errors=0) if point.is_past_the_check else point.check
        if not known:
            return check
        errors = None if check.errors is None else check.errors + len(known)
        return replace(check, passed=False, errors=errors, failing=(*check.failing, *known), excused=0)

    def has_edits(self) -> bool:
        """A cheap look, at the list alone."""
        is_edited = fingerprint(self.run.files.folder / self.tasks.file) != self._list_seen
        return is_edited or bool(self.obstacle) or iterations.needs_check(self.run)

    def follow_edits(self) -> None:
        """Commit what the user has changed in the worktree, and check that too."""
        run = self.run
        if base.is_amid_merge(run):
            self.obstacle = f"A merge or rebase is under way in {run.files.folder}. Finish it."
            return
        self._mode.prepare()
        files = self._with_list(enforcement.enforce(run)[0])
        if self.obstacle:
            return
        assert files.tasks
        is_same = tracking.unchanged(files.tasks) == tracking.unchanged(self.tasks)
        if not is_same or run.files.differ_from(run.state.current_checkpoint, files.snapshot):
            self._record_edits(files)
        self._note_list()

    def record_landing(self, task: PlannedTask, turn: TurnResult, check: Check) -> None:
        """Every check of a finished task has passed on these files."""
        run = self.run
        self._unmarked |= set() if task.is_marked else {task.name}
        run.files.repair()
        files = self._with_list(run.files.measure(), proven=task.name)
        assert files.tasks
        checks, tasks = task_checks.of_the_start(run), files.tasks
        is_proven = tasks.all_done and bool(tasks.closed) and checks.keys() >= set(tasks.closed)
        tasks = replace(tasks, completed=(task.name,), all_proven=is_proven)
        self._judge(replace(files, tasks=tasks), turn, check)
        self._note_list()

    def judge_as_a_whole(self) -> None:
        """The last landing has done that, unless something has changed since."""
        run = self.run
        if run.state.current is not self._judged:
            run.log.record(ev.IterationBegan(run.state.progress.points[-1].iteration + 1))
            files = self._mode.check_tasks(self._with_list(run.files.measure()))
            self._judge(files, TurnResult(), self._mode.check)
            self._with_list(files)  # A task whose own check fails is open again.
            self._note_list()

    @property
    def _base(self) -> str:
        checkpoints = self.run.state.checkpoints
        return str(checkpoints.by_id[checkpoints.first].head)

    def _judge(self, files: Measurement, turn: TurnResult, check: Check) -> None:
        def review(point: Point) -> Point:
            # Each task has had to claim for itself.
            is_whole = bool(point.tasks and point.tasks.all_done and not point.check_fails)
            return self._mode.review(replace(point, claimed=is_whole and self.run.brief.require_claim))

        self._judged = iterations.record_iteration(self.run, files, turn, check, review)

    def _record_edits(self, files: Measurement) -> None:
        run, before = self.run, self.run.state.stage.current
        files = self._mode.check_tasks(files)
        run.files.commit(files, answer="")
        point = iterations.point_of(run, files, run.files.checkpoint("timed", files).id)
        point = replace(point, iteration=before.iteration, check=before.check, weakened=before.weakened)
        run.log.record(ev.Judged(point, again=True))
        if files.changed:
            iterations.check_again(run, self._mode.check)
        self._with_list(files)

    def _with_list(self, files: Measurement, proven: str = "") -> Measurement:
        """Only the user edits this list, so a task that is removed or set aside there is no longer owed."""
        path, before = self.run.files.folder / self.tasks.file, self.tasks
        self._list_seen, data = fingerprint(path), read_if_present(path)
        before = replace(before, unproven=tuple(name for name in before.unproven if name != proven))
        tasks = tracking.follow(before.file, data, before)
        self.obstacle = None if tasks.readable else f"{tasks.problem} It lies in {self.run.files.folder}."
        if self.obstacle:
            return replace(files, tasks=tracking.unchanged(before))
        written = tracking.records(data, tasks)
        # Each point holds all the names. Interned, they are in memory once and not once for each landing.
        self.listed = [
            task._replace(
                name=sys.intern(task.name), state="done" if task.name in self._unmarked else task.state
            )
            for task in written
        ]
        still_open = [*order.in_order(self.listed), *(task for task in self.listed if task.state == "open")]
        tasks = replace(
            tasks,
            open=tuple(dict.fromkeys(task.name for task in still_open)),
            closed=tuple(task.name for task in self.listed if task.state == "done"),
            aside=tuple(task.name for task in self.listed if task.state in ASIDE),
            vanished=(),
        )
        return replace(files, tasks=tasks)

    def _note_list(self) -> None:
        """A task stays in the plan while it runs, whatever the list says. One that is open again is new."""
        known, still_open = (
            self._plan.tasks,
            {task.name: task for task in self.listed if task.state == "open"},
        )
        changed = []
        for task in still_open.values():
            old = known.get(task.name)
            own = old if old and old.state != "landed" else PlannedTask(name=task.name, id="")
            if (new := replace(own, id=task.id or task.name, needs=task.needs, batch=task.batch)) != old:
                changed.append(new)
        idle = self._plan.having("waiting", "parked")
        removed = tuple(task.name for task in idle if task.is_listed and task.name not in still_open)
        if changed or removed:
            self.run.log.record(ev.TasksListed(tuple(changed), removed))

"""Landing one task: merge it onto the tip, check that very tree, and only then move the tip."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.display.phrases import left_out_words
from ralph_tui.display.plans import changed_nothing
from ralph_tui.engine import enforcement, takeover
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.evidence import dependencies
from ralph_tui.fleet.landing import objections, submodules
from ralph_tui.fleet.landing.objections import MarkersError, ObjectionError
from ralph_tui.fleet.landing.selection import ConflictError, Selection
from ralph_tui.fleet.plans import decide, notes, results
from ralph_tui.fleet.plans.queue_checks import QueueChecks
from ralph_tui.fleet.plans.task_runs import TaskRuns, has_unheard_wording
from ralph_tui.fleet.plans.tip import Tip
from ralph_tui.journal import events as ev
from ralph_tui.journal import plan_usage
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import COMPLETE, Checkpoint, CheckResult, CommitId, PlannedTask, TreeId
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.decide import has_rung_left
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import is_within, write_atomically
from ralph_tui.system.locks import BusyError
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace import changes, merge, patches

_LONGEST_SUBJECT = 72


class Candidate(NamedTuple):
    """What a task's run has left."""

    last: Checkpoint
    tree: TreeId | None
    """The tip with the task's work merged in, or None if that work cannot land."""
    obstacle: str
    folder: Path
    is_behind: bool
    """Other tasks have landed since this one was last brought up to the tip, which may be why it fails."""
    list_moved_to: str | None
    dependencies: tuple[str, ...]


class SendBackError(Exception):
    """Why the task cannot land. It goes back to its run, whose agent is told this."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


class MergeQueue:
    def __init__(self, tip: Tip, tasks: TaskRuns, checks: QueueChecks) -> None:
        self._tip, self._tasks, self._checks = tip, tasks, checks
        self._run, self._git = tip.run, tip.run.files.git

    def take(self, task: PlannedTask) -> None:
        """Land the task, send it back or park it. If the user steps in meanwhile, it stays in the queue."""
        try:
            with suppress(BusyError):
                self._merge(task)
        except CockpitError as error:
            if self._run.state.plan.tasks[task.name].state != "merging":
                raise
            self._run.log.record(ev.TaskMoved(decide.parked(task, str(error))))

    def _merge(self, task: PlannedTask) -> None:
        run, onto = self._run, self._tip.commit
        if task.is_listed and task.name not in self._tip.tasks.open:
            raise CockpitError("It is no longer open in the list. Its run keeps the work.")
        self._tasks.pass_on_wording(task)
        task = replace(task, new_name=self._tasks.new_name(task))
        with self._holding(task) as own:
            if has_unheard_wording(own.state):
                waiting = replace(task, state="waiting", reason="You have reworded it.")
                return run.log.record(ev.TaskMoved(waiting))
            done = self._work_of(own)
        run.log.record(ev.IterationBegan(run.state.progress.points[-1].iteration + 1, task.name))
        run.log.enter("checking", f"Merging “{task.name}”…")
        try:
            commit = self._commit(task, done, onto)
            result = self._check(task, commit, done.folder)
        except SendBackError as error:
            return None if self._has_tip_changed(onto) else self._send_back(task, error, done.is_behind)
        if self._has_tip_changed(onto) or self._tasks.is_reworded(task):
            return None
        with self._holding(task) as own:
            if self._work_of(own) != done:
                return None
            task, last = self._advance(task, own, commit, done), own.state.progress.points[-1]
            run.log.record(ev.AgentEnded(own.state.messages.last_answer))
        turn = TurnResult(agent=last.agent, model=last.model)
        return self._tip.record_landing(task, turn, lambda _: Checked(result))

    def _has_tip_changed(self, onto: CommitId) -> bool:
        """Tell whether the user has edited the plan's worktree, so that the merge must be made again."""
        self._tip.follow_edits()
        return bool(self._tip.obstacle) or self._tip.commit != onto

    @contextmanager
    def _holding(self, task: PlannedTask) -> Iterator[Run]:
        with (folder := run_folder(task.run or "")).locked(timeout=0):
            if folder.has_runner:
                self._run.log.record(ev.TaskResumed(folder.id))
                raise BusyError("The user has resumed it.")
            with takeover.taking_over(folder) as own:
                if own.state.lifecycle.outcome not in COMPLETE or own.state.landing.review:
                    raise CockpitError(f"You have {own.state.landing.review or 'restored'} it.")
                if own.state.flags.unreverted:
                    raise CockpitError(own.state.lifecycle.reason)
                yield own

    def _work_of(self, own: Run) -> Candidate:
        last, onto = enforcement.save_edits(own), self._tip.commit
        selection = Selection.of(own, self._git, last, onto)
        moved_to = notes.new_place(own, self._tip.tasks, selection.changes)
        kept_by_the_plan = (*own.brief.own_files, *filter(None, [moved_to]))
        # The run began with its approved tests, so they are no change of its own.
        given = own.brief.assignment.tests if own.brief.assignment else ()
        tests = [path for path in given if patches.content(self._git, onto, path) is None]
        selection = selection.without(
            {path for path in selection.paths if is_within(path, *kept_by_the_plan, *tests)}
        )
        tree, obstacle, is_behind = None, "", own.state.checkpoints.base.head != onto
        try:
            objections.require_none(
                selection, [onto, merged := selection.merged_onto(onto, "what has landed")]
            )
            tree = merge.with_files_of(self._git, merged, last.id, list(map(os.fsencode, tests)))
        except ConflictError as error:
            obstacle = f"It conflicts with what has landed, in {listing(error.paths, 10)}."
        except ObjectionError as error:
            obstacle, is_behind = objections.words_of(error.found), False
        except MarkersError as error:
            obstacle, is_behind = f"There are still conflict markers in {listing(error.paths, 10)}.", False
        packages = dependencies.added(self._git, onto, tree, selection.changes) if tree else ()
        return Candidate(last, tree, obstacle, own.files.folder, is_behind, moved_to, packages)

    def _commit(self, task: PlannedTask, done: Candidate, onto: CommitId) -> CommitId:
        run, tree = self._run, done.tree
        if tree is None:
            raise SendBackError(done.obstacle)
        is_bounded = run.brief.max_files is not None or run.brief.max_lines is not None
        if is_bounded and (excess := enforcement.excess(run, run.files.measure(tree))):
            raise CockpitError(f"With it the plan would be too large. {excess.evidence}")
        title = f"Mend the check of {listing(task.broke)} after {task.title}" if task.broke else task.title
        subject = one_line(title, _LONGEST_SUBJECT)
        whole = "" if subject == title else f"{title}\n\n"
        body = "\n".join([f"{whole}A task of the plan {run.folder.id}.", *self._checks.in_words(task)])
        message = run.log.secrets.mask(f"{subject}\n\n{body}")
        tree = notes.with_mark(self._git, tree, self._tip.tasks, task) or tree
        tree = notes.with_list_at(self._git, tree, self._tip.tasks.file, done.list_moved_to)
        return self._git.commit_tree(tree, [onto], message, as_user=True)

    def _check(self, task: PlannedTask, commit: CommitId, workdir: Path) -> CheckResult | None:
        """Check the merged tree, and raise SendBackError if it fails."""
        run, tried = self._run, self._checks.of_landing(task, commit, workdir)
        if tried.failure:
            raise SendBackError(f"On the merged tree {tried.failure}.", run.log.secrets.mask(tried.output))
        if tried.check:
            write_atomically(run.folder.last_check, run.log.secrets.mask(tried.output).encode())
        return tried.result

    def _send_back(self, task: PlannedTask, error: SendBackError, collided: bool) -> None:
        advice = "Fix that, and keep what the other tasks meant. Then claim completion again."
        words = f"Your work could not land. {error} {advice}\n\n{prompt.quoted(error.output)}".strip()
        with self._holding(task) as own:
            own.log.tell(words)
            # A collision is not the task's fault, so it does not count against `retry`.
            moved = replace(task, state="waiting", reason=str(error), result=results.of(task, own.state))
            is_spent = not collided and decide.has_used_its_retries(task, own.brief)
            if is_spent and has_rung_left(own.state, own.brief):
                own.log.record(ev.HandoverAsked(escalates=True, because=f"Its work could not land. {error}"))
                moved = replace(moved, setbacks=0)
            elif not collided:
                moved = decide.set_back(moved, own.brief, str(error))
        self._run.log.record(ev.TaskMoved(moved, collided))

    def _advance(self, task: PlannedTask, own: Run, commit: CommitId, done: Candidate) -> PlannedTask:
        """Move the tip to the commit.

        The worktree's new files are recorded in the journal, and `repair` writes them afterwards.
        """
        run, git, onto = self._run, self._git, self._tip.commit
        arriving, before = changes.between(git, onto, commit), run.files.snapshot()
        # Copy into the user's checkout too, since later tasks clone their submodules from there.
        for checkout in (run.files.folder, run.files.repo):
            submodules.copy_commits(own, commit, arriving, checkout)
        # The worktree's list may differ from the commit's, if git ignores it. So it is marked by itself.
        file, place = self._tip.tasks.file, done.list_moved_to
        marked = notes.with_mark(git, before, self._tip.tasks, task)
        work = [change.raw_path for change in arriving if not is_within(change.path, file, place or file)]
        after = notes.with_list_at(git, merge.with_files_of(git, marked or before, commit, work), file, place)
        result = results.of(task, own.state, done.dependencies)
        task = replace(task, state="landed", commit=commit, is_marked=marked is not None, result=result)
        task = replace(task, is_listed=task.is_listed or bool(task.broke), broke=(), landed_before=None)
        task = replace(task, reason="It changed no file." if changed_nothing(task) else None)
        after = TreeId(notes.with_log_of(own, git, after))
        git.raw("update-ref", f"refs/heads/{run.state.origin.branch}", commit, onto)
        run.log.record(ev.TaskLanded(task, before, after))
        self._retire(task, own, commit)
        return task

    def _retire(self, task: PlannedTask, own: Run, commit: CommitId) -> None:
        """Remove the worktree of a task that has landed, and tell the user of anything that did not land."""
        run = self._run
        own.log.record(ev.JoinedPlan(commit))
        plan_usage.retire(run.folder, own.folder.id)
        if proposed := notes.tasks_added_by(own, self._tip.tasks):
            names = listing([f"“{name}”" for name in proposed], 10)
            run.log.note(
                f"The agent of “{task.name}” proposed {names}. To have that done, add it to the list."
            )
        if left_out := left_out_words(own.state.checkpoints.left_out):
            run.log.note(f"“{task.name}” landed without {left_out}. That stays in {own.files.folder}.")
        else:
            own.files.discard()

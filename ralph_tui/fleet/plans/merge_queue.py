"""Landing one task: merge it onto the tip, check that very tree, and only then move the tip."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.display.phrases import left_out_words
from ralph_tui.engine import enforcement, takeover
from ralph_tui.engine.held import Run
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.engine.shell import Shell
from ralph_tui.evidence.checks import check_log, known_failures
from ralph_tui.fleet.landing import objections, submodules
from ralph_tui.fleet.landing.objections import MarkersError, ObjectionError
from ralph_tui.fleet.landing.proof import Standard
from ralph_tui.fleet.landing.selection import ConflictError, Selection
from ralph_tui.fleet.plans import decide, notes
from ralph_tui.fleet.plans.tip import Tip
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import COMPLETE, Checkpoint, CheckResult, CommitId, PlannedTask, TreeId
from ralph_tui.runner import task_checks
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import BusyError
from ralph_tui.system.text import listing, one_line
from ralph_tui.workspace import changes, merge

_LONGEST_SUBJECT = 72


class Candidate(NamedTuple):
    """What a task's run has left."""

    last: Checkpoint
    tree: TreeId | None
    """The tip with the task's work merged in, or None if that work cannot land."""
    obstacle: str
    folder: Path
    is_behind: bool
    """Other tasks have landed since this one was last brought up to the tip."""


class SendBackError(Exception):
    """Why the task cannot land. It goes back to its run, whose agent is told this."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


class MergeQueue:
    def __init__(self, controls: Controls, tip: Tip) -> None:
        self._controls, self._tip, self._run, self._git = controls, tip, tip.run, tip.run.files.git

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
        with self._holding(task) as own:
            done = self._work_of(own)
        run.log.record(ev.IterationBegan(run.state.progress.points[-1].iteration + 1, task.name))
        run.log.enter("checking", f"Merging “{task.name}”…")
        try:
            commit = self._commit(task, done, onto)
            result = self._check(task, commit, done.folder)
        except SendBackError as error:
            return None if self._has_tip_changed(onto) else self._send_back(task, error, done.is_behind)
        if self._has_tip_changed(onto):
            return None
        with self._holding(task) as own:
            if self._work_of(own) != done:
                return None
            task, last = self._advance(task, own, commit), own.state.progress.points[-1]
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
        selection = Selection.of(own, self._git, last, onto).without(set(own.brief.own_files))
        tree, obstacle = None, ""
        try:
            objections.require_none(
                selection, [onto, merged := selection.merged_onto(onto, "what has landed")]
            )
            tree = merged
        except ConflictError as error:
            obstacle = f"It conflicts with what has landed, in {listing(error.paths, 10)}."
        except ObjectionError as error:
            obstacle = objections.words_of(error.found)
        except MarkersError as error:
            obstacle = f"There are still conflict markers in {listing(error.paths, 10)}."
        return Candidate(last, tree, obstacle, own.files.folder, own.state.checkpoints.base.head != onto)

    def _commit(self, task: PlannedTask, done: Candidate, onto: CommitId) -> CommitId:
        run, tree = self._run, done.tree
        if tree is None:
            raise SendBackError(done.obstacle)
        is_bounded = run.brief.max_files is not None or run.brief.max_lines is not None
        if is_bounded and (excess := enforcement.excess(run, run.files.measure(tree))):
            raise CockpitError(f"With it the plan would be too large. {excess.evidence}")
        subject = one_line(task.name, _LONGEST_SUBJECT)
        whole = "" if subject == task.name else f"{task.name}\n\n"
        message = run.log.secrets.mask(f"{subject}\n\n{whole}A task of the plan {run.folder.id}.")
        tree = notes.with_mark(self._git, tree, self._tip.tasks, task) or tree
        return self._git.commit_tree(tree, [onto], message, as_user=True)

    def _check(self, task: PlannedTask, commit: CommitId, workdir: Path) -> CheckResult | None:
        """Check the merged tree, and raise SendBackError if it fails.

        The checkout of the last landing is reused if possible, and a failure is confirmed in a new one.
        """
        run, checkout, tree = self._run, self._tip.checkout, self._git.tree_of(commit)
        checks = task_checks.of_the_start(run)
        checks = {name: checks[name] for name in (task.name, *self._tip.tasks.closed) if name in checks}
        # The plan's check may have no new failure. The checks of the finished tasks must all pass.
        standard = Standard(
            run, run.brief.check, partial(known_failures.only_new, before=self._tip.check), None, checks
        )

        def opened(shell: Shell) -> tuple[Shell, bool]:
            return shell._replace(open_log=lambda: run.log.open_output(check_log.NAME)), checkout.is_new

        tried = standard.try_on(tree, lambda: opened(checkout.reused(tree, commit, False, workdir)))
        if tried.failure and not checkout.is_new:
            tried = standard.try_on(tree, lambda: opened(checkout.new(tree, commit, workdir)))
        if tried.failure:
            raise SendBackError(f"On the merged tree {tried.failure}.", run.log.secrets.mask(tried.output))
        if tried.check:
            write_atomically(run.folder.last_check, run.log.secrets.mask(tried.output).encode())
        return tried.result

    def _send_back(self, task: PlannedTask, error: SendBackError, collided: bool) -> None:
        advice = "Fix that, and keep what the other tasks meant. Then claim completion again."
        words = f"Your work could not land. {error} {advice}\n\n{prompt.quoted(error.output)}".strip()
        with self._holding(task) as own:
            own.log.record(ev.MessageSent(secrets.token_hex(4), words))
        # A collision is not the task's fault, so it does not count against `retry`. Each needs a new landing.
        waiting = replace(task, state="waiting", reason=str(error))
        moved = waiting if collided else decide.set_back(task, self._run.brief, str(error))
        self._run.log.record(ev.TaskMoved(moved, collided))

    def _advance(self, task: PlannedTask, own: Run, commit: CommitId) -> PlannedTask:
        """Move the tip to the commit.

        The worktree's new files are recorded in the journal, and `repair` writes them afterwards.
        """
        run, git, onto = self._run, self._git, self._tip.commit
        arriving, before = changes.between(git, onto, commit), run.files.snapshot()
        # Copy into the user's checkout too, since later tasks clone their submodules from there.
        for checkout in (run.files.folder, run.files.repo):
            submodules.copy_commits(own, commit, arriving, checkout)
        after = merge.with_files_of(git, before, commit, [change.raw_path for change in arriving])
        marked = notes.with_mark(git, before, self._tip.tasks, task)
        after = merge.with_files_of(git, after, marked or before, [os.fsencode(self._tip.tasks.file)])
        task = replace(task, state="landed", commit=commit, is_marked=marked is not None, reason=None)
        after = TreeId(notes.with_log_of(own, git, after))
        git.raw("update-ref", f"refs/heads/{run.state.origin.branch}", commit, onto)
        run.log.record(ev.TaskLanded(task, before, after))
        self._retire(task, own, commit)
        return task

    def _retire(self, task: PlannedTask, own: Run, commit: CommitId) -> None:
        """Remove the worktree of a task that has landed, and tell the user of anything that did not land."""
        run = self._run
        own.log.record(ev.JoinedPlan(commit))
        if proposed := notes.tasks_added_by(own, self._tip.tasks):
            names = listing([f"“{name}”" for name in proposed], 10)
            run.log.note(
                f"The agent of “{task.name}” proposed {names}. To have that done, add it to the list."
            )
        if left_out := left_out_words(own.state.checkpoints.left_out):
            run.log.note(f"“{task.name}” landed without {left_out}. That stays in {own.files.folder}.")
        else:
            own.files.discard()

"""What the merge queue checks.

A landing runs the plan's check and its own task's. Those of all landed tasks run whenever their number has
doubled, and at the end, so their cost grows no faster than the list.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.engine.shell import SetupError, Shell
from ralph_tui.evidence.checks import check_log, known_failures
from ralph_tui.fleet.landing.proof import Standard, Tried
from ralph_tui.fleet.plans import decide
from ralph_tui.fleet.plans.tip import Tip
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CommitId, PlannedTask
from ralph_tui.proof import seen, stored, subject
from ralph_tui.system.text import listing


class QueueChecks:
    def __init__(self, tip: Tip) -> None:
        self._tip, self._run, self._plan = tip, tip.run, tip.run.state.plan
        self._all_checked_at: CommitId | None = tip.commit if not self._plan.having("landed") else None

    def warm_up(self) -> None:
        """Set up the queue's checkout while the first tasks work, and repeat a failed first check."""
        run, start = self._run, self._run.state.phase_base
        tree, first = subject.tree_of(run, start), run.state.stage.baseline
        with suppress(SetupError):  # The first landing meets that again, and has a task to tell.
            shell = self._tip.checkout.new(tree, subject.head_of(run, start))
            if first and not first.passed:
                shell = shell._replace(site=shell.site._replace(tip_check=self._tip.check))
                stored.save(run, tree, run.brief.check, seen.look(shell, is_new=True))

    def of_landing(self, task: PlannedTask, commit: CommitId, workdir: Path) -> Tried:
        """Try the commit that would land a task. An earlier task that broke another's check is sent back."""
        own, is_last = {task.name, *task.broke}, decide.is_last(self._plan, task)
        checks_all = is_last or decide.is_time_to_check_all(self._plan, task)
        due = own | (self._sound() if checks_all else set())
        # `done` comes only from a new checkout, so the last landing's verdict serves the whole plan.
        tried = self._try(commit, due, self._run.brief.check, workdir, must_be_new=is_last)
        if old := self._send_back_culprits(set(tried.failed_tasks) - own):
            tried = self._try(commit, due.difference(old), self._run.brief.check, workdir)
        if checks_all and not tried.failure:
            self._all_checked_at = commit
        return tried

    def in_words(self, task: PlannedTask) -> list[str]:
        """Return the lines for a task's commit that say what it must pass in order to land.

        They speak of the plan's branch, and so stay true when the commit is repeated on another.
        """
        passed = ["passed its own check"] if self._tip.task_checks.get(task.name) else []
        passed += ["added no failure to the plan's check"] if self._run.brief.check else []
        return [f"On the plan's branch it {listing(passed)}."] if passed else []

    def of_the_end(self) -> None:
        """Run the checks of all landed tasks, unless the last landing did."""
        if self._all_checked_at != self._tip.commit:
            self._send_back_culprits(self._sound())
            self._all_checked_at = self._tip.commit

    def _sound(self) -> set[str]:
        """Return the finished tasks whose checks are not known to be broken."""
        return set(self._tip.tasks.closed).difference(*(task.broke for task in self._plan.tasks.values()))

    def _send_back_culprits(self, suspects: Collection[str]) -> Sequence[str]:
        """Return those tasks whose checks fail on the tip, and send back the tasks that broke them."""
        broken = self._try(self._tip.commit, suspects).failed_tasks if suspects else ()
        by_culprit: dict[str, list[str]] = {}
        for name in broken:
            if culprit := self._culprit_for(name):
                by_culprit.setdefault(culprit.name, []).append(name)
        for name, victims in by_culprit.items():
            task, names = self._plan.tasks[name], listing([f"“{victim}”" for victim in victims])
            self._run.log.note(f"The check of {names} fails since “{name}” landed, so that task goes back.")
            again = replace(
                task, state="waiting", run=None, is_listed=False, setbacks=0, broke=tuple(victims)
            )
            self._run.log.record(ev.TaskMoved(replace(again, result=None, landed_before=task.result)))
        return broken

    def _culprit_for(self, name: str) -> PlannedTask | None:
        """Find by bisection the landed task that broke a check. If none did, return the check's own."""
        landed, history = {task.commit: task for task in self._plan.having("landed")}, self._tip.history()
        own = next((task for task in landed.values() if task.name == name), None)
        if own and own.commit in history:
            history = history[history.index(own.commit) :]
        first_bad = bisect_left(
            history[:-1], True, key=lambda commit: bool(self._try(commit, [name]).failure)
        )
        return landed.get(history[first_bad], own)

    def _try(
        self,
        commit: CommitId,
        tasks: Collection[str],
        check: Sequence[str] = (),
        workdir: Path | None = None,
        must_be_new: bool = False,
    ) -> Tried:
        """Try a commit, if possible in the last landing's checkout. A new one confirms a failure."""
        run, checkout, tip_check = self._run, self._tip.checkout, self._tip.check
        tree, commands = run.files.git.tree_of(commit), self._tip.task_checks
        own = {name: each for name, each in commands.items() if name in tasks}
        # The plan's check may have no new failure. The tasks' own must pass.
        standard = Standard(run, check, partial(known_failures.only_new, before=tip_check), None, own)

        def opened(shell: Shell) -> tuple[Shell, bool]:
            open_log = partial(run.log.open_output, check_log.NAME)
            return shell._replace(
                open_log=open_log, site=shell.site._replace(tip_check=tip_check)
            ), checkout.is_new

        if not must_be_new:
            tried = standard.try_on(tree, lambda: opened(checkout.reused(tree, commit, False, workdir)))
            if not tried.failure or checkout.is_new:
                return tried
        return standard.try_on(tree, lambda: opened(checkout.new(tree, commit, workdir)))

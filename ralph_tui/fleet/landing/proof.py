"""Proving the exact tree that is about to land, with every check and judge that vouched for the run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from statistics import mean
from typing import NamedTuple, Self

from msgspec import structs

from ralph_tui.display import proofs
from ralph_tui.display.phrases import check_words
from ralph_tui.engine.ending import Abort
from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import SetupError, Shell, check_id
from ralph_tui.evidence.checks import known_failures, numbers
from ralph_tui.journal.records import JUDGES, Checkpoint, CheckResult, CommitId, Point, Proof, TreeId
from ralph_tui.proof import seen, stored, subject
from ralph_tui.proof.checkout import CleanCheckout, remove_leftovers
from ralph_tui.proof.seen import Excuse, Seen
from ralph_tui.runner import task_checks
from ralph_tui.runner.controls import RunSupervisor
from ralph_tui.runner.judges import final_check, verifier
from ralph_tui.system import processes
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import listing, rounded

OpenShell = Callable[[], tuple[Shell, bool]]
"""Returns a shell in a clean checkout of the tree, and whether that is a new one."""


class Tried(NamedTuple):
    result: CheckResult | None = None
    """What the check showed, before any failure is excused."""
    check: CheckResult | None = None
    """The same, without the failures that do not count."""
    proofs: tuple[Proof, ...] = ()
    """The other judges that have passed the tree."""
    failure: str = ""
    """A clause, such as `the check fails with 2 errors`."""
    output: str = ""
    failed_tasks: tuple[str, ...] = ()
    is_stored: bool = False
    """True if every verdict was stored, so that nothing was run."""


@dataclass(frozen=True)
class Standard:
    """What a tree must pass."""

    run: Run
    check: Sequence[str] = ()
    excuse: Excuse = lambda result: result
    first: CheckResult | None = None
    tasks: task_checks.Checks = field(default_factory=dict)
    point: Point | None = None
    """The judged point whose passes (metric, verifier, final check) the tree must repeat."""
    asks_the_verifier: bool = True

    @classmethod
    def of(cls, run: Run, target: Checkpoint, in_any_case: bool = False) -> Self:
        """Return the standard that the run's work up to `target` has met.

        It is empty if the check fails on that work. With `in_any_case` the check is included even then,
        unless the run was done in spite of old failures.
        """
        stage, point = run.state.stage, _judged_point(run, target)
        excuse = partial(known_failures.excuse, known=stage.known_failures)
        passes = point is not None and (not point.check_fails or point.is_past_the_check)
        keeps_old_failures = not passes and run.state.lifecycle.outcome == "done"
        check = subject.local_commands(run) if passes or (in_any_case and not keeps_old_failures) else ()
        if point is None or not (passes or keeps_old_failures):
            return cls(run, check, excuse, stage.baseline)
        given, done = run.brief.assignment, point.tasks.closed if point.tasks else ()
        checks = {given.name: given.checks} if given else task_checks.commands_of(run)
        tasks = {name: checks[name] for name in done if checks.get(name)}
        return cls(run, check, excuse, stage.baseline, tasks, point)

    def without_the_verifier(self) -> Self:
        return replace(self, asks_the_verifier=False)

    @property
    def has_verifier(self) -> bool:
        return bool(self.run.brief.verifier) and self._has_passed("verifier")

    def try_on(self, tree: TreeId, open_shell: OpenShell, onto: str = "") -> Tried:
        """Run what has yet to pass on `tree`, up to the first failure. The tree was merged onto `onto`."""
        opened = cache(open_shell)
        tried = Tried()
        try:
            if self.check:
                found = self._see(tree, self.check, opened, self.excuse)
                excused, result = (
                    found.excused(self.excuse),
                    structs.replace(found.result, commands=check_id(self.run.brief)),
                )
                tried = Tried(result, excused.result, output=found.excerpt)
                if not excused.result.may_hide_new_failures and (objection := excused.objection(self.first)):
                    return tried._replace(failure=f"the check {objection}")
            for judge in (self._task_checks, self._metric, partial(self._verifier, onto), self._final_check):
                more = judge(tree, opened)
                tried = tried._replace(proofs=(*tried.proofs, *more.proofs))
                if more.failure:
                    return tried._replace(
                        failure=more.failure, output=more.output, failed_tasks=more.failed_tasks
                    )
        except SetupError as error:
            return tried._replace(failure=error.clause.rstrip("."))
        return tried._replace(is_stored=not opened.cache_info().currsize)

    def _see(self, tree: TreeId, commands: Sequence[str], opened: OpenShell, excuse: Excuse) -> Seen:
        found = stored.load(self.run, tree, commands)
        if not (found and found.is_new and found.excused(excuse).passed):
            shell, is_new = opened()
            stored.save(self.run, tree, commands, found := seen.look(shell.with_check(commands), is_new))
        return found

    def _task_checks(self, tree: TreeId, opened: OpenShell) -> Tried:
        def in_their_own_log() -> tuple[Shell, bool]:
            shell, is_new = opened()
            return shell._replace(open_log=lambda: self.run.log.open_output(task_checks.LOG_NAME)), is_new

        see = cache(lambda commands: self._see(tree, commands, in_their_own_log, lambda result: result))
        if failed := [name for name, commands in self.tasks.items() if not see(commands).passed]:
            names = listing([f"“{name}”" for name in failed])
            output = see(self.tasks[failed[0]]).excerpt
            return Tried(failure=f"the check of {names} fails", output=output, failed_tasks=tuple(failed))
        return Tried(proofs=(Proof("task-checks", True, "they pass"),) if self.tasks else ())

    def _metric(self, tree: TreeId, opened: OpenShell) -> Tried:
        run, point, progress = self.run, self.point, self.run.state.progress
        first, metric = (
            progress.first_metric,
            run.brief.metric and run.brief.metric.in_unit_of(progress.scale),
        )
        if not (metric and point and point.kept and point.digest) or first is None or point.metric is None:
            return Tried()
        if metric.gain(first, point.metric) <= 0:
            return Tried()  # The run has only mended the check.
        proof, name = (
            Proof("metric", True, f"it is better than {rounded(first)}", True),
            ["the metric", repr(metric)],
        )
        if tree == subject.tree_of(run, point.checkpoint) or stored.has_passed(run, tree, name):
            return Tried(proofs=(proof,))
        try:
            results = [opened()[0].test(metric.command) for _ in range(metric.repeat)]
            value = mean(numbers.measured_by(each, metric.pattern, progress.scale).value for each in results)
        except numbers.UnmeasuredError as error:
            return Tried(
                failure=f"the number cannot be measured. {run.log.secrets.mask(str(error)).rstrip('.')}"
            )
        misses_the_target = metric.is_reached_by(point.metric) and not metric.is_reached_by(value)
        if misses_the_target or metric.gain(first, value) <= 0:
            return Tried(
                failure=f"the number is {rounded(value)}, where the run had reached {rounded(point.metric)}"
            )
        stored.save_pass(run, tree, name)
        return Tried(proofs=(proof,))

    def _verifier(self, onto: str, tree: TreeId, opened: OpenShell) -> Tried:
        run, passed = self.run, Tried(proofs=(Proof("verifier", True, "it passed the work", True),))
        if self.has_verifier and stored.has_passed(run, tree, verifier.name_of(run)):
            return passed
        if not (self.point and self.has_verifier and self.asks_the_verifier):
            return Tried()
        shell = opened()[0]
        assert isinstance(shell.supervisor, RunSupervisor)
        ask = partial(
            verifier.take_turn, shell.supervisor, shell.site, self.point, onto or run.state.phase_base
        )
        verdict = verifier.verdict_of(run, shell.site, tree, ask) or verifier.verdict_of(
            run, shell.site, tree, ask
        )
        if verdict is None:
            raise CockpitError(
                f"The verifier gave no verdict on the merged files, so nothing landed. `ralph-cockpit logs "
                f"{run.folder.id}` says why. Try again, or skip the proof with --no-check."
            )
        return passed if verdict.passed else Tried(failure=f"the verifier {check_words(verdict, 10)}")

    def _final_check(self, tree: TreeId, opened: OpenShell) -> Tried:
        run = self.run
        if not (run.brief.final_check and self._has_passed("final-check")):
            return Tried()
        is_known = stored.has_passed(run, tree, final_check.name_of(run))
        if not is_known and final_check.failures_in(run, opened()[0], tree):
            return Tried(failure="the final check fails")
        return Tried(proofs=(final_check.PASSED,))

    def _has_passed(self, kind: str) -> bool:
        proof = self.point and self.point.proof(kind)
        return bool(proof and proof.passed)


@contextmanager
def clean_checkout(run: Run, is_cancelled: Callable[[], object] = bool) -> Iterator[CleanCheckout]:
    """Give a command on an ended run its clean checkout, after removing what a killed command has left."""
    processes.end(lambda: processes.of_runs([run.folder.path]))
    remove_leftovers(run.folder.path)
    run.log.clock.run(True)
    try:
        with RunSupervisor(run, is_cancelled) as supervisor, CleanCheckout.of(run, supervisor) as checkout:
            yield checkout
    except Abort as abort:
        raise CockpitError(abort.ending.reason) from None
    finally:
        run.log.clock.run(False)


def in_a_new_checkout(
    standard: Standard, tree: TreeId, onto: CommitId | None, is_cancelled: Callable[[], object] = bool
) -> Tried:
    """Try a tree for a command. No checkout is made if every verdict on it is stored."""
    run = standard.run
    with ExitStack() as stack:

        def open_shell() -> tuple[Shell, bool]:
            commit = run.files.objects.commit_tree(tree, [onto], "To be checked")
            return stack.enter_context(clean_checkout(run, is_cancelled)).new(tree, commit), True

        return standard.try_on(tree, open_shell, onto or "")


def as_far_as_stored(standard: Standard, tree: TreeId) -> Tried:
    """Return what is known of a tree without running anything."""

    def refuse() -> tuple[Shell, bool]:
        raise SetupError("", "")

    tried = standard.try_on(tree, refuse)
    return Tried() if tried.failure else tried


def objections_to(run: Run, target: Checkpoint) -> str:
    """Return a sentence that names the judges which have failed the work up to `target`, or nothing."""
    point = _judged_point(run, target)
    failed = [each for each in (point.proofs if point else ()) if each.kind in JUDGES and not each.passed]
    judges = listing([f"the {proofs.name(each)}" for each in failed])
    return f"In the run, this work did not pass {judges}." if failed else ""


def _judged_point(run: Run, target: Checkpoint) -> Point | None:
    """Return the point that stands for a checkpoint. An update or an edit by hand may have followed it."""
    state = run.state
    points = [point for point in state.progress.points if point.iteration <= target.iteration]
    if target != state.checkpoints.taken[-1]:
        return next((point for point in points if point.checkpoint == target.id), None)
    current, kept = state.stage.current, [point for point in points if point.kept is not False]
    same = [point for point in kept if point.digest == current.digest and point.phase == current.phase]
    point = (same or kept or points)[-1]
    return point if current.check is None else structs.replace(point, check=current.check)

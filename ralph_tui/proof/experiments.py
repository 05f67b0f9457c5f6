"""Running the experiments that the table asks for, and adding its verdict to a point."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from msgspec.structs import replace

from ralph_tui.engine.held import Run
from ralph_tui.engine.shell import SetupError
from ralph_tui.evidence import paths
from ralph_tui.evidence.checks import check_log
from ralph_tui.journal.records import CheckResult, Point, Pointer, Proof, TreeId, Weakening
from ralph_tui.proof import ignored, seen, stored, subject, table
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.proof.edits import CODE, TESTS
from ralph_tui.proof.seen import Excuse, Seen
from ralph_tui.proof.split import Split
from ralph_tui.proof.table import Experiment, Facts, Verdict
from ralph_tui.system.files import is_within, write_atomically
from ralph_tui.system.text import listing

TaskChecks = Mapping[str, Sequence[str]]


def prove(run: Run, point: Point, checkout: CleanCheckout, task_checks: TaskChecks, excuse: Excuse) -> Point:
    """Return the point with the table's proofs, and with what they hold against it."""
    experiments = _Experiments(run, point, checkout, task_checks, excuse)
    verdict = experiments.verdict()
    cleared = experiments.cleared_by(verdict)
    weakened = (*(way for way in point.weakened if way not in cleared), *filter(None, [verdict.weakening]))
    look_at = (*verdict.look_at, *(Pointer(path, way.what) for way in cleared for path in way.paths))
    return replace(point, proofs=verdict.proofs, weakened=weakened, look_at=look_at)


class _Experiments:
    def __init__(
        self, run: Run, point: Point, checkout: CleanCheckout, task_checks: TaskChecks, excuse: Excuse
    ) -> None:
        self._run, self._point, self._checkout, self._excuse = run, point, checkout, excuse
        done = point.tasks.closed if point.tasks else ()
        self._task_checks = {name: task_checks[name] for name in done if name in task_checks}
        self._check = subject.local_commands(run)
        self._first = self._first_result()
        start, end = (subject.tree_of(run, files) for files in (run.state.phase_base, point.checkpoint))
        commands = [*self._check, *(command for own in self._task_checks.values() for command in own)]
        self._split = Split(run.files.git, start, end, commands, self._first, run.brief.setup, self._is_note)
        self._seen: dict[tuple[TreeId, tuple[str, ...]], Seen] = {}
        self._present_tree: TreeId | None = None
        self._is_confirming = False

    def verdict(self) -> Verdict:
        """Return the table's verdict.

        A checkout is reused at first. If the verdict goes against the run, new checkouts confirm it.
        """
        facts = self._facts()
        verdict = table.judge(facts, self._observe)
        if not verdict.is_favourable:
            self._is_confirming = True
            verdict = table.judge(facts, self._observe)
        clean, *others = verdict.proofs
        return verdict._replace(proofs=(self._with_ignored_files(clean), *others))

    def cleared_by(self, verdict: Verdict) -> list[Weakening]:
        """Return the edits to tests that only looked like a weakening, as when tests are joined in a table.

        The new code passes every original test, and no fewer tests run.
        """
        now, then = (check and check.tests_run for check in (self._point.check, self._first))
        holds = any(proof.kind == "original-tests" and proof.passed for proof in verdict.proofs)
        tests = {edit.path for edit in self._split.edits if edit.role in TESTS}
        has_code = any(edit.role in CODE for edit in self._split.edits)
        if not (holds and has_code and now and then and now >= then) or verdict.look_at:
            return []
        return [
            way for way in self._point.weakened if way.paths and tests.issuperset(way.paths) and not way.since
        ]

    def _first_result(self) -> CheckResult | None:
        """Return the check's first result. If the check has just been changed, that is this point's."""
        first, now = self._run.state.stage.baseline, self._point.check
        return self._excuse(first) if first and now and first.commands == now.commands else now

    def _is_note(self, path: str) -> bool:
        is_the_list = self._point.tasks is not None and is_within(path, self._point.tasks.file)
        return is_the_list or paths.Classifier(self._run.brief).kind(path) is paths.Kind.NOTES

    def _facts(self) -> Facts:
        brief, tasks, start = self._run.brief, self._point.tasks, self._run.state.progress.phase.start
        done_before = start.tasks.closed if start and start.tasks else ()
        own = [name for name in tasks.closed if name not in done_before] if tasks else []
        return Facts(
            edits=self._split.edits,
            first=self._first if self._check else None,
            new_tests=self._split.new_tests,
            tasks={name: name in own for name in self._task_checks},
            has_task_without_check=any(name not in self._task_checks for name in own),
            claims=self._point.claimed or bool(tasks and tasks.all_done),
            tests_may_change=paths.tests_may_change(brief),
            needs_a_difference=brief.metric is None,
            pushes=brief.push,
            has_base_moved=self._run.state.checkpoints.moved_base is not None,
            failed_remotely=self._check != brief.check and not (self._first and self._first.passed),
        )

    def _observe(self, experiment: Experiment) -> Seen:
        if experiment.instead == "no-files":
            return self._look_without_files()
        tree = self._first_tree() if experiment.instead else self._split.tree(experiment.as_at_the_start)
        commands = tuple(self._task_checks[experiment.task] if experiment.task else self._check)
        excuse = (lambda result: result) if experiment.task else self._excuse
        is_final, has_old_code = (
            not experiment.as_at_the_start,
            bool(experiment.instead or experiment.as_at_the_start & CODE),
        )
        if experiment.is_repeat:
            return self._look(tree, commands, has_old_code, must_be_new=False).excused(excuse)
        found = self._seen.get((tree, commands)) or self._stored(tree, commands, excuse, is_final)
        goes_against = found is not None and found.excused(excuse).passed == has_old_code
        must_be_new = is_final or (self._is_confirming and goes_against)
        if found is None or (must_be_new and not found.is_new):
            found = self._look(tree, commands, has_old_code, must_be_new)
            stored.save(self._run, tree, commands, found)
        self._seen[tree, commands] = found
        return found.excused(excuse)

    def _first_tree(self) -> TreeId:
        """Return the tree that the check first saw. If the check came later, that may not be the start's."""
        first, start = self._run.state.stage.points[0], self._run.state.progress.phase.start
        is_later = start is not None and first.digest != start.digest
        return subject.tree_of(self._run, first.checkpoint) if is_later else self._split.start

    def _look_without_files(self) -> Seen:
        head, self._present_tree = subject.head_of(self._run, self._point.checkpoint), None
        shell = self._checkout.without_setup(self._run.files.git.empty_tree(), head)
        return seen.look(shell.with_check(self._check), is_new=True)

    def _stored(self, tree: TreeId, commands: Sequence[str], excuse: Excuse, is_final: bool) -> Seen | None:
        """Return the stored result of an experiment, if there is one.

        A failure of the final tree is not returned, since the user may have mended its cause.
        """
        found = stored.load(self._run, tree, commands)
        return None if found and is_final and not found.excused(excuse).passed else found

    def _look(self, tree: TreeId, commands: Sequence[str], has_old_code: bool, must_be_new: bool) -> Seen:
        run, checkout = self._run, self._checkout
        run.log.enter("checking", activity := self._activity(tree, has_old_code))
        with closing(run.log.open_output(check_log.OF_THE_PROOF)) as log:
            log.write(f"── {activity.removesuffix('…')}, tree {tree[:8]}\n")
        head = subject.head_of(run, run.state.phase_base if has_old_code else self._point.checkpoint)
        try:
            if must_be_new and not (tree == self._present_tree and checkout.is_new):
                checkout.new(tree, head)
            elif tree != self._present_tree:
                # A build that is left over can only make the starting code pass, which is then confirmed.
                checkout.reused(tree, head, keep_ignored=has_old_code)
        except SetupError as error:
            self._present_tree = None
            return seen.of_failed_setup(error)
        self._present_tree = tree
        return seen.look(checkout.shell.with_check(commands)._replace(between_checks=""), checkout.is_new)

    def _activity(self, tree: TreeId, has_old_code: bool) -> str:
        if tree == self._split.end:
            return "Running the check in a clean checkout…"
        if has_old_code:
            return "Running the check on the starting code…"
        return "Running the original tests on the final code…"

    def _with_ignored_files(self, clean: Proof) -> Proof:
        """Say which ignored files may explain the result, and keep a failure's output for the prompt."""
        run = self._run
        if clean.passed:
            changed = ignored.changed(run) if self._checkout.recipe.ignored else []
            used = f", with your ignored files, of which {listing(changed)} changed during the run"
            return replace(clean, detail=clean.detail + used) if changed else clean
        failures = [each for each in self._seen.values() if not each.excused(self._excuse).passed]
        output = "\n\n".join(each.excerpt for each in failures[:3] or self._seen.values())
        write_atomically(run.folder.last_clean_check, run.log.secrets.mask(output).encode())
        if not failures:
            return clean
        sentences = [clean.detail, *self._causes(self._checkout)]
        return replace(clean, detail=". ".join(sentence.rstrip(".") for sentence in sentences))

    def _causes(self, checkout: CleanCheckout) -> list[str]:
        run, causes = self._run, []
        if any(each.setup_error for each in self._seen.values()):
            return ["If the setup cannot run a second time, make it safe to repeat, and resume"]
        if differing := ignored.differing(run, checkout.shell.site.git.folder):
            causes.append(f"The run's own files differ from it in {listing(differing, 5)}, which git ignores")
        if left_out := list(run.state.checkpoints.left_out):
            causes.append(f"It lacks {listing(left_out)}, which no checkpoint holds")
        if not run.brief.setup:
            causes.append("If the check needs more than git holds, add a setup to the brief that makes it")
        return causes

"""`metric`: an iteration is kept only if it improves a number that the runner measures.

The *bar* is the score that the next iteration has to beat.
"""

from msgspec.structs import replace

from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine import iterations
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.engine.rollback import Target, put_back
from ralph_tui.evidence import noise
from ralph_tui.evidence.checks.numbers import UnmeasuredError
from ralph_tui.journal.records import FINISHED, CheckResult, CommitId, Point, Pointer, Score
from ralph_tui.journal.state import RunState
from ralph_tui.proof import measure, subject
from ralph_tui.runner import decide, responses, shared_branch
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes import metric_endings
from ralph_tui.runner.modes.measuring import Gauge
from ralph_tui.runner.modes.users_edits import UsersEdits
from ralph_tui.runner.modes.work import RealWork
from ralph_tui.system.files import text_if_present
from ralph_tui.system.text import listing, rounded


class Improve(RealWork):
    def __init__(self, controls: Controls) -> None:
        super().__init__(controls)
        self._gauge, self._edits = Gauge(controls), UsersEdits(self.run)
        left = self.run.state.checkpoints.by_id.get(self.run.state.checkpoints.left_at or "")
        self._has_unjudged_attempt = bool(left and left.has_new_work and left.kind != "restored")

    @property
    def _metric(self) -> Metric:
        return self._gauge.metric

    @property
    def _best(self) -> Point | None:
        """The best point, which sets the bar.

        It is None after the user's restore or a new check. The files as they are then set the bar.
        """
        best = self.run.state.stage.best_to_return_to
        return best if best and best.kept else None

    def must_end(self, state: RunState, brief: Brief, now: decide.Now) -> Ending | None:
        return metric_endings.must_end(state, brief, now)

    def prepare(self) -> bool:
        shared_branch.catch_up(self.controls)
        self._go_back()
        # An attempt that was cut short is still in the files, and is judged with the user's edits.
        if self._edits and not self._has_unjudged_attempt:
            self._take_in_edits(self.run.state.stage.current)
        if iterations.needs_check(self.run) or self.run.state.stage.current.score is None:
            self._measure_the_bar()
        return True

    def after_turn(self, result: TurnResult) -> None:
        self._has_unjudged_attempt = False

    def instructions(self) -> prompt.Instructions:
        self._has_unjudged_attempt = True
        return prompt.for_metric(
            self.run.brief,
            self.run.state,
            self._metric,
            self._last_check(),
            text_if_present(self.run.folder.last_clean_check),
        )

    def check(self, checkpoint: CommitId) -> Checked:
        if self.run.state.current is None:
            return self._check_as_the_bar(checkpoint)
        return Checked(super().check(checkpoint).result, checkpoint, self._score_attempt)

    def review(self, point: Point) -> Point:
        """Decide whether the iteration is kept.

        A gain has to pass the other proofs too, so the best point has always passed them.
        """
        start, end = (
            subject.tree_of(self.run, each) for each in (self.run.state.phase_base, point.checkpoint)
        )
        command, allowed = self._metric.command, self.run.brief.allowed_paths
        ways, named = measure.edits_to_the_measure(self.run.files.git, start, end, command, allowed)
        point = replace(point, weakened=(*point.weakened, *ways))
        if not self._why_discarded(point) and self._gauge.may_differ_when_clean(point.checkpoint):
            point = replace(point, score=self._confirmed(point))
        if not self._why_discarded(point) and decide.all_else_holds(self.run.brief, point):
            point = self._with_proofs(point)
        score = replace(point.score or Score(), discarded=self._why_discarded(point))
        pointers = (Pointer(path, "it prints the number") for path in named)
        return replace(point, score=score, look_at=(*point.look_at, *pointers))

    def conclude(self, result: TurnResult) -> Ending | None:
        run, latest = self.run, self.run.state.stage.current
        if latest.kept:
            self._edits.forget()
        if responses.needs_user_first(run.log):
            return None
        if latest.kept and latest.score and self._metric.repeat > 1:
            self._set_bar(
                latest, self._measure_again(latest.score, noise.samples_of_a_new_best(self._metric))
            )
        return metric_endings.target_reached(run.state, self._metric)

    def after_responses(self) -> None:
        self._go_back()

    def before_end(self, ending: Ending) -> None:
        """Put the best point's files back if a finished run has changes that were never measured.

        A usage limit may have cut an attempt short, and the files must have the number that is reported.
        """
        run, best = self.run, self._best
        if ending.outcome in FINISHED and best and best.score and run.files.measure().digest != best.digest:
            if self._edits:
                return self._take_in_edits(best)
            self._put_back(best, "The last changes were never measured.")
            self._set_bar(best, best.score.samples)
        return None

    def _go_back(self) -> None:
        """Put the best point's files back if they differ. A noisy number is then measured again."""
        best, latest = self._best, self.run.state.stage.current
        if best is None or best is latest or not best.score:
            return
        if self._edits:
            self._take_in_edits(best)
            return
        if latest.digest != best.digest:
            why = latest.score and latest.score.discarded
            self._put_back(best, f"Iteration {latest.iteration} was discarded. {why or ''}".strip())
        is_due = self._metric.repeat > 1 and latest.changed
        fresh = self._measure_again(best.score, self._metric.repeat) if is_due else ()
        self._set_bar(best, noise.renewed(self._metric, best.score.samples, fresh))

    def _take_in_edits(self, point: Point) -> None:
        """Give the files this point's work with the user's edits. Their number is the bar from then on."""
        edited = self._edits.added_to(self.run.state.checkpoints.by_id[point.checkpoint])
        put_back(self.run, Target(edited, "the best, with their own edits"), keep_log=True)
        self._edits.forget()
        self._measure_the_bar()

    def _measure_the_bar(self) -> None:
        iterations.check_again(self.run, lambda _: self._check_as_the_bar(self.run.files.snapshot()))

    def _put_back(self, best: Point, because: str) -> None:
        target = Target(self.run.state.checkpoints.by_id[best.checkpoint], "the best")
        put_back(self.run, target, because, keep_log=True)

    def _set_bar(self, best: Point, samples: tuple[float, ...]) -> None:
        """Record the current point with these samples as the bar.

        The files are those of `best`, so its check and its proofs hold for them.
        """
        now, score = self.run.state.stage.current, self._gauge.of_samples(samples) if samples else best.score
        point = replace(now, check=best.check, proofs=best.proofs, weakened=(), score=score)
        point = replace(point, look_at=best.look_at, suspects=best.suspects)
        iterations.record_again(self.run, point, now.checkpoint if self._metric.repeat > 1 else None)

    def _check_as_the_bar(self, before: str) -> Checked:
        return Checked(self._run_check(before).result, before, self._score_bar)

    def _score_attempt(self, check: CheckResult | None) -> Score:
        if check and not check.passed:
            return Score()
        try:
            return self._gauge.score(self._metric.repeat)
        except UnmeasuredError as error:
            return Score(discarded=str(error))

    def _score_bar(self, check: CheckResult | None) -> Score:
        current, times = self.run.state.current, noise.samples_of_a_new_best(self._metric)
        try:
            score = self._gauge.score(times)
        except UnmeasuredError as error:
            if current is None:
                raise Abort(f"{error} Fix metric in the brief, then resume.") from None
            score = Score(discarded=str(error))
        if current is None and score.scale and (misfit := self._gauge.misfit(score.scale)):
            raise Abort(f"{misfit} Then resume.")
        # Broken files set no bar: the iteration that fixes them must be kept.
        if (current and current.conflicts) or (check and not check.passed):
            return replace(score, discarded="The files have to be fixed first.")
        return score

    def _confirmed(self, point: Point) -> Score:
        """Return the score of a gain in a clean checkout, where no ignored file of another attempt lies."""
        try:
            clean = self._gauge.clean_score(self.checkout, point.checkpoint)
        except UnmeasuredError as error:
            return Score(discarded=f"It gains only among ignored files. {error}")
        if not self._shortfall(replace(point, score=clean)):
            return clean
        if self._gauge.has_edited_benchmarks(point.checkpoint):
            hint = "If the task is to change them, set tests_may_change."
            return replace(
                clean, discarded=f"With the original tests and benchmarks it gains nothing. {hint}"
            )
        hint = "Only files that git tracks are kept, so the metric or the setup must do any build."
        return replace(clean, discarded=f"In a clean checkout it gains nothing. {hint}")

    def _why_discarded(self, point: Point) -> str | None:
        return (point.score and point.score.discarded) or self._objection(point) or self._shortfall(point)

    def _objection(self, point: Point) -> str | None:
        if point.conflicts:
            return f"There are conflict markers in {listing(point.conflicts)}."
        if point.check and point.check_fails:
            return f"{check_sentence(point.check, names=3)}."
        if point.weakened:
            return f"It weakened the measure: {point.weakened[0].what}."
        if point.look_at and (originals := point.proof("original-tests")) and originals.passed:
            return f"It changed what the tests ask for: {point.look_at[0].why}."
        if breaches := self.run.state.flags.unreverted:
            return f"It is flagged {min(breaches)}."
        return None if point.changed else "No file changed, notes aside."

    def _shortfall(self, point: Point) -> str | None:
        best, score = self._best and self._best.score, point.score
        if not (best and score) or best.value is None:
            return None
        if noise.beats(self._metric, best.samples, score.samples):
            return None
        margin = noise.margin(best.samples, score.samples)
        by = f" by more than the noise, {margin:.2g}" if margin else ""
        return f"It does not beat {rounded(best.value)}{by}."

    def _measure_again(self, best: Score, times: int) -> tuple[float, ...]:
        """Measure the best point again, and return no samples if that fails.

        It has been measured before, so one failure is no reason to drop it. A number that is clearly better
        now may come from the ignored files of another attempt.
        """
        try:
            fresh = self._gauge.score(times).samples
        except UnmeasuredError as error:
            self.run.log.note(f"The best could not be measured again. {error}")
            return ()
        now = self.run.state.stage.current.checkpoint
        is_doubtful = noise.beats(self._metric, best.samples, fresh) and self._gauge.may_differ_when_clean(
            now
        )
        return () if is_doubtful else fresh

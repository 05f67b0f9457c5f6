"""`metric`: an iteration is kept only if it improves a number that the runner measures.

The *bar* is the score that the next iteration has to beat.
"""

import statistics

from msgspec.structs import replace

from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine import iterations
from ralph_tui.engine.ending import Abort, Ending
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.engine.rollback import Target, put_back
from ralph_tui.evidence.checks import numbers
from ralph_tui.evidence.checks.numbers import UnmeasuredError
from ralph_tui.journal.records import FINISHED, CheckResult, CommitId, Point, Score
from ralph_tui.journal.state import RunState
from ralph_tui.proof import measure as measuring
from ralph_tui.proof import subject
from ralph_tui.runner import checking, decide, responses, shared_branch
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes import metric_endings
from ralph_tui.runner.modes.work import RealWork
from ralph_tui.system.files import text_if_present
from ralph_tui.system.text import listing, rounded


class Improve(RealWork):
    @property
    def _metric(self) -> Metric:
        assert self.run.brief.metric, "It is what chose this mode."
        return self.run.brief.metric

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
        if iterations.needs_check(self.run) or self.run.state.stage.current.score is None:
            iterations.check_again(self.run, lambda _: self._check_as_the_bar(self.run.files.snapshot()))
        return True

    def instructions(self) -> prompt.Instructions:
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
        ways = measuring.weakenings(self.run.files.git, start, end, self._metric.command)
        point = replace(point, weakened=(*point.weakened, *ways))
        assert point.score
        if not (objection := point.score.discarded or self._objection(point) or self._shortfall(point)):
            point = self._with_proofs(point) if decide.all_else_holds(self.run.brief, point) else point
            objection = self._objection(point)
        return replace(point, score=replace(point.score or Score(), discarded=objection))

    def conclude(self, result: TurnResult) -> Ending | None:
        run, latest = self.run, self.run.state.stage.current
        if responses.needs_user_first(run.log):
            return None
        if latest.kept and self._metric.repeat > 1:
            self._set_bar(latest, self._measure_again(numbers.samples_of_a_new_best(self._metric)))
        return metric_endings.target_reached(run.state, self._metric)

    def after_responses(self) -> None:
        self._go_back()

    def before_end(self, ending: Ending) -> None:
        """Put the best point's files back if a finished run has changes that were never measured.

        A usage limit may have cut an attempt short, and the files must have the number that is reported.
        """
        run, best = self.run, self._best
        if ending.outcome in FINISHED and best and best.score and run.files.measure().digest != best.digest:
            self._put_back(best, "The last changes were never measured.")
            self._set_bar(best, best.score.samples)

    def _go_back(self) -> None:
        """Put the best point's files back if they differ. A noisy number is then measured again."""
        best, latest = self._best, self.run.state.stage.current
        if best is None or best is latest or not best.score:
            return
        if latest.digest != best.digest:
            why = latest.score and latest.score.discarded
            self._put_back(best, f"Iteration {latest.iteration} was discarded. {why or ''}".strip())
        fresh = self._measure_again(self._metric.repeat) if self._metric.repeat > 1 and latest.changed else ()
        self._set_bar(best, numbers.renewed(self._metric, best.score.samples, fresh))

    def _put_back(self, best: Point, because: str) -> None:
        target = Target(self.run.state.checkpoints.by_id[best.checkpoint], "the best")
        put_back(self.run, target, because, keep_log=True)

    def _set_bar(self, best: Point, samples: tuple[float, ...]) -> None:
        """Record the current point with these samples as the bar.

        The files are those of `best`, so its check and its proofs hold for them.
        """
        now, score = self.run.state.stage.current, self._score(samples) if samples else best.score
        point = replace(now, check=best.check, proofs=best.proofs, weakened=(), score=score)
        point = replace(point, look_at=best.look_at, suspects=best.suspects)
        iterations.record_again(self.run, point, now.checkpoint if self._metric.repeat > 1 else None)

    def _check_as_the_bar(self, before: str) -> Checked:
        return Checked(self._run_check(before).result, before, self._score_bar)

    def _score_attempt(self, check: CheckResult | None) -> Score:
        if check and not check.passed:
            return Score()
        try:
            return self._score(_measure(self.controls, self._metric, self._metric.repeat))
        except UnmeasuredError as error:
            return Score(discarded=str(error))

    def _score_bar(self, check: CheckResult | None) -> Score:
        current, times = self.run.state.current, numbers.samples_of_a_new_best(self._metric)
        try:
            score = self._score(_measure(self.controls, self._metric, times))
        except UnmeasuredError as error:
            if current is None:
                raise Abort(f"{error} Fix metric in the brief, then resume.") from None
            score = Score(discarded=str(error))
        # Files that an update has broken set no bar: the iteration that fixes them must be kept.
        if current and (current.conflicts or (check and not check.passed)):
            return replace(score, discarded="The files have to be fixed first.")
        return score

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
        if numbers.beats(self._metric, best.samples, score.samples):
            return None
        noise = numbers.margin(best.samples, score.samples)
        by = f" by more than the noise, {noise:.2g}" if noise else ""
        return f"It does not beat {rounded(best.value)}{by}."

    def _score(self, samples: tuple[float, ...]) -> Score:
        value, points = statistics.mean(samples), self.run.state.progress.points
        first = points[0].metric if points else None
        return Score(
            value=value, samples=samples, gain=0 if first is None else self._metric.gain(first, value)
        )

    def _measure_again(self, times: int) -> tuple[float, ...]:
        """Measure the best point again, and return no samples if that fails.

        It has been measured before, so one failure is no reason to drop it.
        """
        try:
            return _measure(self.controls, self._metric, times)
        except UnmeasuredError as error:
            self.run.log.note(f"The best could not be measured again. {error}")
            return ()


def _measure(controls: Controls, metric: Metric, times: int) -> tuple[float, ...]:
    """Run the metric's command this many times, and return the numbers."""
    controls.run.log.enter("checking", "Measuring…")
    return tuple(_once(controls, metric) for _ in range(times))


def _once(controls: Controls, metric: Metric) -> float:
    result = checking.shell(controls, "metric.log").test(metric.command)
    masked = result._replace(command=controls.run.log.secrets.mask(metric.command))
    return numbers.measured_by(masked, metric.pattern)

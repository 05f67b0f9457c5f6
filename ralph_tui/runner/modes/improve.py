"""`metric`: an iteration is kept only if it improves a number that the runner measures."""

import statistics

from msgspec.structs import replace

from ralph_tui.brief.metric import Metric
from ralph_tui.display.narration import check_sentence, failure_words
from ralph_tui.evidence import known_failures, numbers
from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.progress import best_of
from ralph_tui.journal.records import CommitId, Point, Score
from ralph_tui.run import iterations
from ralph_tui.run.ending import Abort, Ending
from ralph_tui.run.iterations import Checked, TurnResult
from ralph_tui.run.rollback import Target, put_back
from ralph_tui.runner import commands, decide, prompt, responses, shared_branch
from ralph_tui.runner.measuring import UnmeasuredError, measure
from ralph_tui.runner.modes.work import Work
from ralph_tui.system.text import listing, one_line, rounded

_ATTEMPTS_TOLD = 20


class Improve(Work):
    @property
    def _metric(self) -> Metric:
        assert self.run.brief.metric, "It is what chose this mode."
        return self.run.brief.metric

    @property
    def _best(self) -> Point | None:
        """None after the user's restore, or a new check: the files as they are then set the bar."""
        best = best_of(self.run.state.stage.reached)
        return best if best and best.kept else None

    def prepare(self) -> bool:
        shared_branch.catch_up(self.controls)
        self._go_back()
        if iterations.needs_check(self.run) or self.run.state.stage.current.score is None:
            iterations.check_again(self.run, lambda _: self._check_as_the_bar(self.run.files.snapshot()))
        return True

    def instructions(self) -> prompt.Instructions:
        brief, state, metric = self.run.brief, self.run.state, self._metric
        target = "" if metric.target is None else f" The target is {rounded(metric.target)}."
        rules = [
            f"Make this number as {'high' if metric.goal == 'max' else 'low'} as you can. The best so far, "
            f"which your files have, is {rounded(state.stage.current.metric or 0)}.{target}",
            prompt.quoted(metric.command),
            "Try one idea. The loop measures it, and keeps it only if the check passes and the number beats "
            "the best. Do not change how it is measured.",
        ]
        tried = "\n".join(map(self._attempt, state.progress.points[1:][-_ATTEMPTS_TOLD:]))
        rules += ["What was tried:", prompt.quoted(tried)] if tried else []
        if (last := state.progress.points[-1]).check_fails:
            rules += [
                f"What the check said in iteration {last.iteration}:",
                prompt.quoted(self._last_check()),
            ]
        closing = prompt.before_you_finish(brief, "Begin your answer with one line that says what you tried.")
        return prompt.Instructions("\n\n".join(["## The number", *rules]), closing)

    def check(self, checkpoint: CommitId) -> Checked:
        if self.run.state.current is None:
            return self._check_as_the_bar(checkpoint)
        checked = super().check(checkpoint)
        if self._fails(checked):
            return checked._replace(score=Score())
        try:
            score = self._score(measure(self.controls, self._metric, self._metric.repeat))
        except UnmeasuredError as error:
            score = Score(discarded=str(error))
        return Checked(checked.result, commands.written_since(self.run, checkpoint), score)

    def review(self, point: Point) -> Point:
        """The other proofs are asked of each gain, so the best has always passed them."""
        assert point.score
        if not (objection := point.score.discarded or self._objection(point) or self._shortfall(point)):
            point = super().review(point)
            objection = self._objection(point)
        return replace(point, score=replace(point.score or Score(), discarded=objection))

    def conclude(self, result: TurnResult) -> Ending | None:
        run, latest = self.run, self.run.state.stage.current
        if responses.needs_user_first(run.log):
            return None
        if latest.kept and self._metric.repeat > 1:
            self._set_bar(latest, self._measure_again(numbers.samples_of_a_new_best(self._metric)))
        return decide.target_reached(run.state, self._metric)

    def after_responses(self) -> None:
        self._go_back()

    def _go_back(self) -> None:
        """To the best, if the files are not its own. They are measured again where the number is noisy."""
        run, best, latest = self.run, self._best, self.run.state.stage.current
        if best is None or best is latest or not best.score:
            return
        if latest.digest != best.digest:
            why = latest.score and latest.score.discarded
            target = Target(run.state.checkpoints.by_id[best.checkpoint], "the best")
            put_back(run, target, f"Iteration {latest.iteration} was discarded. {why or ''}".strip(), True)
        fresh = self._measure_again(self._metric.repeat) if self._metric.repeat > 1 and latest.changed else ()
        self._set_bar(best, numbers.renewed(self._metric, best.score.samples, fresh))

    def _set_bar(self, best: Point, samples: tuple[float, ...]) -> None:
        """The files are those of `best`, so what was shown of that holds for them."""
        run, now = self.run, self.run.state.stage.current
        score = self._score(samples) if samples else best.score
        written = commands.written_since(run, now.checkpoint) if self._metric.repeat > 1 else []
        point = replace(now, check=best.check, proofs=best.proofs, weakened=(), score=score)
        wrote = {change.path: change.after for change in written}
        known = wrote.keys() & run.state.authorship.check_output.keys()
        output: dict[str, tuple[str, ...]] = {path: (wrote[path],) for path in known}
        run.log.record(ev.Judged(point, again=True, check_wrote=wrote, check_output=output))

    def _check_as_the_bar(self, before: str) -> Checked:
        checked = commands.check(self.controls, before, self._trace)
        try:
            score = self._score(
                measure(self.controls, self._metric, numbers.samples_of_a_new_best(self._metric))
            )
        except UnmeasuredError as error:
            if self.run.state.current is None:
                raise Abort(f"{error} Fix metric in the brief, then resume.") from None
            score = Score(discarded=str(error))
        # Files that an update has broken set no bar: the iteration that fixes them must be kept.
        if self.run.state.current and (self.run.state.current.conflicts or self._fails(checked)):
            score = replace(score, discarded="The files have to be fixed first.")
        return Checked(checked.result, commands.written_since(self.run, before), score)

    def _fails(self, checked: Checked) -> bool:
        known = self.run.state.stage.known_failures
        return checked.result is not None and not known_failures.excuse(checked.result, known).passed

    def _objection(self, point: Point) -> str | None:
        if point.conflicts:
            return f"There are conflict markers in {listing(point.conflicts)}."
        if point.check and point.check_fails:
            return f"{check_sentence(point.check)}{': ' * bool(point.failing)}{failure_words(point.failing)}."
        if point.weakened:
            return f"It weakened the measure: {point.weakened[0].what}."
        if breaches := self.run.state.flags.unreverted:
            return f"It is flagged {min(breaches)}."
        return None if point.changed else "No file changed, notes aside."

    def _shortfall(self, point: Point) -> str | None:
        best, score = self._best and self._best.score, point.score
        if not (best and score and best.value is not None) or numbers.beats(
            self._metric, best.samples, score.samples
        ):
            return None
        noise = numbers.margin(best.samples, score.samples)
        by = f" by more than the noise, {noise:.2g}" if noise else ""
        return f"It does not beat {rounded(best.value)}{by}."

    def _attempt(self, point: Point) -> str:
        summary = one_line(self.run.state.checkpoints.by_id[point.checkpoint].summary, 150)
        result = "no number" if point.metric is None else rounded(point.metric)
        verdict = "Kept." if point.kept else f"Discarded. {point.score and point.score.discarded}"
        return (
            f"{point.iteration}. {summary} ({listing(list(point.changed)) or 'no file'}): {result}. {verdict}"
        )

    def _score(self, samples: tuple[float, ...]) -> Score:
        value, points = statistics.mean(samples), self.run.state.progress.points
        first = points[0].metric if points else None
        return Score(
            value=value, samples=samples, gain=0 if first is None else self._metric.gain(first, value)
        )

    def _measure_again(self, times: int) -> tuple[float, ...]:
        """The best has been measured before, so one failure is no reason to drop it."""
        try:
            return measure(self.controls, self._metric, times)
        except UnmeasuredError as error:
            self.run.log.note(f"The best could not be measured again. {error}")
            return ()

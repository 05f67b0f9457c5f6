"""Running a metric's command, in the run's own files or in a clean checkout of them."""

import statistics
from functools import partial

from msgspec.structs import replace

from ralph_tui.brief.metric import Metric
from ralph_tui.engine.shell import SetupError, Shell
from ralph_tui.evidence.checks import numbers
from ralph_tui.evidence.checks.numbers import UnmeasuredError
from ralph_tui.evidence.paths import Classifier, tests_may_change
from ralph_tui.journal.records import Scale, Score, TreeId
from ralph_tui.proof import measure, subject
from ralph_tui.proof.checkout import CleanCheckout
from ralph_tui.runner import checking
from ralph_tui.runner.controls import Controls
from ralph_tui.system import units
from ralph_tui.system.text import rounded
from ralph_tui.workspace import file_names

_LOG_NAME = "metric.log"


class Gauge:
    def __init__(self, controls: Controls) -> None:
        self._controls, self._run = controls, controls.run

    @property
    def metric(self) -> Metric:
        assert self._run.brief.metric, "It is what chose this mode."
        return self._run.brief.metric.in_unit_of(self._run.state.progress.scale)

    def misfit(self, scale: Scale) -> str | None:
        return self._run.brief.metric.misfit(scale) if self._run.brief.metric else None

    def score(self, times: int) -> Score:
        """Measure the run's files. Raises UnmeasuredError."""
        return self._in(checking.shell(self._controls, _LOG_NAME), times, "")

    def clean_score(self, checkout: CleanCheckout, checkpoint: str) -> Score:
        """Measure a checkpoint in a new clean checkout. Raises UnmeasuredError."""
        run = self._run
        run.log.enter("checking", "Measuring in a clean checkout…")
        try:
            shell = checkout.new(self._tree_to_measure(checkpoint), subject.head_of(run, checkpoint))
        except SetupError as error:
            raise UnmeasuredError(f"In a clean checkout {error.clause.rstrip('.')}.") from None
        shell.check()  # The metric may read what the check builds.
        shell = shell._replace(open_log=partial(run.log.open_output, _LOG_NAME))
        return self._in(shell, self.metric.repeat, " in a clean checkout")

    def has_edited_benchmarks(self, checkpoint: str) -> bool:
        return self._tree_to_measure(checkpoint) != subject.tree_of(self._run, checkpoint)

    def may_differ_when_clean(self, checkpoint: str) -> bool:
        """Tell whether edited tests, or files that no checkpoint holds, may have a part in the number."""
        run = self._run
        is_cache = Classifier(run.brief).is_cache
        ignored = (name for name in file_names.ignored(run.files.git) if name not in run.brief.own_files)
        has_others = bool(run.brief.setup or run.brief.copy) or not all(map(is_cache, ignored))
        return has_others or self.has_edited_benchmarks(checkpoint)

    def of_samples(self, samples: tuple[float, ...]) -> Score:
        value, first = statistics.mean(samples), self._run.state.progress.first_metric
        has_start = any(point.kept for point in self._run.state.progress.points)
        gain = self.metric.gain(first, value) if has_start and first is not None else 0
        return Score(value=value, samples=samples, gain=gain, scale=self._run.state.progress.scale)

    def _tree_to_measure(self, checkpoint: str) -> TreeId:
        """Return a checkpoint's files. For a benchmark, which lies among the tests, those are as at first."""
        run, command, scale = self._run, self.metric.command, self._run.state.progress.scale
        tree = subject.tree_of(run, checkpoint)
        is_benchmark = "bench" in command.lower() or (scale and units.kind_of(scale.unit) == "time")
        if not is_benchmark or tests_may_change(run.brief):
            return tree
        return measure.with_original_tests(
            run.files.git, subject.tree_of(run, run.state.phase_base), tree, command
        )

    def _in(self, shell: Shell, times: int, where: str) -> Score:
        log, metric, readings = self._run.log, self.metric, list[numbers.Reading]()
        progress = log.state.progress
        log.enter("checking", f"Measuring{where}…")
        for _ in range(times):
            result = shell.test(metric.command)
            masked = result._replace(command=log.secrets.mask(metric.command))
            scale = progress.scale if progress.points or not readings else readings[0].scale
            readings.append(numbers.measured_by(masked, metric.pattern, scale))
        last = f" It is the last of {times} measurements, whose mean counts." if times > 1 else ""
        log.note(f"Measured {rounded(readings[-1].value)}{where}, in the line “{readings[-1].line}”.{last}")
        score = self.of_samples(tuple(reading.value for reading in readings))
        return score if progress.points else replace(score, scale=readings[0].scale)

"""Running the metric's command, and reading its number."""

from ralph_tui.brief.metric import Metric
from ralph_tui.evidence.checks import numbers
from ralph_tui.runner import checking
from ralph_tui.runner.controls import Controls


def measure(controls: Controls, metric: Metric, times: int) -> tuple[float, ...]:
    controls.run.log.enter("checking", "Measuring…")
    return tuple(_once(controls, metric) for _ in range(times))


def _once(controls: Controls, metric: Metric) -> float:
    result = checking.shell(controls, "metric.log").test(metric.command)
    masked = result._replace(command=controls.run.log.secrets.mask(metric.command))
    return numbers.measured_by(masked, metric.pattern)

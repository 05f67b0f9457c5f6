"""Running the metric's command, and reading its number."""

from ralph_tui.brief.metric import Metric
from ralph_tui.evidence import numbers
from ralph_tui.runner import commands
from ralph_tui.runner.controls import Controls
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line, one_line


class UnmeasuredError(CockpitError):
    pass


def measure(controls: Controls, metric: Metric, times: int) -> tuple[float, ...]:
    controls.run.log.enter("checking", "Measuring…")
    return tuple(_once(controls, metric) for _ in range(times))


def _once(controls: Controls, metric: Metric) -> float:
    result = commands.shell(controls, "metric.log").test(metric.command)
    try:
        value = numbers.number_in(result.output, metric.pattern) if result.passed else None
    except TimeoutError:
        raise UnmeasuredError("The metric's pattern took too long. Avoid repeats within repeats.") from None
    if value is not None:
        return value
    if result.passed:
        how = "printed no number" + (" that its pattern matches" if metric.pattern else "")
    else:
        how = "reached check_timeout" if result.exit_code is None else f"exited {result.exit_code}"
    command = one_line(controls.run.log.secrets.mask(metric.command), 80)
    raise UnmeasuredError(
        f"The metric `{command}` {how}: {last_line(result.output).rstrip('.') or 'no output'}."
    )

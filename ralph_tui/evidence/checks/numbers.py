"""Reading a metric's number, and telling a gain from noise."""

import math
import re
import statistics
from collections.abc import Sequence

from ralph_tui.brief.metric import Metric
from ralph_tui.evidence.checks.reading import PATTERN_TIME_LIMIT, CommandResult
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.text import last_line, one_line, plain

_OUTPUT_READ = 1_000_000
_NUMBER = re.compile(
    r"(?:(?<![\w.])[-−])?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:[eE][-+]?\d+)?"
)
# About 3% of the changes that do nothing seem to gain more than this many standard errors.
_STANDARD_ERRORS = 1.9
_FEWEST_OF_THE_BEST = 6


class UnmeasuredError(CockpitError):
    pass


def measured_by(result: CommandResult, pattern: str | None) -> float:
    """Return the number that the metric's command printed, or raise UnmeasuredError with the reason."""
    try:
        value = number_in(result.output, pattern) if result.passed else None
    except TimeoutError:
        problem = "The metric's pattern took too long. Avoid nested repeats, such as (a+)+."
        raise UnmeasuredError(problem) from None
    if value is not None:
        return value
    if result.passed:
        how = "printed no number" + (" that its pattern matches" if pattern else "")
    else:
        how = "reached check_timeout" if result.exit_code is None else f"exited {result.exit_code}"
    said = last_line(result.output).rstrip(".") or "no output"
    raise UnmeasuredError(f"The metric `{one_line(result.command, 80)}` {how}: {said}.")


def number_in(output: str, pattern: str | None) -> float | None:
    """Return the last number printed. A pattern narrows the search to its last match, or to a group of it."""
    text = plain(output[-_OUTPUT_READ:])
    if pattern:
        import regex  # Unlike `re`, it has a timeout.

        matches = list(regex.finditer(pattern, text, regex.MULTILINE, timeout=PATTERN_TIME_LIMIT))
        text = next(filter(None, matches[-1].groups()), matches[-1][0]) if matches else ""
    found = [float(written.replace(",", "").replace("−", "-")) for written in _NUMBER.findall(text)[-1:]]
    return next(filter(math.isfinite, found), None)


def margin(best: Sequence[float], samples: Sequence[float]) -> float:
    """Return by how much the mean of `samples` must beat that of `best`, by Student's one-sided t-test."""
    freedom = len(best) + len(samples) - 2
    squares = sum(len(group) * statistics.pvariance(group) for group in (best, samples))
    if not squares:
        return 0
    noise, z = math.sqrt(squares / freedom), _STANDARD_ERRORS
    t = z + (z**3 + z) / (4 * freedom)
    return noise * max(t * math.sqrt(1 / len(best) + 1 / len(samples)), 1)


def beats(metric: Metric, best: Sequence[float], samples: Sequence[float]) -> bool:
    return metric.gain(statistics.mean(best), statistics.mean(samples)) > margin(best, samples)


def samples_of_a_new_best(metric: Metric) -> int:
    """Return how often to measure a new best again, since the samples that won were likely to be lucky."""
    return 1 if metric.repeat == 1 else max(2 * metric.repeat, _FEWEST_OF_THE_BEST)


def renewed(metric: Metric, best: Sequence[float], fresh: Sequence[float]) -> tuple[float, ...]:
    """Return the best's samples with the fresh ones added and the oldest dropped.

    That way neither luck nor an idle machine sets the bar for ever.
    """
    return (*best, *fresh)[-samples_of_a_new_best(metric) - metric.repeat :]

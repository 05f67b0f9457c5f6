"""Telling a metric's gain from noise."""

import math
import statistics
from collections.abc import Sequence

from ralph_tui.brief.metric import Metric

# About 3% of the changes that do nothing seem to gain more than this many standard errors.
_STANDARD_ERRORS = 1.9
_FEWEST_OF_THE_BEST = 6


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

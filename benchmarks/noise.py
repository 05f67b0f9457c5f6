"""How often the metric's rule keeps a change that does nothing, and a real gain, over seeded noise.

Each loop follows the runner: a new best is measured afresh, and again after each iteration that is discarded.
"""

import random

from ralph_tui.brief.metric import Metric
from ralph_tui.evidence.noise import beats, renewed, samples_of_a_new_best

_LOOPS, _ITERATIONS, _SHARE_OF_GAINS, _GAIN = 200, 20, 0.25, 3
# Both have a standard deviation of 1. Timings are skewed: nothing makes a run faster than the machine.
_NOISES = {"normal": lambda chance: chance.gauss(0, 1), "skewed": lambda chance: chance.expovariate(1)}


def loop(metric, noise, chance):
    """For each iteration: whether it was a gain, and whether it was kept."""

    def measure(time, times):
        return [time + noise(chance) for _ in range(times)]

    time = 1000
    best = measure(time, samples_of_a_new_best(metric))
    for _ in range(_ITERATIONS):
        is_gain = chance.random() < _SHARE_OF_GAINS
        is_kept = beats(metric, best, measure(time - _GAIN * is_gain, metric.repeat))
        if is_kept:
            time -= _GAIN * is_gain
            best = measure(time, samples_of_a_new_best(metric))
        else:
            best = renewed(metric, best, measure(time, metric.repeat))
        yield is_gain, is_kept


def share_kept(results, of_gains):
    own = [is_kept for is_gain, is_kept in results if is_gain == of_gains]
    return f"{sum(own) / len(own):.1%} of {len(own):,}"


print("| Noise | `repeat` | Changes that do nothing, kept | Gains, kept |\n| --- | --- | --- | --- |")
for name, noise in _NOISES.items():
    for repeat in (2, 3, 5):
        metric = Metric(goal="min", repeat=repeat)
        results = [result for seed in range(_LOOPS) for result in loop(metric, noise, random.Random(seed))]
        print(f"| {name} | {repeat} | {share_kept(results, False)} | {share_kept(results, True)} |")

"""Round numbers for the axes of plots."""

import itertools
from collections.abc import Iterator


def round_step(extent: int, most: int) -> int:
    """Return the smallest of 1, 2, 5, 10, 20… that covers the extent in at most `most` steps."""
    steps: Iterator[int] = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return next(step for step in steps if step * most >= extent)

"""Waiting for another process."""

import time
from collections.abc import Callable


def wait_until(condition: Callable[[], object], timeout: float | None, slowest: float = 0.05) -> bool:
    """Poll until the condition holds, quickly at first. Returns False when the time runs out."""
    began = time.monotonic()
    delay = 0.002
    while not condition():
        if timeout is not None and time.monotonic() - began >= timeout:
            return False
        time.sleep(delay)
        delay = min(delay * 1.5, slowest)
    return True

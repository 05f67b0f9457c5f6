"""Outlasting a lost connection, for the commands that follow a run for hours."""

import time
from collections.abc import Callable

from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.remote.client import OutOfReachError
from ralph_tui.fleet.requests import Machine, Request, Result

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10


class Reconnecting(Machine):
    """A host to which each request is repeated until it answers.

    Use it only for requests that change nothing.
    """

    def __init__(self, host: str, on_outage: Callable[[str], object], timeout: float | None) -> None:
        self.name = self._host = host
        self._on_outage = on_outage
        self._deadline = time.monotonic() + (float("inf") if timeout is None else timeout)

    def do(self, request: Request[Result]) -> Result:
        pause = _FIRST_PAUSE
        while True:
            try:
                return machines.link_to(self._host).do(request)
            except OutOfReachError as error:
                if (left := self._deadline - time.monotonic()) <= 0:
                    raise
                if pause == _FIRST_PAUSE:
                    self._on_outage(f"{error} Trying again until it answers.")
            time.sleep(min(pause, left))
            pause = min(pause * 2, _LONGEST_PAUSE)

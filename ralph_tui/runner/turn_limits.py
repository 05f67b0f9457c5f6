"""The limits that cut an iteration short. They are worked out each time, so a change applies at once."""

import time

from ralph_tui.journal.records import Cut
from ralph_tui.runner import decide
from ralph_tui.runner.prompt import HAND_OVER_AT
from ralph_tui.runner.run import Run

# The wall clock can jump, as when a laptop wakes, so it is looked at again at least this often.
WALL_CLOCK_PATIENCE = 30


class TurnLimits:
    """All moments are in working time."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.began = run.clock()

    def passed(self, last_output: float) -> Cut | None:
        now = self._run.clock()
        return next((cut for cut, deadline in self._deadlines(last_output).items() if deadline <= now), None)

    def is_out_of_money(self) -> bool:
        return (
            decide.out_of_money(self._run.state, self._run.brief, self._run.dollars_left_today()) is not None
        )

    def is_time_to_hand_over(self) -> bool:
        """An iteration that began after that moment has the warning in its prompt."""
        moment = self._hand_over()
        return moment is not None and self.began < moment <= self._run.clock()

    def next_moment(self, last_output: float) -> float | None:
        now = self._run.clock()
        moments = [*self._deadlines(last_output).values()]
        if (hand_over := self._hand_over()) and hand_over > now:
            moments.append(hand_over)
        if self._run.state.limits.until:
            moments.append(now + WALL_CLOCK_PATIENCE)
        return min(moments, default=None)

    def _spans(self) -> dict[Cut, tuple[float, float | None]]:
        run, until = self._run, self._run.state.limits.until
        return {
            "duration": (0, run.brief.duration),
            "until": (0, until and run.clock() + until - time.time()),
            "iteration-timeout": (self.began, run.brief.iteration_timeout),
        }

    def _deadlines(self, last_output: float) -> dict[Cut, float]:
        spans = self._spans()
        spans["silent"] = last_output, self._run.brief.idle_timeout
        return {cut: since + limit for cut, (since, limit) in spans.items() if limit is not None}

    def _hand_over(self) -> float | None:
        return min(
            (since + limit * HAND_OVER_AT for since, limit in self._spans().values() if limit), default=None
        )

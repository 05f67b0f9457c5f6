"""The limits that cut an iteration short. They are worked out each time, so a change applies at once."""

import time
from contextlib import suppress

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.brief import settings
from ralph_tui.brief.model import Brief
from ralph_tui.engine.log import RunLog
from ralph_tui.journal import ledger, plan_usage, store
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import Cut
from ralph_tui.runner import decide
from ralph_tui.runner.decide import WRAP_UP_AT
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import fingerprint

# The wall clock can jump, as when a laptop wakes, so it is read again at least this often.
WALL_CLOCK_POLL = 30


class _FollowedConfig:
    """Follows config.yaml, so that a change applies to live runs."""

    _seen: object = None
    _config: settings.Config | None = None

    def __call__(self) -> settings.Config:
        """Return the config, read again if the file has changed.

        If it cannot be read, the limits stay as they were. Raises InputError if it has never been read.
        """
        seen = fingerprint(folders.config_file())
        if self._config is None:
            self._config = settings.load()
        elif seen != self._seen:
            with suppress(InputError):
                self._config = settings.load()
        self._seen = seen
        return self._config


config = _FollowedConfig()


def now(log: RunLog) -> decide.Now:
    """Return the times and the spending that a decision needs. A task goes by the clock of its plan."""
    origin, left_today = log.state.origin, dollars_left_today(log.brief, config())
    if origin.parent is None:
        return decide.Now(log.clock(), time.time(), left_today)
    plan = run_folder(origin.parent)
    worked, others = store.read_summary(plan).working_time(), plan_usage.total(plan, but=origin.id)
    return decide.Now(worked, time.time(), left_today, others)


def dollars_left_today(brief: Brief, config: settings.Config) -> float | None:
    if not config.daily_budget or "budget" in unsupported_keys(brief.agent):
        return None
    return config.daily_budget - (ledger.today() or 0)


def dollars_left(log: RunLog) -> float | None:
    present = now(log)
    spent = (log.state.spending.total.cost_usd or 0) + (present.others.cost_usd or 0)
    own = log.brief.budget and log.brief.budget - spent
    return min((left for left in (own, present.dollars_left_today) if left is not None), default=None)


def take_iteration(log: RunLog) -> bool:
    """Count the next iteration against the plan's limit. Returns False if another task took the last one."""
    return log.brief.max_iterations is None or plan_usage.take_iteration(log.state, log.brief.max_iterations)


class TurnLimits:
    """The limits on one turn of the agent. All moments are in working time."""

    def __init__(self, log: RunLog) -> None:
        self._log, self.began = log, log.clock()
        self._money_seen: object = None
        self._run_began = self.began - now(log).worked if log.state.origin.parent else 0

    def cut(self, last_output: float, has_finished: bool) -> Cut | None:
        """Return the limit that ends the turn now, if any.

        An agent that has given its result may exit, however much it has spent.
        """
        log, seen = self._log, (self._log.state.spending.in_turn, self._log.brief)
        if passed := [cut for cut, at in self._deadlines(last_output).items() if at <= log.clock()]:
            return passed[0]
        has_changed, self._money_seen = seen != self._money_seen, seen
        is_spent = has_changed and not has_finished and decide.out_of_money(log.state, log.brief, now(log))
        return "budget" if is_spent else None

    def is_time_to_wrap_up(self) -> bool:
        """Tell whether the moment to warn the agent of the time limit has passed during this turn.

        An iteration that began after that moment has the warning in its prompt.
        """
        moment = self._wrap_up()
        return moment is not None and self.began < moment <= self._log.clock()

    def next_moment(self, last_output: float) -> float | None:
        now = self._log.clock()
        moments = [*self._deadlines(last_output).values()]
        if (wrap_up := self._wrap_up()) and wrap_up > now:
            moments.append(wrap_up)
        if self._log.state.limits.until:
            moments.append(now + WALL_CLOCK_POLL)
        return min(moments, default=None)

    def _spans(self) -> dict[Cut, tuple[float, float | None]]:
        log, until = self._log, self._log.state.limits.until
        if log.state.lifecycle.state == "ended":  # A verifier judges what is about to land.
            return {"iteration-timeout": (self.began, log.brief.iteration_timeout)}
        return {
            "duration": (self._run_began, log.brief.duration),
            "until": (0, until and log.clock() + until - time.time()),
            "iteration-timeout": (self.began, log.brief.iteration_timeout),
        }

    def _deadlines(self, last_output: float) -> dict[Cut, float]:
        spans = self._spans()
        spans["silent"] = last_output, self._log.brief.idle_timeout
        return {cut: since + limit for cut, (since, limit) in spans.items() if limit is not None}

    def _wrap_up(self) -> float | None:
        moments = [since + limit * WRAP_UP_AT for since, limit in self._spans().values() if limit]
        return min(moments, default=None)

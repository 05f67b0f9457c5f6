"""Continuing a run that is paused or waiting, or giving an ended one a new runner."""

import time
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ralph_tui.brief import settings as config
from ralph_tui.brief import stored_brief
from ralph_tui.engine import rollback, takeover, watched_loop
from ralph_tui.fleet import recovery
from ralph_tui.fleet.control import fork, start, steering, watch
from ralph_tui.fleet.control.edit import BriefChange, SetKeys
from ralph_tui.fleet.control.launch import launch
from ralph_tui.fleet.control.limits import limits_of
from ralph_tui.fleet.requests import Request, RunRequest
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import RESUMED_TOGETHER, WORKING
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import decide, limits
from ralph_tui.system.errors import CockpitError

How = Literal["was-running", "told", "continued", "relaunched"]
_WORDS = {
    "was-running": "is already running",
    "told": "has your message",
    "continued": "goes on",
    "relaunched": "is running again",
}


class Resumed(NamedTuple):
    name: str
    how: How
    change: BriefChange
    news: str = ""

    def __str__(self) -> str:
        more = [str(self.change) if self.change.outranked else "", self.news]
        return " ".join(filter(None, [f"{self.name} {_WORDS[self.how]}.", *more]))


class Resume(RunRequest[Resumed]):
    settings: dict[str, Any] = {}
    message: str | None = None

    def perform(self) -> Resumed:
        run_id = self.require().id
        fork.require_complete(self.folder)
        require_within_limits(self.folder, self.settings)
        change = SetKeys(run_id, self.settings).perform()
        if self.message is not None:
            steering.Say(run_id, self.message).perform()
        run = self.require()
        if run.parent and not run.is_live:
            return self._through_the_plan(run, run.parent, change)
        return Resumed(run.name, self._continue(run) if run.is_live else self._relaunch(run), change)

    def _through_the_plan(self, task: Summary, plan_id: str, change: BriefChange) -> Resumed:
        """Resume a plan's task.

        A task works only while its plan does, so an ended plan is resumed instead.
        """
        if not run_folder(plan_id).journal.exists():
            raise CockpitError(f"The plan of {task.id} has been removed. Accept or reject what it has.")
        if not (plan := recovery.recover(run_folder(plan_id))).is_live:
            return Resume(plan.id).perform()._replace(change=change)
        if task.id not in (child.run for child in plan.children):
            raise CockpitError(f"{task.id} is no longer a task of {plan.id}. Accept or reject what it has.")
        how = self._relaunch(task)
        steering.send(run_folder(plan.id), ev.TaskResumed(task.id))
        return Resumed(task.name, how, change)

    def _continue(self, run: Summary) -> How:
        if not run.can_resume:
            return "was-running" if self.message is None else "told"
        if run.kind.has_worktree and not Path(run.workdir).is_dir():
            # Only a run without a runner can be given its worktree back.
            return self._relaunch(steering.Kill(run.id).perform())
        steering.send(self.folder, ev.Asked("resume"), until=(*WORKING, "waiting", "ended"))
        return "continued"

    def _relaunch(self, ended: Summary) -> How:
        if ended.watched:
            watch.require_still_there(ended.watched)
        with start.sole_use_of(Path(ended.workdir), but=ended.id), self.folder.locked():
            if self.folder.has_runner:
                return "was-running"
            with takeover.taking_over(self.folder) as run:
                require_within_limits(self.folder, {})
                run.files.get_ready()
                rollback.finish_interrupted_restore(run)
                run.log.record(ev.Resumed())
            launch(self.folder)
        return "relaunched"


class Attempt(NamedTuple):
    run: str
    resumed: Resumed | None = None
    """None for a watched loop that is over, and after an error."""
    error: str | None = None


class ResumeAll(Request[list[Attempt]]):
    """Resume the runs that the emergency stop halted, or whose runner died."""

    settings: dict[str, Any] = {}
    only_schedules: bool = False
    """Resume only interrupted scheduled runs: a start-up script must not undo an emergency stop."""

    def perform(self) -> list[Attempt]:
        return [self._attempt(run) for run in recovery.recover_all() if self._wants(run)]

    def _wants(self, run: Summary) -> bool:
        if not self.only_schedules:
            return run.outcome in RESUMED_TOGETHER and run.kind.stands_alone
        return run.outcome == "interrupted" and bool(stored_brief.of(run_folder(run.id)).every)

    def _attempt(self, run: Summary) -> Attempt:
        if run.watched and watched_loop.is_over(run.watched):
            return Attempt(run.id)
        try:
            return Attempt(run.id, Resume(run.id, self.settings).perform())
        except CockpitError as error:
            return Attempt(run.id, error=str(error))


def require_within_limits(folder: RunFolder, settings: dict[str, Any]) -> None:
    """Refuse to resume a run that, even with these settings, has reached one of its limits."""
    state = store.read_state(folder)
    life, brief = state.lifecycle, stored_brief.source_of(folder).with_settings(settings).resolve()
    life.limits = limits_of(brief, life.limits, settings)
    left_today = limits.dollars_left_today(brief, config.load())
    limit = decide.limit_reached(state, brief, decide.Now(life.worked, time.time(), left_today))
    if limit and life.state == "ended" and state.origin.kind.is_steered:
        if limit.key is None:
            raise CockpitError(limit.reason)
        remedy = f"ralph-cockpit resume {folder.id} --set {limit.key}=…"
        raise CockpitError(f"{limit.key} leaves {state.name} no room to go on. Raise it: {remedy}")

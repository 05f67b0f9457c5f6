"""The coordinator: it starts the tasks that are ready, and lands those that have finished, one at a time."""

from msgspec.structs import replace

from ralph_tui.engine import takeover
from ralph_tui.engine.ending import AT_ONCE, Abort, Ending
from ralph_tui.fleet import recovery
from ralph_tui.fleet.plans import decide
from ralph_tui.fleet.plans.merge_queue import MergeQueue
from ralph_tui.fleet.plans.task_runs import TaskRuns
from ralph_tui.fleet.plans.tip import Tip
from ralph_tui.fleet.plans.whole import WholePlan
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, store
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import WORKING, PlannedTask, State
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import limits, loop, waits
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.decide import limit_reached

_POLL_AT_WORK, _POLL_AT_REST = 0.2, 0.5
_IN_TURN = "The tasks keep colliding, so they now run in turn."
_SIDE_BY_SIDE = "The last merges were clean, so the tasks run side by side again."


def coordinate(controls: Controls) -> Ending:
    mode = WholePlan(controls)
    try:
        loop.prepare(controls, mode)
        (tip := Tip(mode)).follow_edits()
        if tip.obstacle:
            raise Abort(f"{tip.obstacle} Then resume.")
        return waits.until_next_iteration(controls) or Coordinator(controls, tip).run()
    finally:
        takeover.end_tasks(controls.run)


class Coordinator:
    def __init__(self, controls: Controls, tip: Tip) -> None:
        self._controls, self._tip = controls, tip
        self._run, self._log, self._plan = tip.run, tip.run.log, tip.run.state.plan
        self._tasks, self._queue = TaskRuns(tip), MergeQueue(controls, tip)
        self._broken: list[Summary] = []
        """The latest runs in a row that could not work at all."""
        self._ready_as_of: tuple[float | None, list[PlannedTask]] = None, []
        self._log.listeners.append(self._tasks.relay)

    def run(self) -> Ending:
        plan, tip = self._plan, self._tip
        while True:
            live = self._look_at_tasks()
            finished = plan.having("merging")
            if tip.has_edits():
                tip.follow_edits()
            if finished and not tip.obstacle:
                self._merge(finished[0])
            tip.checkout.rest()
            ready = self._ready()
            reason_to_end = self._reason_to_end()
            is_held = reason_to_end or tip.obstacle or self._controls.wants_pause()
            if plan.having("merging") and not tip.obstacle:
                is_stalled = plan.having("merging") == finished
                self._controls.wait(_POLL_AT_WORK if is_stalled else 0)
            elif ready and not is_held:
                self._enter("running", None)
                self._tasks.start(ready[0])
                is_stalled = plan.tasks[ready[0].name] is ready[0]
                self._controls.wait(_POLL_AT_WORK if is_stalled else 0)
            elif not plan.having("running") and (ending := self._conclude(reason_to_end)):
                return ending
            else:
                self._wait(live, is_ending=reason_to_end is not None)

    def _look_at_tasks(self) -> list[Summary]:
        """Give each task whose run has ended its next state. Returns the runs that are still live."""
        runs = {task: recovery.recover(run_folder(task.run or "")) for task in self._plan.having("running")}
        takeover.note_use(self._run)
        for task, run in runs.items():
            if run.outcome == "halted":
                raise Abort(AT_ONCE["halt"])
            if not (run.is_live or run_folder(run.id).is_held):
                self._broken = [*self._broken, run] if decide.could_not_work(run) else []
                is_ending = self._reason_to_end() is not None
                self._note_heard_by(run)
                self._log.record(ev.TaskMoved(decide.after_its_run(task, run, self._run.brief, is_ending)))
        return [run for run in runs.values() if run.is_live]

    def _note_heard_by(self, run: Summary) -> None:
        """Record which of the plan's messages a task's agent has heard.

        A task may finish before a message reaches its agent. That message is then still owed.
        """
        if unheard := self._run.state.messages.unheard:
            own = store.read_state(run_folder(run.id))
            if heard := unheard.keys() & (own.plan.messages.keys() - own.messages.unheard.keys()):
                self._log.record(ev.MessagesRelayed(tuple(sorted(heard))))

    def _reason_to_end(self) -> Ending | None:
        """Return the reason for the plan to end, if there is one.

        From then on no task begins, and the plan ends when the running ones have ended.
        """
        if self._run.state.lifecycle.asked == "stop":
            return Ending("stopped", "You stopped it.")
        if len(self._broken) > decide.BROKEN_RUNS_TOLERATED:
            return Ending(
                "failed", f"{len(self._broken)} tasks in a row could not work. {self._broken[-1].reason}"
            )
        return limit_reached(self._run.state, self._run.brief, limits.now(self._log))

    def _ready(self) -> list[PlannedTask]:
        """Return the tasks to start now.

        They are worked out again only after an event, since a long list takes some milliseconds.
        """
        life = self._run.state.lifecycle
        if self._ready_as_of[0] != life.updated_at:
            self._park_stranded()
            self._add_follow_up()
            ready = decide.to_start(self._plan, self._tip.listed, self._run.brief.parallel or 1)
            self._ready_as_of = life.updated_at, ready
        return self._ready_as_of[1]

    def _add_follow_up(self) -> None:
        """Add a follow-up task if there is a message that no task is left to hear."""
        plan, is_idle = self._plan, not self._plan.having("waiting", "running", "merging", "parked")
        if is_idle and self._run.state.messages.unheard:
            name = f"Follow-up {sum(not task.is_listed for task in plan.tasks.values()) + 1}"
            self._log.record(ev.TasksListed((PlannedTask(name=name, id=name, is_listed=False),)))

    def _conclude(self, reason_to_end: Ending | None) -> Ending | None:
        """Return how the plan ends, now that no task runs.

        None if it has more to do, or waits for the user.
        """
        if reason_to_end and reason_to_end.outcome == "failed":
            return reason_to_end
        if self._is_over():
            self._tip.follow_edits()
        if self._is_over() and not self._plan.having("parked", "waiting"):
            self._tip.judge_as_a_whole()
        if not self._is_over():
            return reason_to_end
        return decide.verdict(self._run.state, self._run.brief, self._reason_to_end())

    def _is_over(self) -> bool:
        """Tell whether the plan has nothing left to do.

        This is asked when no task runs, so a waiting task that is not ready never will be.
        """
        return not (self._ready() or self._plan.having("merging") or self._tip.obstacle)

    def _park_stranded(self) -> None:
        plan, reasons = self._plan, decide.stranded(self._plan, self._tip.listed)
        idle = [task for task in plan.having("waiting", "parked") if not task.run]
        wanted = (
            replace(
                task, state="parked" if task.name in reasons else "waiting", reason=reasons.get(task.name)
            )
            for task in idle
        )
        if changed := tuple(task for task in wanted if task != plan.tasks[task.name]):
            self._log.record(ev.TasksListed(changed))

    def _merge(self, task: PlannedTask) -> None:
        was_in_turn = decide.is_in_turn(self._plan)
        self._queue.take(task)
        if decide.is_in_turn(self._plan) != was_in_turn:
            self._log.note(_SIDE_BY_SIDE if was_in_turn else _IN_TURN)

    def _wait(self, live: list[Summary], is_ending: bool) -> None:
        """Bring the plan's state in line with its tasks, and wait a moment.

        The plan is running while any task works. Otherwise it pauses or waits as its tasks do.
        """
        idle = sorted(
            (run for run in live if run.state not in WORKING), key=lambda run: run.state == "paused"
        )
        for run in idle if is_ending else ():
            if run.asked != "stop":
                inbox.post(run_folder(run.id), ev.Asked("stop"))
        if len(idle) < len(self._plan.having("running")):
            self._enter("running", _IN_TURN if decide.is_in_turn(self._plan) else None)
        elif self._controls.wants_pause():
            self._enter("paused", waits.HELD)
        elif self._tip.obstacle:
            self._enter("paused", self._tip.obstacle)
        elif idle:
            self._enter(idle[0].state, f"“{idle[0].name}”: {idle[0].reason}", idle[0].waiting_until)
        self._controls.wait(_POLL_AT_WORK if self._run.state.lifecycle.state in WORKING else _POLL_AT_REST)

    def _enter(self, state: State, reason: str | None, until: float | None = None) -> None:
        life = self._run.state.lifecycle
        if (life.state, life.reason) != (state, reason):
            self._log.enter(state, reason, until)

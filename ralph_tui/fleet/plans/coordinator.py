"""The coordinator: it starts the tasks that are ready, and lands those that have finished, one at a time."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from ralph_tui.engine import isolation, takeover
from ralph_tui.engine.ending import AT_ONCE, Abort, Ending
from ralph_tui.engine.log import RunLog
from ralph_tui.fleet import recovery
from ralph_tui.fleet.plans import decide, results
from ralph_tui.fleet.plans.merge_queue import MergeQueue
from ralph_tui.fleet.plans.queue_checks import QueueChecks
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
from ralph_tui.system import ports, processes
from ralph_tui.system.errors import CockpitError

_POLL_AT_WORK, _POLL_AT_REST = 0.2, 0.5
_IN_TURN = "The tasks keep colliding, so they now run in turn."
_SIDE_BY_SIDE = "The last merges were clean, so the tasks run side by side again."
_CHECKS_CLASH = "A check failed beside another and passed alone, so the plan runs its checks one at a time."
# Tasks end at the plan's time limit by themselves. This is how long their last check may then take.
_GRACE = 10


def coordinate(controls: Controls) -> Ending:
    mode, run = WholePlan(controls), controls.run
    controls.overdue = partial(_overdue, run.log)
    is_new, before = run.state.current is None, controls.processes()
    try:
        loop.prepare(controls, mode)
        had_servers = _end_servers(controls, before)
        (tip := Tip(mode)).follow_edits()
        if tip.obstacle:
            raise Abort(f"{tip.obstacle} Then resume.")
        warms_up = bool(is_new and run.brief.setup and not had_servers)
        return waits.until_next_iteration(controls) or Coordinator(controls, tip, warms_up).run()
    finally:
        controls.overdue = None
        takeover.end_tasks(run)


def _overdue(log: RunLog) -> Ending | None:
    """Return the ending for a time limit that has passed. It cuts short any wait of the coordinator."""
    now, grace = limits.now(log), 0 if log.state.lifecycle.state == "checking" else _GRACE
    ending = limit_reached(
        log.state, log.brief, now._replace(worked=now.worked - grace, time=now.time - grace)
    )
    return ending if ending and ending.outcome == "timeout" else None


def _end_servers(controls: Controls, others: set[int]) -> bool:
    """End the servers of the plan's own setup, so that no task talks to them. Tell whether it had any."""
    run = controls.run
    isolation.take_down_containers(run.files.folder)
    servers = controls.processes() - processes.with_descendants(others)
    setup, used = " ".join(run.brief.setup), ports.listened_on(servers) if servers else set()
    fixed = sorted(port for port in used if ports.is_fixed(port, run.files.folder) or str(port) in setup)
    if fixed and (run.brief.parallel or 1) > 1:
        reason = f"The tasks run one at a time, since the setup's server has the fixed port {fixed[0]}."
        run.log.record(ev.TasksClashed(f"{reason} $RALPH_PORT would avoid that.", whole_tasks=True))
    if servers:
        processes.end(lambda: processes.with_descendants(servers & controls.processes()))
    return bool(servers)


class Coordinator:
    def __init__(self, controls: Controls, tip: Tip, warms_up: bool) -> None:
        self._controls, self._tip, self._warms_up = controls, tip, warms_up
        self._run, self._log, self._plan = tip.run, tip.run.log, tip.run.state.plan
        self._tasks, self._checks = TaskRuns(tip), QueueChecks(tip)
        self._queue = MergeQueue(tip, self._tasks, self._checks)
        self._broken: list[Summary] = []
        """The latest runs in a row that could not work at all."""
        self._ready_as_of: tuple[float | None, list[PlannedTask]] = None, []
        self._worded_as = tip.listed
        self._log.listeners.append(self._tasks.relay)

    def run(self) -> Ending:
        plan, tip = self._plan, self._tip
        while True:
            live = self._look_at_tasks()
            if tip.has_edits():
                tip.follow_edits()
            self._pass_on_wording()
            self._note_clash()
            tip.checkout.rest()
            reason_to_end = self._reason_to_end()
            is_held = reason_to_end or tip.obstacle or self._controls.wants_pause()
            # A free place is filled first, so that no agent waits for the queue.
            if not is_held and any(map(self._start, self._ready()[:1])):
                self._controls.wait(0)
            elif (finished := plan.having("merging")) and not tip.obstacle:
                self._merge(finished[0])
                self._controls.wait(_POLL_AT_WORK if plan.having("merging") == finished else 0)
            elif not plan.having("running") and (ending := self._conclude(reason_to_end)):
                return ending
            elif self._warms_up and live:
                self._warms_up = False
                self._checks.warm_up()
            else:
                self._wait(live, is_ending=reason_to_end is not None)

    def _start(self, task: PlannedTask) -> bool:
        """Start a task. Returns False if a command is at work on its run."""
        self._enter("running", None)
        self._tasks.start(task)
        return self._plan.tasks[task.name] is not task

    def _pass_on_wording(self) -> None:
        if self._worded_as is not self._tip.listed:
            for task in self._plan.having("running"):
                with suppress(CockpitError):  # The queue asks again before the task lands.
                    self._tasks.pass_on_wording(task)
            self._worded_as = self._tip.listed

    def _note_clash(self) -> None:
        if self._run.folder.checks_clash.exists() and all(each.whole_tasks for each in self._plan.clashes):
            self._log.record(ev.TasksClashed(_CHECKS_CLASH))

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
                moved = decide.after_its_run(task, run, self._run.brief, is_ending)
                if moved.state == "parked" and run_folder(run.id).journal.exists():
                    moved = replace(moved, result=results.of(task, store.read_state(run_folder(run.id))))
                self._log.record(ev.TaskMoved(moved))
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
            for task in decide.second_tries(self._plan):
                self._log.record(ev.TaskMoved(task))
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
        if self._is_over():
            self._checks.of_the_end()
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
        idle = [task for task in plan.having("waiting", "parked") if not task.run and task.is_listed]
        wanted = (
            replace(
                task, state="parked" if task.name in reasons else "waiting", reason=reasons.get(task.name)
            )
            for task in idle
        )
        if changed := tuple(task for task in wanted if task != plan.tasks[task.name]):
            self._log.record(ev.TasksListed(changed))

    def _merge(self, task: PlannedTask) -> None:
        was_colliding, self._warms_up = decide.keeps_colliding(self._plan), False
        self._queue.take(task)
        if decide.keeps_colliding(self._plan) != was_colliding:
            self._log.note(_SIDE_BY_SIDE if was_colliding else _IN_TURN)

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
            clash = self._plan.clashes[-1].reason if self._plan.clashes else None
            self._enter("running", _IN_TURN if decide.keeps_colliding(self._plan) else clash)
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

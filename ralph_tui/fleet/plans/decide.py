"""What a plan does next. Pure functions of its state, its brief and its task list."""

from collections.abc import Sequence
from itertools import dropwhile

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import order
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display.health import AT_A_LIMIT
from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine.ending import Ending
from ralph_tui.journal.parts.plan import Plan
from ralph_tui.journal.records import COMPLETE, PlannedTask
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import decide
from ralph_tui.system.text import count, listing, one_line

_COLLISIONS_TOLERATED = 2
BROKEN_RUNS_TOLERATED = 2
"""If more runs in a row cannot work, the cause is not in the tasks, and the plan fails."""


def is_in_turn(plan: Plan) -> bool:
    """Tell whether the tasks must run one at a time, because too many of the last merges collided."""
    return sum(plan.collisions) > _COLLISIONS_TOLERATED


def to_start(plan: Plan, listed: Sequence[Task], parallel: int) -> list[PlannedTask]:
    """Return the tasks to start now, those that have a run already first.

    A task counts against `parallel` until it has landed.
    """
    busy = {task.name for task in plan.having("running", "merging")}
    parked = {task.name for task in plan.having("parked")}
    room = (1 if is_in_turn(plan) else parallel) - len(busy)
    if room <= 0:
        return []
    ready = [plan.tasks[task.name] for task in order.ready(listed, busy, parked)]
    ready += [task for task in plan.having("waiting") if not task.is_listed]
    return sorted(ready, key=lambda task: task.run is None)[:room]


def stranded(plan: Plan, listed: Sequence[Task]) -> dict[str, str]:
    """Return the tasks that cannot begin while others are parked, each with the reason."""
    parked = {task.name for task in plan.having("parked") if task.run}
    reasons, ordered = order.stranded(listed, parked), order.in_order(listed)
    if first := next((task for task in ordered if task.name in parked), None):
        later = dropwhile(lambda task: task.batch == first.batch, ordered[ordered.index(first) :])
        reasons = {task.name: f"It comes after “{first.name}”, which is parked." for task in later} | reasons
    return {name: reason for name, reason in reasons.items() if not plan.tasks[name].run}


def after_its_run(task: PlannedTask, run: Summary, brief: Brief, plan_is_ending: bool) -> PlannedTask:
    if run.outcome in COMPLETE:
        return replace(task, state="merging", reason=None)
    if plan_is_ending and run.outcome in ("stopped", "interrupted", *AT_A_LIMIT):
        return replace(task, state="waiting", reason=None)
    if run.outcome in ("interrupted", *AT_A_LIMIT):
        return set_back(task, brief, run.reason or "")
    return parked(task, next(iter(run.parked.values()), run.reason))


def set_back(task: PlannedTask, brief: Brief, reason: str) -> PlannedTask:
    """Return the task as waiting to run again, or as parked after more than `retry` setbacks."""
    task = replace(task, state="waiting", reason=reason, setbacks=task.setbacks + 1)
    return parked(task, reason) if brief.retry is not None and task.setbacks > brief.retry else task


def parked(task: PlannedTask, reason: str | None) -> PlannedTask:
    return replace(task, state="parked", reason=one_line(reason or "", 400))


def could_not_work(run: Summary) -> bool:
    return run.outcome == "failed" or bool(run.outcome == "gave-up" and run.current and run.current.error)


def verdict(state: RunState, brief: Brief, limit: Ending | None) -> Ending:
    """Return how the plan ends when no task runs, and none can begin.

    A limit may have left no room to judge the whole.
    """
    latest, landed = state.stage.current, len(state.plan.having("landed"))
    if left := state.plan.having("parked", "waiting"):
        tally = f"{landed} of {count(landed + len(left), 'task')} landed."
        return Ending("partial" if landed else "gave-up", f"{tally} {why_parked(left)}")
    if ending := decide.finished(state, brief, can_go_on=False):
        return ending._replace(reason=f"Every task has landed. {ending.reason}")
    trouble = f"{check_sentence(latest.check)}." if latest.check and latest.check_fails else ""
    trouble = f"There are conflicts in {listing(latest.conflicts)}." if latest.conflicts else trouble
    if _is_proven_but_for_old_failures(state):
        return Ending(
            "done", f"Every task has landed, and its own check passed it. {trouble[:-1]}, none new."
        )
    if limit and not trouble:
        return limit._replace(reason=f"Every task has landed, but the whole is not judged. {limit.reason}")
    remedy = "To have that fixed, send it a message or add a task, and resume it."
    return Ending("partial", f"Every task has landed. {trouble} {remedy}")


def why_parked(tasks: Sequence[PlannedTask]) -> str:
    """Say why the tasks are parked.

    Tasks that never began are only counted, since their reasons would only name the other tasks.
    """
    causes = [task for task in tasks if task.run] or tasks
    reasons = listing(
        [f"“{task.name}” ({(task.reason or 'It needs another task').rstrip('.')})" for task in causes]
    )
    held_up = len(tasks) - len(causes)
    return f"Parked: {reasons}." + (f" {count(held_up, 'more task')} could not begin." if held_up else "")


def _is_proven_but_for_old_failures(state: RunState) -> bool:
    """Tell whether the tasks' own checks prove the plan, although its check has old failures.

    The experiments have then left those failures out.
    """
    latest = state.stage.current
    is_doubted = latest.conflicts or "weakened" in state.flags.active or state.flags.unreverted
    is_vouched_for = latest.check_fails and any(p.vouches and p.kind == "task-checks" for p in latest.proofs)
    return is_vouched_for and not (is_doubted or decide.reservation(state, latest))

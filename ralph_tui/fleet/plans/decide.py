"""What a plan does next. Pure functions of its state, its brief and its task list."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import order
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display.health import AT_A_LIMIT
from ralph_tui.display.phrases import check_sentence
from ralph_tui.display.plans import changed_nothing
from ralph_tui.engine.ending import Ending
from ralph_tui.journal.parts.plan import Plan
from ralph_tui.journal.parts.questions import closing_question
from ralph_tui.journal.records import COMPLETE, PlannedTask
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import decide
from ralph_tui.system.text import count, listing, one_line

_COLLISIONS_TOLERATED = 2
BROKEN_RUNS_TOLERATED = 2
"""If more runs in a row cannot work, the cause is not in the tasks, and the plan fails."""


def is_in_turn(plan: Plan) -> bool:
    """Tell whether the tasks must run one at a time, because they clash, or their merges keep colliding."""
    return keeps_colliding(plan) or any(clash.whole_tasks for clash in plan.clashes)


def keeps_colliding(plan: Plan) -> bool:
    return sum(plan.collisions) > _COLLISIONS_TOLERATED


def is_last(plan: Plan, task: PlannedTask) -> bool:
    return all(other.state == "landed" or other.name == task.name for other in plan.tasks.values())


def is_time_to_check_all(plan: Plan, task: PlannedTask) -> bool:
    """Tell whether this landing doubles the number of landed tasks, or mends a check, which is risky."""
    return (len(plan.having("landed")) + 1).bit_count() == 1 or bool(task.broke)


def running(plan: Plan, listed: Sequence[Task], task: PlannedTask, run_id: str) -> PlannedTask:
    """Return the task as it begins to run."""
    above = (plan.tasks.get(each.name) for each in takewhile(lambda each: each.name != task.name, listed))
    beside = (each for each in above if each and each.run and each.state in ("running", "merging", "waiting"))
    names = () if task.has_had_second_try or not task.is_listed else tuple(each.name for each in beside)
    return replace(task, state="running", run=run_id, reason=None, result=None, began_beside=names)


def second_tries(plan: Plan) -> list[PlannedTask]:
    """Return, as waiting, the parked tasks that may have lacked the work of a task which has landed since."""
    found = []
    for task in (task for task in plan.having("parked") if task.began_beside):
        others = [plan.tasks[name] for name in task.began_beside if name in plan.tasks]
        landed = [f"“{other.name}”" for other in others if other.state == "landed"]
        if landed and all(other.state in ("landed", "parked") for other in others):
            reason = f"It gets one more try, with the work of {listing(landed)}."
            found.append(
                replace(task, state="waiting", reason=reason, began_beside=(), has_had_second_try=True)
            )
    return found


def to_start(plan: Plan, listed: Sequence[Task], parallel: int) -> list[PlannedTask]:
    """Return the tasks to start now, those that have a run already first.

    While the merges are clean, a task in the queue leaves its place to the next. Once one has collided, the
    next waits for the landing, so as to begin with that work. With `parallel: 1` it always does.
    """
    busy = {task.name for task in plan.having("running", "merging")}
    parked = {task.name for task in plan.having("parked")}
    places = 1 if is_in_turn(plan) else parallel
    room = places - len(busy)
    if places > 1 and not any(plan.collisions):
        room += min(len(plan.having("merging")), places)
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
    # Another task's work may be what a blocked task lacks, but it answers no question and settles no dispute.
    is_for_the_user = run.needs_answer and (run.planned_by or closing_question(run.question or ""))
    if is_for_the_user or run.outcome not in ("gave-up", "partial"):
        task = replace(task, began_beside=())
    if run.outcome in COMPLETE:
        return replace(task, state="merging", reason=None)
    if plan_is_ending and run.outcome in ("stopped", "interrupted", *AT_A_LIMIT):
        return replace(task, state="waiting", reason=None)
    if run.outcome in ("interrupted", *AT_A_LIMIT):
        return set_back(task, brief, run.reason or "")
    return parked(task, next(iter(run.parked.values()), run.reason))


def has_used_its_retries(task: PlannedTask, brief: Brief) -> bool:
    return brief.retry is not None and task.setbacks >= brief.retry


def set_back(task: PlannedTask, brief: Brief, reason: str) -> PlannedTask:
    """Return the task as waiting to run again, or as parked after more than `retry` setbacks."""
    moved = replace(task, state="waiting", reason=reason, setbacks=task.setbacks + 1)
    return parked(moved, reason) if has_used_its_retries(task, brief) else moved


def parked(task: PlannedTask, reason: str | None) -> PlannedTask:
    return replace(task, state="parked", reason=one_line(reason or "", 400))


def could_not_work(run: Summary) -> bool:
    return run.outcome == "failed" or bool(run.outcome == "gave-up" and run.current and run.current.error)


def verdict(state: RunState, brief: Brief, limit: Ending | None) -> Ending:
    """Return how the plan ends when no task runs and none can begin, with what else the user should know."""
    ending, plan = _verdict(state, brief, limit), state.plan
    idle = [f"“{task.name}”" for task in plan.having("landed") if changed_nothing(task)]
    remarks = [f"{listing(idle)} changed no file."] if idle else []
    return ending._replace(
        reason=" ".join([ending.reason, *remarks, *(each.reason for each in plan.clashes)])
    )


def _verdict(state: RunState, brief: Brief, limit: Ending | None) -> Ending:
    """Return the outcome and its cause. A limit may have left no room to judge the whole."""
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

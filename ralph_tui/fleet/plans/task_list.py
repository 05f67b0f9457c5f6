"""Reading a plan's task list, and what a change of it means for the plan. Pure functions."""

import sys
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.brief.tasks import order, tracking
from ralph_tui.brief.tasks.task import ASIDE, Task
from ralph_tui.journal import events as ev
from ralph_tui.journal.parts.plan import Plan
from ralph_tui.journal.records import PlannedTask, Tasks


class Reading(NamedTuple):
    tasks: Tasks
    """The tasks as a point records them. If the list cannot be read, this says why."""
    listed: list[Task]


def read(data: bytes | None, before: Tasks, unmarked: Collection[str]) -> Reading:
    """Read a plan's task list.

    Only the user edits this list, so a task that is removed or set aside there is no longer owed. `unmarked`
    are the tasks that are done although the list, which cannot be written, has them open.
    """
    tasks = tracking.with_unmarked(data, replace(before, completed=()), tuple(unmarked))
    if not tasks.readable:
        return Reading(tasks, [])
    # Each point holds all the names. Interned, they are in memory once and not once for each landing.
    listed = [task._replace(name=sys.intern(task.name)) for task in tracking.records(data, tasks)]
    still_open = [*order.in_order(listed), *(task for task in listed if task.state == "open")]
    tasks = replace(
        tasks,
        open=tuple(dict.fromkeys(task.name for task in still_open)),
        closed=tuple(task.name for task in listed if task.state == "done"),
        aside=tuple(task.name for task in listed if task.state in ASIDE),
        vanished=(),
        unmarked=(),
    )
    return Reading(tasks, listed)


def changes_to(plan: Plan, listed: Sequence[Task]) -> ev.TasksListed | None:
    """Return the event that brings the plan in line with its list, or None if they agree.

    A task stays in the plan while it runs, whatever the list says. A landed task that is open again starts
    anew.
    """
    still_open = {task.name: task for task in listed if task.state == "open"}
    changed = []
    for task in still_open.values():
        old = plan.tasks.get(task.name)
        kept = old if old and old.state != "landed" else PlannedTask(name=task.name, id="")
        new = replace(kept, id=task.id or task.name, needs=task.needs, batch=task.batch)
        if (new := replace(new, is_listed=True, is_parent=task.is_parent)) != old:
            changed.append(new)
    idle = plan.having("waiting", "parked")
    removed = tuple(task.name for task in idle if task.is_listed and task.name not in still_open)
    return ev.TasksListed(tuple(changed), removed) if changed or removed else None

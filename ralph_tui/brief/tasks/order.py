"""Which tasks can be taken, and in which order. Tasks are given by name."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby, takewhile

from ralph_tui.brief.tasks.task import ASIDE, Task


def in_order(tasks: Sequence[Task], parked: Collection[str] = ()) -> list[Task]:
    """Return the open tasks as a loop would take them: each after its needs, then by section and priority."""
    unmet, dependents = _unmet(tasks), defaultdict(list)
    ranks = {
        task.name: (task.section, task.priority, number)
        for number, task in enumerate(tasks)
        if task.state == "open" and task.name not in parked
    }
    for name in ranks:
        for need in unmet[name]:
            dependents[need].append(name)
    waits = {name: len(unmet[name]) for name in ranks}
    free, ordered = sorted(rank for name, rank in ranks.items() if not waits[name]), []
    while free:
        ordered.append(task := tasks[heapq.heappop(free)[-1]])
        for name in dependents[task.name]:
            waits[name] -= 1
            if not waits[name]:
                heapq.heappush(free, ranks[name])
    return ordered


def ready(tasks: Sequence[Task], running: Collection[str] = (), parked: Collection[str] = ()) -> list[Task]:
    """Return the tasks that may start now, beside those that are running and beside each other.

    A batch waits for the whole one before it, so a parked task holds up the later sections.
    """
    ordered, unmet = in_order(tasks), _unmet(tasks)
    if not ordered or any(task.name in running and task.batch != ordered[0].batch for task in tasks):
        return []
    batch = takewhile(lambda task: task.batch == ordered[0].batch, ordered)
    return [task for task in batch if not (unmet[task.name] or task.name in running or task.name in parked)]


def waves(tasks: Sequence[Task]) -> list[list[Task]]:
    """Return the open tasks in groups. Those of a group may run together, and each group follows the last."""
    found: list[list[Task]] = []
    for _, batch in groupby(in_order(tasks), key=lambda task: task.batch):
        first, places = len(found), dict[str, int]()
        for task in batch:
            place = places[task.name] = max((places[n] + 1 for n in task.needs if n in places), default=first)
            if place == len(found):
                found.append([])
            found[place].append(task)
    return found


def stranded(tasks: Sequence[Task], parked: Collection[str] = ()) -> dict[str, str]:
    """Return the open tasks that can never be taken because of what they need, each with the reason."""
    reachable, unmet = {task.name for task in in_order(tasks, parked)}, _unmet(tasks)
    states = {task.name: "parked" if task.name in parked else task.state for task in tasks}
    reasons = {}
    for name in (name for name, state in states.items() if state == "open" and name not in reachable):
        need = next(need for need in unmet[name] if need not in reachable)
        why = "cannot be taken" if states[need] == "open" else f"is {states[need]}"
        reasons[name] = f"It needs “{need}”, which {why}."
    return reasons


def _unmet(tasks: Sequence[Task]) -> dict[str, list[str]]:
    unfinished = {task.name for task in tasks if task.state == "open" or task.state in ASIDE}
    return {task.name: [need for need in task.needs if need in unfinished] for task in tasks}

"""The JSON that `status` prints. Scripts depend on it: add fields, and never change one."""

from typing import Any

import msgspec

from ralph_tui.display import command_lines, proofs
from ralph_tui.display.remedies import spelled
from ralph_tui.fleet.views.queries import RunRecord
from ralph_tui.journal.records import Flag, PlannedTask, Point, Size, TaskResult
from ralph_tui.journal.summary import Summary


def of_summary(run: Summary) -> dict[str, Any]:
    return {
        "id": run.id.rpartition(":")[2],
        **_fields(run, "name host unreachable"),
        "watched": run.watched
        and {
            "plugin": run.watched.plugin,
            "pid": run.watched.process and run.watched.process[0],
            "session": run.watched.session and run.watched.session.id,
        },
        "taken_over_by": run.taken_over_by,
        **_fields(run, "state outcome reason review iteration agent model"),
        "phase": {"number": run.phase + 1, "of": run.limits.phases} if run.limits.phases else None,
        **_fields(run, "repo workdir branch runner_pid"),
        "tmux": msgspec.to_builtins(run.pane),
        "limits": _fields(run.limits, "retry max_iterations duration_s budget_usd"),
        "waiting_until": run.waiting_until,
        "worked_s": round(run.working_time(), 1),
        "cost_usd": run.cost_usd,
        **_fields(run, "cost_is_estimate tokens sandbox"),
        "tasks": _tasks(run.current),
        "task": run.task,
        "parked": [{"task": task, "reason": reason} for task, reason in run.parked.items()],
        "parent": run.parent,
        "children": list(map(_child, run.children)),
        **_fields(run, "after forked_from planned_by metric"),
        "question": run.question,
        "left_out": [{"path": path, "reason": reason} for path, reason in run.left_out.items()],
        "pull_request": run.pull_request,
        "proof": [_fields(proof, "kind passed detail vouches") for proof in proofs.of(run)],
        "look_at": [_fields(pointer, "path why") for pointer in proofs.to_look_at(run)],
        "flags": list(map(_flag, run.flags)),
    }


def of_record(record: RunRecord) -> dict[str, Any]:
    checkpoints = [_fields(saved, "id iteration kind changed summary") for saved in record.checkpoints]
    points = list(map(_point, record.points))
    return of_summary(record.run) | {"plan": record.plan, "points": points, "checkpoints": checkpoints}


def for_comparison(run: Summary) -> dict[str, Any]:
    size = msgspec.structs.asdict(run.size) if run.size else dict.fromkeys(Size.__struct_fields__)
    return of_summary(run) | size | {"errors": run.current.errors if run.current else None}


def _fields(record: object, names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names.split()}


def _child(task: PlannedTask) -> dict[str, Any]:
    result = task.result or TaskResult()
    return {
        "task": task.id,
        **_fields(task, "name run state reason"),
        "summary": result.answer or None,
        "commit": task.commit if task.state == "landed" else None,
        **_fields(result, "question cost_usd dependencies"),
    }


def _flag(flag: Flag) -> dict[str, Any]:
    fields = _fields(flag, "kind severity iteration evidence remedy active")
    return fields | {"remedy": spelled(command_lines.steps_of(flag))}


def _tasks(point: Point | None) -> dict[str, int] | None:
    tasks = point and point.tasks
    return {"done": tasks.done, "total": tasks.total} if tasks and tasks.total else None


def _point(point: Point) -> dict[str, Any]:
    return {
        **_fields(point, "iteration checkpoint agent model metric kept"),
        **msgspec.structs.asdict(point.size),
        "errors": point.errors,
        "partial": bool(point.check and point.check.partial),
        "passed": point.check.passed if point.check else None,
        "judged_by": point.check.by if point.check else None,
        "failing": point.failing,
        "tests": point.tests,
        "skipped": point.check.skipped if point.check else None,
        "tasks": _tasks(point),
        "progress": point.progress,
    }

"""The JSON that `status` prints. Scripts depend on it: add fields, and never change one."""

from typing import Any

import msgspec

from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import Flag, Point
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.system.files import read_if_present


def of_summary(run: Summary) -> dict[str, Any]:
    return {
        "id": run.id.rpartition(":")[2],
        "name": run.name,
        "host": run.host,
        "unreachable": run.unreachable,
        "watched": run.watched
        and {"plugin": run.watched.plugin, "pid": run.watched.process and run.watched.process[0]},
        "state": run.state,
        "outcome": run.outcome,
        "reason": run.reason,
        "review": run.review,
        "iteration": run.iteration,
        "phase": {"number": run.phase + 1, "of": run.limits.phases} if run.limits.phases else None,
        "repo": run.repo,
        "workdir": run.workdir,
        "branch": run.branch,
        "runner_pid": run.runner_pid,
        "tmux": msgspec.to_builtins(run.pane),
        "limits": {
            key: getattr(run.limits, key) for key in ("retry", "max_iterations", "duration_s", "budget_usd")
        },
        "waiting_until": run.waiting_until,
        "worked_s": round(run.working_time(), 1),
        "cost_usd": run.cost_usd,
        "tokens": run.tokens,
        "tasks": _tasks(run.standing),
        "task": run.task,
        "parked": [{"task": task, "reason": reason} for task, reason in run.parked.items()],
        "question": run.question,
        "flags": [_flag(flag) for flag in run.flags],
    }


def of_state(state: RunState) -> dict[str, Any]:
    checkpoints = [
        {
            "id": saved.id,
            "iteration": saved.iteration,
            "kind": saved.kind,
            "changed": saved.changed,
            "summary": saved.summary,
        }
        for saved in state.checkpoints
    ]
    plan = read_if_present(run_folder(state.origin.id).plan)
    return of_summary(summarize(state)) | {
        "plan": plan and plan.decode(),
        "points": [_point(p) for p in state.points],
        "checkpoints": checkpoints,
    }


def _tasks(point: Point | None) -> dict[str, int] | None:
    tasks = point and point.tasks
    return {"done": tasks.done, "total": tasks.total} if tasks and tasks.total else None


def _flag(flag: Flag) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(flag).items() if name != "steps"}


def _point(point: Point) -> dict[str, Any]:
    return {
        "iteration": point.iteration,
        "checkpoint": point.checkpoint,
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

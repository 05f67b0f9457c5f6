"""What the run of a task has done, in the few facts that the user reads in the morning."""

from ralph_tui.display import proofs
from ralph_tui.evidence import subjects
from ralph_tui.journal.records import PlannedTask, TaskResult
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import summarize
from ralph_tui.system.text import clip

_LONGEST_ANSWER = 2000


def of(task: PlannedTask, own: RunState, dependencies: tuple[str, ...] = ()) -> TaskResult:
    """Return the result of a task. What an earlier run of the task has landed counts too."""
    run, answer = summarize(own), own.messages.last_answer.strip()
    earlier = task.landed_before or TaskResult()
    # After a conflict, the last answer tells only how that was resolved.
    points = own.progress.points if own.checkpoints.conflicted else []
    finished = (point for point in points[:-1] if point.completed_task and point.rung == points[-1].rung)
    first = next((own.checkpoints.by_id[point.checkpoint].summary for point in finished), None)
    return TaskResult(
        answer=clip(answer, _LONGEST_ANSWER),
        headline=earlier.headline or subjects.of_answer(first or answer),
        question=run.question,
        verified_by=proofs.verified_by(run),
        look_at=(*earlier.look_at, *(pointer.path for pointer in proofs.to_look_at(run))),
        flags=tuple(
            dict.fromkeys([*earlier.flags, *(f.kind for f in own.flags.raised if f.severity != "note")])
        ),
        files=earlier.files + (run.size.files if run.size else 0),
        dependencies=(*earlier.dependencies, *dependencies),
        cost_usd=None if run.cost_usd is None else run.cost_usd + (earlier.cost_usd or 0),
        is_estimate=run.cost_is_estimate,
        worked=round(earlier.worked + run.worked),
    )

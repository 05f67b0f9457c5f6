"""What cannot be done to a run, and why. The commands and the cockpit give the same reasons."""

from typing import Literal

from ralph_tui.display.remedies import remedy
from ralph_tui.journal.kinds import KindName
from ralph_tui.journal.records import Remedy, Step
from ralph_tui.journal.summary import Summary

Operation = Literal[
    "change",
    "pause",
    "freeze",
    "kill",
    "restore",
    "message",
    "retry",
    "unwatch",
    "escalate",
    "fork",
    "rerun",
    "takeover",
    "land",
]
_NO_PID = "Watch it with --pid, the id of its process."
_SHARED = "its process is the daemon that all of Codex's sessions share."
_NO_WORK_TO_FORK: dict[Operation, str] = {"fork": "only reports, so it has no work to fork. Rerun it."}
_NOT_FOR_ITS_KIND: dict[KindName, dict[Operation, str]] = {
    "watched": dict.fromkeys(
        ("escalate", "fork", "rerun"),
        "is only watched, so its agent is not ours to start. Take it over first.",
    ),
    "planner": {"land": "only plans. Its tests land with their tasks, once you start those {go}."},
    "plan": {
        "escalate": "is a plan. Choose one of its tasks.",
        "fork": "is a plan, which cannot be forked. Restore it, or rerun it.",
    },
    "task": dict.fromkeys(("fork", "rerun"), "is a task of a plan. Restore it, or escalate it."),
    "report": _NO_WORK_TO_FORK,
    "report-in-place": _NO_WORK_TO_FORK,
}


def obstacle(run: Summary, operation: Operation) -> Remedy:
    """Return why `operation` cannot be done to the run. The result is empty if nothing stands in the way."""
    if run.unreachable:
        return (Step(run.unreachable),)
    if run.kind_name == "replay":
        return (Step(f"{run.name} is a replay of a git history. It can only be looked at."),)
    if run.session:
        return remedy("This session is not watched. Watch it first {open}.")
    if run.taken_over_by:
        return (Step(f"{run.name} goes on as {run.taken_over_by}. Act on that run instead."),)
    if run.joined_plan:
        return (Step(f"{run.name} has landed in the plan {run.parent}. Act on the plan instead."),)
    if words := _NOT_FOR_ITS_KIND.get(run.kind_name, {}).get(operation):
        return remedy(f"{{name}} {words}", name=run.name)
    if run.watched is None:
        return (Step(f"{run.name} is not a watched loop."),) if operation in ("unwatch", "takeover") else ()
    has_process, is_plugin = run.watched.process is not None, run.watched.plugin
    is_idle = run.state in ("ended", "waiting")
    can_freeze = " `pause --now` freezes it {freeze}." if has_process else ""
    steering = (
        "Take it over {takeover}, or use its own terminal."
        if run.watched.session
        else "Edit its own prompt file."
    )
    steering = "`edit` changes its prompt {edit}." if is_plugin else steering
    reasons: dict[Operation, str | bool] = {
        "pause": f"nothing can hold it between iterations.{can_freeze}",
        "freeze": not has_process
        and (_SHARED if run.watched.session else f"its process is not known. {_NO_PID}"),
        "kill": not (run.watched.can_be_ended or is_plugin) and f"its process is not known. {_NO_PID}",
        "takeover": not (run.watched.can_be_ended or is_plugin) and f"it could not be ended. {_NO_PID}",
        "restore": not (run.watched.can_be_ended or is_idle)
        and f"it would go on writing. End it first. {_NO_PID}",
        "message": f"it takes no messages. {steering}",
        "retry": "it has no retry limit.",
    }
    reason = reasons.get(operation)
    return remedy(f"{{name}} is only watched, and {reason}", name=run.name) if reason else ()

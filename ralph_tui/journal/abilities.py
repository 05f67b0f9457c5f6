"""What cannot be done to a run, and why. The commands and the cockpit give the same reasons."""

from typing import Literal

from ralph_tui.journal.summary import Summary

Deed = Literal["change", "pause", "freeze", "stop", "kill", "restore", "message", "retry", "unwatch"]
_NO_PID = "Watch it with --pid, the id of its process."


def obstacle(run: Summary, deed: Deed) -> str | None:
    if run.unreachable:
        return run.unreachable
    if run.replay:
        return f"{run.name} is a replay of a git history. It can only be looked at."
    if run.watched is None:
        return f"{run.name} is not a watched loop." if deed == "unwatch" else None
    has_process, is_plugin = run.watched.process is not None, run.watched.plugin
    is_still = run.state in ("ended", "waiting")
    reasons: dict[Deed, str | bool] = {
        "pause": "nothing can hold it between iterations. "
        + ("`pause --now` freezes it (P)." if has_process else ""),
        "freeze": not has_process and f"its process is not known. {_NO_PID}",
        "kill": not (has_process or is_plugin) and f"its process is not known. {_NO_PID}",
        "restore": not (has_process or is_still) and f"it would go on writing. End it first. {_NO_PID}",
        "message": "it takes no messages. "
        + ("`edit` changes its prompt (e)." if is_plugin else "Edit its own prompt file."),
        "retry": "it has no retry limit.",
    }
    return f"{run.name} is only watched, and {reason}".strip() if (reason := reasons.get(deed)) else None

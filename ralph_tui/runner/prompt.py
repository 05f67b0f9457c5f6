"""The prompt of an iteration."""

from ralph_tui.brief.model import Brief
from ralph_tui.journal.state import RunState
from ralph_tui.journal.story import CUTS, check_words
from ralph_tui.system.text import count

HAND_OVER_AT = 0.9

_NUDGES = {
    "stuck": "Pick the smallest step that changes a real file, and make it now.",
    "oscillating": "These fixes undo each other. Find one that satisfies both, and run the whole check.",
    "false-claim": "Claim completion only after you have seen the whole check pass.",
}


def build(brief: Brief, state: RunState, last_check: str, worked: float) -> str:
    short_of_time = brief.duration is not None and worked >= brief.duration * HAND_OVER_AT
    sections = [
        brief.task,
        _about_the_loop(brief, state),
        _about_the_check(state, last_check),
        _section("What went wrong", _troubles(state)),
        _section("Messages from the operator", list(state.messages.values())),
        _section("Time", [hand_over(brief)] if short_of_time else []),
        _before_you_finish(brief),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def hand_over(brief: Brief) -> str:
    return (
        "The time is nearly up. Start nothing new: leave the files in working order, "
        f"and write in {brief.work_log} what is done and what remains."
    )


def interjection(text: str) -> str:
    return f"Message from the operator: {text}"


def _about_the_loop(brief: Brief, state: RunState) -> str:
    of_limit = f" of at most {brief.max_iterations}" if brief.max_iterations else ""
    start = state.points[0].checkpoint
    lines = [
        f"This is iteration {state.iteration}{of_limit} of an unattended loop. Nobody answers questions.",
        f"Earlier iterations left their notes in {brief.work_log}; read it first, if it exists.",
        f"The run started from commit {start}; `git diff {start[:12]}` shows what has changed since.",
    ]
    if brief.commits:
        lines.append("What you leave uncommitted is committed for you.")
    restore = state.last_restore
    if restore and len(state.history) == 1:
        lines.append(f"The operator has put files back to {restore.label}. Later work was discarded.")
    return _section("About this loop", lines)


def _about_the_check(state: RunState, last_check: str) -> str:
    check = state.standing and state.standing.check
    if not check:
        return ""
    # Indented, so that nothing in it can pass for a part of this prompt or, echoed, for a claim.
    quoted = "\n".join(f"    | {line}" for line in last_check.splitlines())
    return (
        f"## What the check last said\n\nIt runs after each iteration. It {check_words(check)}.\n\n{quoted}"
    )


def _troubles(state: RunState) -> list[str]:
    latest = state.history[-1]
    troubles = []
    if latest.error:
        troubles.append(f"The last iteration ended with an error: {latest.error}")
    if latest.cut:
        troubles.append(f"The last iteration was cut off: {CUTS[latest.cut]}.")
    if state.failures:
        why = "Their changes led nowhere new" if latest.changed else "No file changed, notes aside"
        failed = "iteration" if state.failures == 1 else count(state.failures, "iteration")
        troubles.append(f"The last {failed} made no progress. {why}. Try a different approach.")
    for flag in state.active_flags:
        if flag.kind in _NUDGES:
            troubles.append(f"The loop is flagged {flag.kind}. {flag.evidence} {_NUDGES[flag.kind]}")
    return troubles


def _before_you_finish(brief: Brief) -> str:
    return _section(
        "Before you finish",
        [
            f"Append an entry to {brief.work_log}, headed with the iteration's number: what you did, "
            "what you learned, what comes next, and any guidance from the operator that still holds.",
            "If the whole task is complete, end your answer with "
            f"<promise>{brief.completion_promise}</promise> on a line of its own. Otherwise do not write it.",
        ],
    )


def _section(title: str, items: list[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {item}" for item in items) if items else ""

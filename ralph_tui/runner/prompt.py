"""The prompt of an iteration."""

from ralph_tui.brief.model import Brief
from ralph_tui.display.narration import CUTS, check_words
from ralph_tui.journal.state import RunState
from ralph_tui.signals.kinds import nudge
from ralph_tui.system.text import clip, count, listing
from ralph_tui.tasks.task import Task

HAND_OVER_AT = 0.9

_LONGEST_TASK = 4000
_DRY_RUN = """\
## This is a dry run

Change nothing: read what you need, and give your plan for the whole task as your final answer. Name the files
that you would change, the commands that you would run, and the risks. A real run will follow that plan."""
_REVIEW = """\
You are the verifier of another agent's work. Judge it yourself, from the files: trust neither its work log
nor its commit messages. Change nothing."""
_VERDICT = """\
## Your answer
If the work meets the task, end your answer with the word PASS on a line of its own. Otherwise end it with
one line for each finding: the word FAIL, a colon, and what is wrong and where."""


def build(brief: Brief, state: RunState, task: Task | None, last_check: str, worked: float) -> str:
    short_of_time = brief.duration is not None and worked >= brief.duration * HAND_OVER_AT
    sections = [
        brief.task,
        f"## The plan from a dry run\n\n{_quoted(brief.plan)}" if brief.plan else "",
        _about_the_loop(brief, state),
        _section("Boundaries, which are enforced", _boundaries(brief)),
        _about_the_tasks(state, task if brief.mode == "real" else None),
        _about_the_check(state, last_check) if brief.mode != "report" else _observations(last_check),
        _section("What went wrong", _troubles(brief, state)),
        _section("Messages from the operator", list(state.messages.values())),
        _section("Time", [hand_over(brief)] if short_of_time else []),
        _DRY_RUN if brief.mode == "dry-run" else _before_you_finish(brief),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def for_verifier(brief: Brief, state: RunState) -> str:
    start = state.phase_start
    sections = [
        _REVIEW,
        brief.verifier.prompt if brief.verifier else "",
        f"## The task that it was given\n\n{_quoted(brief.task)}",
        f"## Its work\n\nIt started from commit {start}; `git diff {start[:12]}` shows its changes.",
        _VERDICT,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def hand_over(brief: Brief) -> str:
    return (
        "The time is nearly up. Start nothing new: leave the files in working order, "
        f"and write in {brief.work_log} what is done and what remains."
    )


def tells_of(brief: Brief, kind: str) -> bool:
    return not {"nudge", "revert"}.isdisjoint(brief.responses(kind))


def interjection(text: str) -> str:
    return f"Message from the operator: {text}"


def _about_the_loop(brief: Brief, state: RunState) -> str:
    of_limit = f" of at most {brief.max_iterations}" if brief.max_iterations else ""
    start = state.phase_start
    lines = [
        f"This is iteration {state.iteration}{of_limit} of an unattended loop. Nobody answers questions.",
        f"Earlier iterations left their notes in {brief.work_log}; read it first, if it exists.",
        f"The work started from commit {start}; `git diff {start[:12]}` shows what has changed since.",
    ]
    if brief.phases and brief.mode == "real":
        lines.append(
            f"This is phase {state.phase_number + 1} of {len(brief.phases)}; “the task” is this phase's."
        )
    if not state.origin.in_place:
        lines.append(f"Stay on the branch {state.origin.branch}.")
    if brief.commits:
        lines.append("What you leave uncommitted is committed for you.")
    if brief.push:
        lines.append(f"The loop pushes your commits to {brief.branch} before the check. Do not push.")
    if brief.upstream and brief.mode == "real":
        lines.append(f"{brief.upstream} has just been fetched. You may run `git rebase {brief.upstream}`.")
    restore = state.last_restore
    if restore and restore.point.iteration + 1 == state.iteration:
        who = f"{restore.because} So the loop" if restore.because else "The operator"
        lines.append(f"{who} has put {listing(restore.paths) or 'files'} back to {restore.label}.")
    return _section("About this loop", lines)


def _boundaries(brief: Brief) -> list[str]:
    commands, whole = brief.allowed_commands or (), "one iteration" if brief.every else "the whole run"
    given = {
        "Change only": ", ".join(brief.allowed_paths) and ", ".join([*brief.allowed_paths, *brief.own_files]),
        "Never change": ", ".join(brief.forbidden_paths),
        "Besides the check and commands that only read, run only": ""
        if "*" in commands
        else ", ".join(commands),
        f"The most files that {whole} may change": brief.max_files,
        "The most lines that it may change": brief.max_lines,
    }
    return [f"{rule}: {value}" for rule, value in given.items() if value]


def _about_the_tasks(state: RunState, task: Task | None) -> str:
    tasks = state.history[-1].tasks
    if tasks is None:
        return ""
    parts = ["## Your task", f"{tasks.file} lists the tasks; {tasks.done} of {tasks.total} are done."]
    if tasks.problem:
        parts.append(f"First put this right: {tasks.problem}")
    if task:
        parts += [
            "Work on this one only. Once it is verified, mark it done there. Never remove an open task.",
            _quoted(clip(task.detail, _LONGEST_TASK)),
        ]
    if state.parked:
        parts.append(
            f"The loop has parked {count(len(state.parked), 'other task')}; do not return to parked work."
        )
    return "\n\n".join(parts)


def _about_the_check(state: RunState, last_check: str) -> str:
    check = state.standing and state.standing.check
    if not check:
        return ""
    if check.by == "verifier":
        findings = _section("What the verifier found", list(check.failing))
        return f"{findings}\n\nFix each. Its whole answer:\n\n{_quoted(last_check)}" if findings else ""
    verdict = f"It runs after each iteration. It {check_words(check)}."
    if check.excused:
        verdict += f" Only new failures count{': ' + listing(check.failing, 20) if check.failing else ''}."
    return f"## What the check last said\n\n{verdict}\n\n{_quoted(last_check)}"


def _observations(last_check: str) -> str:
    return f"## What the check has just said\n\n{_quoted(last_check)}" if last_check else ""


def _quoted(text: str) -> str:
    """So that nothing in it can pass for a part of this prompt or, echoed, for a claim."""
    return "\n".join(f"    | {line}" for line in text.splitlines())


def _troubles(brief: Brief, state: RunState) -> list[str]:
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
        if tells_of(brief, flag.kind):
            troubles.append(nudge(flag.kind, flag.evidence))
    return troubles


def _before_you_finish(brief: Brief) -> str:
    if brief.mode == "report":
        last = (
            f"You only observe. Write your report under {', '.join(brief.allowed_paths)}, with a line "
            "that begins with FAIL: for each thing that is wrong. Fix nothing."
        )
    elif brief.every:
        last = "If there is nothing to do, change nothing, and say so."
    else:
        last = (
            "If the whole task is complete, end your answer with "
            f"<promise>{brief.completion_promise}</promise> on a line of its own. Otherwise do not write it."
        )
    return _section(
        "Before you finish",
        [
            f"Append an entry to {brief.work_log}, headed with the iteration's number: what you did, "
            "what you learned, what comes next, and any guidance from the operator that still holds.",
            "If you cannot go on without a person, end your answer with <blocked>the reason</blocked> "
            "instead of guessing.",
            last,
        ],
    )


def _section(title: str, items: list[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {item}" for item in items) if items else ""

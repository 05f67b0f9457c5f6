"""The prompt of an iteration."""

from pathlib import Path
from typing import NamedTuple

from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.flags import nudge
from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.brief.tasks import marking
from ralph_tui.brief.tasks.task import Task
from ralph_tui.display.phrases import CUTS, check_words
from ralph_tui.journal.records import Point
from ralph_tui.journal.state import RunState
from ralph_tui.runner import decide
from ralph_tui.system import folders
from ralph_tui.system.text import clip, count, listing, one_line, rounded

_ATTEMPTS_TOLD = 20

_LONGEST_TASK = 20_000
_CONFIRM = (
    "\n\nThe check passes now, but that may not be the whole task. Finish what is left of it. If nothing is, "
    "change nothing and claim completion."
)
_PROVE_IT = (
    "\n\nIt passed before your work too, so it cannot show what you have done. To prove a fix or a "
    "feature, add a test that the check runs, and that fails on the starting code and passes on yours."
)
_APPROVED_TESTS = (
    "Its tests are written already, and the user has approved them: {tests}. Do not change them, unless the "
    "operator allows it. If one is wrong, do not bend the code to it. Do the rest of the task, and then end "
    "your answer with <blocked>the test, why it is wrong, and what it should say</blocked>."
)
_DRY_RUN = """\
## This is a dry run

Change nothing: read what you need, and give your plan for the whole task as your final answer. Name the files
that you would change, the commands that you would run, and the risks. A real run will follow that plan."""
_SANDBOX = (
    "A sandbox refuses writes outside this folder and the usual caches, so `sudo`, `git stash` and new "
    "branches fail. If git cannot create packed-refs.lock, that is harmless."
)
_SERVERS = (
    "Do not ask a tool to run a command in the background. To start a server, write "
    "`COMMAND > $TMPDIR/server.log 2>&1 &` in the shell. It is ended with this iteration."
)


class Instructions(NamedTuple):
    """The parts of a prompt that the mode decides."""

    evidence: str
    closing: str
    permission: str = ""


def build(brief: Brief, state: RunState, task: Task | None, instructions: Instructions, worked: float) -> str:
    short_of_time = brief.duration is not None and worked >= brief.duration * decide.WRAP_UP_AT
    sections = [
        brief.task,
        f"## The plan from a dry run\n\n{quoted(brief.plan)}" if brief.plan else "",
        _about_the_loop(brief, state, instructions.permission),
        section("Boundaries, which are enforced", _boundaries(brief)),
        _about_the_assignment(brief.assignment) if brief.assignment else _about_the_tasks(state, task),
        instructions.evidence,
        _about_earlier_agents(brief, state),
        section("What went wrong", _troubles(brief, state)),
        section("Messages from the operator", list(state.messages.unheard.values())),
        section("Time", [wrap_up(brief)] if short_of_time else []),
        instructions.closing,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def for_work(
    brief: Brief, state: RunState, last_check: str, last_task_check: str, last_clean_check: str
) -> Instructions:
    claim = (
        f"If the whole task is complete, end your answer with <promise>{brief.completion_promise}"
        "</promise> on a line of its own. Otherwise do not write it."
    )
    if (listed := state.stage.current.tasks) and not (brief.assignment or marking.is_writable(listed.file)):
        claim = claim.replace("the whole task", "your one task")
    last = "If there is nothing to do, change nothing, and say so." if brief.every else claim
    rebase = f"{brief.upstream} has just been fetched. You may run `git rebase {brief.upstream}`."
    evidence = _about_the_check(state, last_check)
    if (tasks := state.stage.current.tasks) and tasks.unproven:
        evidence = f"{_about_task_checks(tasks.unproven, last_task_check)}\n\n{evidence}".strip()
    if not brief.every and decide.awaits_confirmation(state, brief):
        evidence += _CONFIRM
    elif not brief.every and (first := state.stage.baseline) and first.passed and evidence:
        evidence += _PROVE_IT
    evidence = f"{evidence}\n\n{_about_the_clean_checkout(brief, state, last_clean_check)}".strip()
    return Instructions(evidence, _before_you_finish(brief, last), rebase if brief.upstream else "")


def for_metric(
    brief: Brief, state: RunState, metric: Metric, last_check: str, last_clean_check: str
) -> Instructions:
    target = "" if metric.target is None else f" The target is {rounded(metric.target)}."
    now = state.stage.current
    best = f"The best so far, which your files have, is {rounded(now.metric or 0)}."
    parts = [
        "## The number",
        f"Make this number as {'high' if metric.goal == 'max' else 'low'} as you can. "
        + ("No number counts until the check passes, so mend that first." if now.check_fails else best)
        + target,
        quoted(metric.command),
        "Try one idea. The loop measures it, and keeps it only if the check passes and the number beats "
        "the best. Do not change how it is measured.",
    ]
    if attempts := state.progress.points[1:][-_ATTEMPTS_TOLD:]:
        parts += ["What was tried:", quoted("\n".join(_attempt(state, point) for point in attempts))]
    if (last := state.progress.points[-1]).check_fails:
        parts += [f"What the check said in iteration {last.iteration}:", quoted(last_check)]
    parts += filter(None, [_about_the_clean_checkout(brief, state, last_clean_check)])
    closing = _before_you_finish(
        brief,
        "Begin your answer with one line that says what you tried. If you have nothing left to try, change "
        f"nothing, and end it with <promise>{brief.completion_promise}</promise> on a line of its own.",
    )
    return Instructions("\n\n".join(parts), closing)


def for_report(brief: Brief, last_check: str) -> Instructions:
    last = (
        f"You only observe. Write your report under {', '.join(brief.allowed_paths)}, with "
        "a line that begins with FAIL: for each thing that is wrong. Fix nothing."
    )
    evidence = last_check and f"## What the check has just said\n\n{quoted(last_check)}"
    return Instructions(evidence, _before_you_finish(brief, last))


def for_dry_run(state: RunState, last_check: str) -> Instructions:
    return Instructions(_about_the_check(state, last_check), _DRY_RUN)


def wrap_up(brief: Brief) -> str:
    return (
        "The time is nearly up. Start nothing new: leave the files in working order, "
        f"and write in {brief.work_log} what is done and what remains."
    )


def quoted(text: str) -> str:
    """Mark each line as quoted, so that none can pass for part of this prompt or, if echoed, for a claim."""
    return "\n".join(f"    | {line}" for line in text.splitlines())


def section(title: str, items: list[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {item}" for item in items) if items else ""


def _about_the_loop(brief: Brief, state: RunState, permission: str) -> str:
    last = brief.max_iterations and brief.max_iterations + state.progress.inherited
    of_limit = f" of at most {last}" if last else ""
    start, no_answers = state.phase_base, "" if brief.mode == "plan" else " Nobody answers questions."
    lines = [
        f"This is iteration {state.iteration}{of_limit} of an unattended loop.{no_answers}",
        f"Each iteration leaves notes in {brief.work_log}; read it first, if it exists.",
        f"The work started from commit {start}; `git diff {start[:12]}` shows what has changed since.",
    ]
    if phases := brief.phase_count:
        number = state.progress.phase_number + 1
        lines.append(f"This is phase {number} of {phases}; “the task” is this phase's.")
    if state.origin.kind.has_worktree:
        lines.append(f"Stay on the branch {state.origin.branch}.")
    if brief.mode != "dry-run":
        scratch = folders.scratch_folder(Path(state.origin.workdir))
        lines.append(f"Put throwaway files in {scratch} ($TMPDIR). Any other new file counts as your work.")
    if brief.mode != "dry-run" and brief.agent != "custom":
        lines += [_SERVERS, _SANDBOX] if brief.sandbox else [_SERVERS]
    if brief.commits:
        lines.append("What you leave uncommitted is committed for you.")
    if brief.push:
        lines.append(f"The loop pushes your commits to {brief.branch} before the check. Do not push.")
    if brief.final_check:
        lines.append("Once all else holds, a check that you cannot see judges the work. Do not look for it.")
    if permission:
        lines.append(permission)
    restore = state.checkpoints.last_restore
    if restore and restore.point.iteration + 1 == state.iteration:
        is_by_the_plan = brief.assignment and restore.is_update
        asker = "The loop" if is_by_the_plan else "The operator"
        who = f"{restore.because} So the loop" if restore.because else asker
        did = f"put {listing(restore.paths) or 'files'} back to {restore.label}"
        merged = (
            f"merged {restore.label} into your work. Make the whole sound again, and keep both sides' changes"
        )
        lines.append(f"{who} has {merged if state.checkpoints.is_update(restore.to) else did}.")
    return section("About this loop", lines)


def _about_earlier_agents(brief: Brief, state: RunState) -> str:
    advice = f"Take another approach, and do not trust what they wrote in {brief.work_log} without checking."
    tried = state.recovery.tried
    return section("What other agents tried, as the loop measured it", [*tried, advice] if tried else [])


def _boundaries(brief: Brief) -> list[str]:
    commands, whole = brief.allowed_commands or (), "one iteration" if brief.every else "the whole run"
    allowed, forbidden = brief.own_paths
    given = {
        "Change only": ", ".join(allowed) and ", ".join([*allowed, *brief.own_files]),
        "Never change": ", ".join(forbidden),
        "Besides the check and commands that only read, run only": "*" not in commands
        and ", ".join(commands),
        f"The most files that {whole} may change": brief.max_files,
        "The most lines that it may change": brief.max_lines,
    }
    return [f"{rule}: {value}" for rule, value in given.items() if value]


def _about_the_tasks(state: RunState, task: Task | None) -> str:
    tasks = state.stage.current.tasks
    if tasks is None:
        return ""
    parts = ["## Your task", f"{tasks.file} lists the tasks; {tasks.done} of {tasks.total} are done."]
    if tasks.problem:
        parts.append(f"First put this right: {tasks.problem}")
    if task:
        parts += _about_one_task(task, tasks.file)
    if state.progress.phase.parked:
        parked = count(len(state.progress.phase.parked), "other task")
        parts.append(f"The loop has parked {parked}; do not return to parked work.")
    return "\n\n".join(parts)


def _about_one_task(task: Task, file: str) -> list[str]:
    how = "tick each of its boxes there" if task.boxes else "mark it done there"
    if task.text.startswith("#") and not task.boxes:
        how = "mark it done there, with [x] at the start of its heading's text"
    if not marking.is_writable(file):
        how = "claim completion. The loop then keeps it as done, so you need not close it"
    parts = [
        f"Work on this one only. Once it is verified, {how}. Never remove an open task.",
        quoted(clip(task.text, _LONGEST_TASK)),
    ]
    if len(task.text) > _LONGEST_TASK:
        parts.append(f"That is only its beginning. Read the rest in {file}.")
    if task.context:
        rule = "If it is the last open part of a larger task, and that is then complete, mark that done too."
        parts += [f"It stands under the following. {rule}", quoted("\n\n".join(task.context))]
    if task.checks:
        parts += ["It counts as done only once this passes:", quoted("\n".join(task.checks))]
    return parts


def _about_the_assignment(given: Assignment) -> str:
    parts = [
        "## About your task",
        f"It is one part of a plan, and “the task” means only this part. Other agents do the rest of "
        f"{given.file} at the same time, so change no more than yours needs. The plan keeps that list up to "
        "date: your edits to it are dropped.",
    ]
    if given.context:
        parts += ["It stands under the following.", quoted("\n\n".join(given.context))]
    if given.planner:
        parts.append(f"Keep to the decisions and assumptions at the top of {given.file}.")
    if given.tests:
        parts.append(_APPROVED_TESTS.format(tests=listing(given.tests, 20)))
    if given.checks:
        parts += ["It counts as done only once this passes:", quoted("\n".join(given.checks))]
    return "\n\n".join(parts)


def _about_task_checks(unproven: tuple[str, ...], output: str) -> str:
    names = listing([f"“{name}”" for name in unproven])
    verdict = f"Marked done, but still open until its own check passes: {names}."
    return f"## What the tasks' own checks last said\n\n{verdict}\n\n{quoted(output)}"


def _about_the_check(state: RunState, last_check: str) -> str:
    check = state.current and state.current.check
    if not check:
        return ""
    if check.by == "verifier":
        findings = section("What the verifier found", list(check.failing))
        return f"{findings}\n\nFix each. Its whole answer:\n\n{quoted(last_check)}" if findings else ""
    if check.by == "final-check":
        advice = "Read the task again, and look for what the visible check does not cover."
        return f"## The final check\n\nAll else held, but the final check failed. {advice}"
    verdict = f"It runs after each iteration. It {check_words(check)}."
    if check.excused:
        verdict += f" Only new failures count{': ' + listing(check.failing, 20) if check.failing else ''}."
    return f"## What the check last said\n\n{verdict}\n\n{quoted(last_check)}"


def _about_the_clean_checkout(brief: Brief, state: RunState, output: str) -> str:
    proof = state.stage.current.proof("clean-checkout")
    if proof is None or proof.passed:
        return ""
    setup = (
        f", set up with {listing([f'`{one_line(each)}`' for each in brief.setup], 9)}" if brief.setup else ""
    )
    parts = [
        "## What a clean checkout showed",
        f"The work counts only if it also holds in a new checkout of your files{setup}. It does not:",
        quoted(proof.detail),
        "Put all that the check needs into files that git tracks, such as the source and the list of "
        "dependencies. What you install or edit in an ignored folder is not kept.",
        quoted(output),
    ]
    return "\n\n".join(filter(None, parts))


def _attempt(state: RunState, point: Point) -> str:
    summary = one_line(state.checkpoints.by_id[point.checkpoint].summary, 150)
    result = "no number" if point.metric is None else rounded(point.metric)
    verdict = "Kept." if point.kept else f"Discarded. {point.score and point.score.discarded}"
    return f"{point.iteration}. {summary} ({listing(list(point.changed)) or 'no file'}): {result}. {verdict}"


def _troubles(brief: Brief, state: RunState) -> list[str]:
    latest = state.stage.current
    troubles = []
    if latest.conflicts:
        files = listing(latest.conflicts, 20)
        troubles.append(
            f"A merge has left conflict markers in {files}. They are committed, so resolve them first by "
            "editing the files. Of a lock file keep one side whole, and have its tool bring it up to date."
        )
    if (setup := state.lifecycle.last_setup) and setup.reason and not latest.conflicts:
        troubles.append(f"{setup.reason}. Mend the files that it reads. It runs again after your turn.")
    if state.sharing.not_pushed:
        troubles.append(f"Your commits could not be pushed. {state.sharing.not_pushed} Fix the cause.")
    if latest.error:
        troubles.append(f"The last iteration ended with an error: {latest.error}")
    if latest.cut:
        troubles.append(f"The last iteration was cut off: {CUTS[latest.cut]}.")
    if state.stage.failures:
        why = "Their changes led nowhere new" if latest.changed else "No file changed, notes aside"
        failed = "iteration" if state.stage.failures == 1 else count(state.stage.failures, "iteration")
        troubles.append(f"The last {failed} made no progress. {why}. Try a different approach.")
    for flag in state.flags.active.values():
        if brief.tells_agent_of(flag.kind):
            troubles.append(nudge(flag.kind, flag.evidence))
    return troubles


def _before_you_finish(brief: Brief, last: str) -> str:
    return section(
        "Before you finish",
        [
            f"Append an entry to {brief.work_log}, headed with the iteration's number: what you did, "
            "what you learned, what comes next, and any guidance from the operator that still holds.",
            "If you cannot go on without a person, end your answer with <blocked>the reason</blocked> "
            "instead of guessing.",
            last,
        ],
    )

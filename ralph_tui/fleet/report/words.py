"""The wording that every format of the report shares. It holds agent text, so each format must escape it."""

import re
import time

from ralph_tui.display import course, failures, health, plans, proofs
from ralph_tui.display.command_lines import lines as command_lines
from ralph_tui.display.facts import facts_of, work_by
from ralph_tui.display.phrases import check_sentence, size_words, without_markup
from ralph_tui.display.remedies import what_next
from ralph_tui.fleet.report.entries import Entry, grouped
from ralph_tui.journal.records import Flag
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, listing, plain
from ralph_tui.workspace.changes import Change

TITLE = "Morning report"
NO_RUNS = "No runs yet."
FILES_SHOWN = 100
_LONGEST_ANSWER = 2000
_INLINE_CODE = re.compile(r"(?<![^\s(“])`([^`\n]+)`(?![^\s).,;:?”])")


def tally(entries: list[Entry]) -> str:
    if not entries:
        return NO_RUNS
    groups = ", ".join(f"{len(members)} {group.tallied_as}" for group, members in grouped(entries).items())
    costs = [entry.run.cost_usd for entry in entries if entry.run.cost_usd is not None]
    at_least = "at least " if len(costs) < len(entries) else ""
    about = "~" if any(entry.run.cost_is_estimate for entry in entries) else ""
    cost = f" Cost: {at_least}{about}{health.cost(sum(costs))}." if costs else ""
    return f"{count(len(entries), 'run')}: {groups}.{cost}"


def stretches(text: str) -> list[tuple[str, bool]]:
    """Split a text at its backticks. Each stretch comes with whether it is code."""
    return [(part, bool(number % 2)) for number, part in enumerate(_INLINE_CODE.split(text)) if part]


def gist(entry: Entry) -> str:
    """Return the summary that follows a run's name in its line of the overview."""
    if entry.record is None:
        return "its journal cannot be read"
    run, known = entry.run, facts_of(entry.run)
    warnings = [flag.kind for flag in run.active_flags if flag.severity != "note" or flag.kind == "suspect"]
    parts = [
        run.repo_name,
        known.verified_by and f"verified by {known.verified_by}",
        (edits := proofs.to_look_at(run)) and f"{count(len(edits), 'edit')} to look at",
        known.metric and f"metric {known.metric}",
        run.first_metric is None and (errors := _errors(entry)) and f"errors {errors}",
        known.tasks and f"tasks {known.tasks}",
        run.size and health.diff(run),
        known.time,
        known.dollars,
        warnings and f"flagged {listing(warnings)}",
        run.question and "asks a question",
        run.review,
    ]
    return " · ".join(str(part) for part in parts if part)


def facts(entry: Entry) -> dict[str, str]:
    run = entry.run
    label = "State" if run.is_live else "Outcome"
    verdict = {label: run.outcome or health.state_word(run), "Reason": run.reason}
    return {label: value for label, value in (verdict | _measures(entry)).items() if value}


def _measures(entry: Entry) -> dict[str, str | None]:
    if entry.record is None:
        return {}
    run, known = entry.run, facts_of(entry.run)
    return {
        **({"Errors": _errors_and_check(entry)} if run.first_metric is None else {"Metric": _metric(entry)}),
        "Planned by": run.planned_by,
        "Continues": run.forked_from,
        "Tasks": known.tasks and f"{known.tasks} done",
        "Diff": _diff_size(entry),
        "Started": _moment(run) if run.kind.has_clock else None,
        "Iterations": known.iterations,
        "Agent": work_by(run, entry.record.points) or known.agent,
        "Working time": known.time,
        "Cost": known._replace(dollars=known.dollars or "unknown").cost if run.kind.has_clock else None,
        "Review": known.review,
        "Pull request": run.pull_request,
        "Left out": known.left_out,
        "Repository": run.repo,
    }


def failing(entry: Entry) -> tuple[list[failures.Failure], str | None]:
    """Return the first failures, and a note on the others."""
    names = entry.run.current.failing if entry.record and entry.run.current else ()
    shown, more = failures.first(names, entry.failure_messages)
    return shown, f"And {more} more, which the JSON report lists." if more else None


def tasks(run: Summary) -> tuple[str, dict[str, str]]:
    """Return a heading, and what became of each task: all those of a plan, or else the parked ones."""
    if not run.kind.has_tasks:
        return "Parked tasks", run.parked
    runs = {
        task.name: f" Its work is in {task.run}."
        for task in run.children
        if task.run and task.state == "parked"
    }
    return "Tasks", {
        task.title: f"{task.state}, {note.rstrip('.')}.{runs.get(task.name, '')}"
        for task, note, _ in plans.lines(run)
    }


def decisions(entries: list[Entry]) -> list[tuple[str, str]]:
    """Return what the user has to decide, the most pressing first, each with the id of its run."""
    runs = health.worst_first(entry.run for entry in entries if entry.record and entry.run.review is None)
    return [(run.id, f"in {run.repo_name}, {decision}") for run in runs for decision in _decisions(run)]


def _decisions(run: Summary) -> list[str]:
    if run.awaits_approval:
        return ["its plan waits for you to start it."]
    if run.kind.has_tasks or not health.has_decision(run):
        return plans.decisions(run)
    if run.needs_answer:
        return [f"it asks: {without_markup(question.text)}" for question in run.questions]
    flagged = [f"it is flagged {flag.kind}. {flag.evidence}" for flag in health.warnings(run)]
    return flagged if run.is_live and flagged else [f"{course.now(run)}. {run.reason or ''}".strip()]


def title(run: Summary) -> str:
    """Return a run's id, with its name if the id cannot spell that."""
    return run.id if run.name.isascii() else f"{run.id} {run.name}"


def flag_title(flag: Flag) -> str:
    return f"{flag.severity}, iteration {flag.iteration}, {'still up' if flag.active else 'cleared'}"


def answer(entry: Entry) -> tuple[str, str]:
    """Return a heading, and what the run has planned or else the agent's last answer.

    A long answer is cut to its end, where the conclusion is. A plan has none, since each task has a line.
    """
    if entry.record and entry.record.plan and entry.run.outcome == "planned":
        return "The plan", plain(entry.record.plan).strip()
    text = plain(entry.record.last_answer).strip() if entry.record and not entry.run.children else ""
    return "Last answer", text if len(text) <= _LONGEST_ANSWER else "…" + text[-_LONGEST_ANSWER:]


def line_counts(entry: Entry, file: Change) -> str:
    counts = "binary" if file.is_binary else f"+{file.added} −{file.removed}"
    return f"{counts} (notes)" if file.path in entry.notes else counts


def files_note(entry: Entry) -> str | None:
    if entry.files_problem:
        return f"Unknown. {entry.files_problem}"
    if len(entry.files) > FILES_SHOWN:
        return f"And {len(entry.files) - FILES_SHOWN} more, which the JSON report lists."
    return None if entry.files else "None."


def commands(entry: Entry) -> list[str]:
    verbs = what_next(entry.run).commands if entry.record else ()
    if verbs and not entry.files:
        going_on = [] if entry.files_problem else [verb for verb in verbs if verb in ("go", "resume")]
        verbs = ("logs", *going_on)
    return command_lines((f"{verb} {{run}}" for verb in verbs), entry.run.id)


def _diff_size(entry: Entry) -> str | None:
    """Return the diff's size as `status` gives it, and the number of files of notes.

    Together they add up to the list of files.
    """
    notes = f", plus {count(len(entry.notes), 'file')} of notes" if entry.notes else ""
    return size_words(entry.run.size) + notes if entry.run.size else None


def _errors(entry: Entry) -> str | None:
    """Return the errors before and after, such as `28 → 3`.

    The first count is the baseline's, not the first point's: a check that was replaced counted other things.
    """
    before = entry.record and entry.record.baseline
    after = entry.run.current and entry.run.current.check
    return f"{health.error_count(before)} → {health.error_count(after)}" if before and after else None


def _errors_and_check(entry: Entry) -> str:
    check = entry.run.current and entry.run.current.check
    if not check:
        return "No check has run."
    stale = "" if entry.run.is_judged else f" It has not run {proofs.since(entry.run)}."
    return f"{_errors(entry) or health.error_count(check)}. {check_sentence(check)}.{stale}"


def _metric(entry: Entry) -> str:
    attempts = entry.record.points[1:] if entry.record else []
    kept = sum(bool(point.kept) for point in attempts)
    return f"{health.metric(entry.run)}. {kept} of {count(len(attempts), 'iteration')} kept."


def _moment(run: Summary) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(run.created_at))

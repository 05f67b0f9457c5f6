"""`status RUN` as text."""

from ralph_tui.cli import layout
from ralph_tui.display import command_lines, failures, health, more_room, plans, proofs, sandboxes
from ralph_tui.display.facts import facts_of, work_by
from ralph_tui.display.phrases import check_words, size_words
from ralph_tui.display.remedies import spelled, what_next
from ralph_tui.fleet.views.queries import RunRecord
from ralph_tui.journal.records import CheckResult, Flag, Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, listing, rounded

_ROWS_SHOWN = 20


def as_text(record: RunRecord, messages: dict[str, str], width: int) -> str:
    """Return one run's status as text. `messages` says why each failure fails."""
    run = record.run
    parts = [layout.labelled(_facts(record), width)]
    if decisions := plans.decisions(run):
        items = (layout.wrapped(decision, width, "▲ ") for decision in decisions)
        parts.insert(0, "\n".join([f"{plans.DECISIONS}:", *items]))
    if run.current and run.current.check and run.current.failing:
        parts.append(_failures(run, run.current.check, messages, width))
    parts += [_active_flag(flag, run, width) for flag in run.active_flags]
    if run.children:
        parts.append(_tasks(run, width))
    if record.plan and run.outcome == "planned" and not run.taken_over_by:
        heading = f"This is its plan. To start it: ralph-cockpit go {run.id}"
        parts.append(layout.wrapped(f"{heading}\n\n{record.plan}", width))
    if past := [flag for flag in run.flags if not flag.active][-_ROWS_SHOWN:]:
        rows = [(f"{flag.iteration:<4}  {flag.kind}", flag.evidence) for flag in past]
        parts.append(layout.labelled([("ITER  EARLIER FLAG", "EVIDENCE"), *rows], width))
    if points := record.points[-_ROWS_SHOWN:]:
        table = [_point_row(point, width, run.first_metric is not None) for point in points]
        kept = layout.fitting(layout.column_widths(table), width, ("CHECKPOINT", "PROGRESS", "CHANGED"))
        parts.append(layout.table(table, list(kept)))
    # The advice for these two only points to the plan and the flags, which stand above.
    if run.kind.is_steered and (run.needs_answer or (run.is_live and run.question)):
        answer = command_lines.lines([f"say {{run}} --resume{_room(run)} ANSWER"], run.id)
        parts.append("\n  ".join(["Answer its question.", *answer]))
        if task := plans.disputing_run(run):
            unlock = command_lines.lines(["say {run} --resume --set tests_may_change=true ANSWER"], task)
            parts.append("\n  ".join(["Or let it correct the tests that you approved.", *unlock]))
    elif not run.is_live and run.outcome not in ("planned", "replayed"):
        parts.append(_next_steps(run, width))
    return "\n\n".join(parts)


def _facts(record: RunRecord) -> list[tuple[str, str]]:
    run, facts = record.run, facts_of(record.run)
    check = run.current and run.current.check
    tasks = run.current and run.current.tasks
    rows = {
        "run": run.id if run.id.rpartition("-")[0].endswith(run.name) else f"{run.id} ({run.name})",
        "repo": run.repo,
        "task of": plans.parent_of(run),
        "follows": run.after,
        "planned by": run.planned_by,
        "continues": run.forked_from,
        "state": f"{health.state_word(run)}, {health.health(run)}",
        "why": run.reason,
        "it asks": run.question,
        "iteration": facts.iterations + (f", retry {health.retry(run)}" if run.kind.runner else ""),
        "phase": run.limits.phases and health.phase(run),
        "agent": facts.agent,
        "work by": (who := work_by(run, record.points)) != facts.agent and who,
        "sandbox": run.sandbox and sandboxes.limits_of(run.sandbox),
        "time": facts.time,
        "cost": facts.cost,
        "report": check and check.by == "report" and check_words(check),
        "metric": facts.metric,
        "verified by": facts.verified_by,
        "proof": "\n".join(map(proofs.line, proofs.of(run))),
        "look at": facts.look_at,
        "check": check and facts.unchecked and f"{check_words(check)}, but has not run {facts.unchecked}",
        "tasks": tasks and run.kind.stands_alone and f"{facts.tasks} in {tasks.file}. {tasks.problem or ''}",
        "parked": listing([f"“{task}”" for task in run.parked], 10),
        "changed": facts.changed,
        "branch": record.checkpoints[-1].branch
        if record.checkpoints and not run.kind.is_steered
        else run.branch,
        "pull request": run.pull_request,
        "left out": facts.left_out,
        "journal": record.damaged_lines
        and f"{count(record.damaged_lines, 'damaged line')} could not be read",
        "files in": run.workdir and run.workdir + ("" if record.has_workdir else ", which is gone"),
    }
    return [(label, str(value)) for label, value in rows.items() if value]


def _tasks(plan: Summary, width: int) -> str:
    lines = plans.lines(plan)
    shown = [each for n, each in enumerate(lines) if n < _ROWS_SHOWN or (each.task.run and not plan.is_live)]
    rows = [(line.task.state, f"{line.task.title} ({line.note.rstrip('.')})") for line in shown]
    more = [("in all", plans.tally(plan))] if len(shown) < len(lines) else []
    return layout.labelled([*rows, *more], width)


def _failures(run: Summary, check: CheckResult, messages: dict[str, str], width: int) -> str:
    shown, more = failures.first(check.failing, messages)
    lines = [layout.wrapped("\n  ".join(failure.gist), width, "✖ ") for failure in shown]
    if more:
        lines.append(f"  And {more} more.")
    if check.by == "check":
        (command,) = command_lines.lines(["logs {run} --check"], run.id)
        lines.append(f"  See the check's whole output.\n    {command}")
    return "\n".join(lines)


def _active_flag(flag: Flag, run: Summary, width: int) -> str:
    steps = command_lines.steps_of(flag)
    words = f"{flag.kind} since iteration {flag.iteration}\n{flag.evidence}\n{spelled(steps)}"
    possible = tuple(step for step in steps if run.is_live or step.action != "stop")
    lines = command_lines.for_remedy(possible, run.id, flag.kind)
    # A command is not wrapped, so that it can be copied.
    return "\n    ".join([layout.wrapped(words, width, "▲ "), *lines])


def _next_steps(run: Summary, width: int) -> str:
    advice = what_next(run)
    advised = [
        line.replace(" --set KEY=VALUE", "") for line in command_lines.for_remedy(advice.remedy, run.id)
    ]
    left_out = {line.split()[1] for line in advised}
    if run.size and not run.size.files:
        left_out |= {"diff", "accept"}
    others = command_lines.lines(
        (f"{verb} {{run}}" for verb in advice.commands if verb not in left_out), run.id
    )
    lines = [
        line + _room(run) if line.split()[1] == "resume" and run.id in line else line
        for line in advised + others
    ]
    return "\n  ".join([layout.wrapped(spelled(advice.remedy), width), *dict.fromkeys(lines)])


def _room(run: Summary) -> str:
    """Return the options without which a limit would keep the run from going on."""
    return "".join(f" --set {key}={value}" for key, value in more_room.settings(run).items())


def _point_row(point: Point, width: int, has_metric: bool) -> dict[str, str]:
    check = check_words(point.check) if point.check else health.UNKNOWN
    check = f"{point.check.judge} {check}" if point.check and point.check.by != "check" else check
    metric = health.UNKNOWN if point.metric is None else rounded(point.metric)
    progress = "yes" if point.progress else "no" if point.iteration else ""
    return {
        "ITER": str(point.iteration),
        "CHECKPOINT": point.checkpoint[:8],
        "CHANGED": size_words(point.size),
        "CHECK": layout.shortened(check, max(width - len("ITER  "), len("CHECK"))),
        **({"METRIC": metric} if has_metric else {}),
        "PROGRESS": ("kept" if point.kept else "discarded") if point.score and point.iteration else progress,
    }

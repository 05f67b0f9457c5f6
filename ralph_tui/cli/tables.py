"""`status` as text."""

import unicodedata
from collections.abc import Sequence

from ralph_tui.display import health, proofs
from ralph_tui.display.narration import agent_words, agents_words, check_words, left_out_words, size_words
from ralph_tui.display.remedies import what_next
from ralph_tui.fleet.queries import RunRecord
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, listing

_ROWS_SHOWN = 20


def fleet(runs: Sequence[Summary]) -> str:
    if not runs:
        return "No runs yet. Start one with `ralph-cockpit start BRIEF`, or try `ralph-cockpit demo`."
    rows = [
        [
            run.id,
            health.state_word(run),
            str(health.health(run)),
            health.iterations(run),
            health.errors(run),
            health.diff(run),
            health.tasks(run),
            health.working_time(run),
            health.cost(run.cost_usd),
        ]
        for run in health.worst_first(runs)
    ]
    return _table([["ID", "STATE", "HEALTH", "ITER", "ERRORS", "DIFF", "TASKS", "TIME", "COST"], *rows])


def detail(record: RunRecord) -> str:
    run, commands = record.run, what_next(record.run).commands
    check = run.current and run.current.check
    tasks = run.current and run.current.tasks
    facts = {
        "run": f"{run.id} ({run.name})",
        "state": f"{health.state_word(run)}, {health.health(run)}",
        "why": run.reason,
        "it asks": run.question,
        "iteration": health.iterations(run) + ("" if run.replay else f", retry {health.retry(run)}"),
        "phase": run.limits.phases and health.phase(run),
        "agent": (agent := agent_words(run.agent, run.model)),
        "work by": agents_words(record.points) != agent and agents_words(record.points),
        "time": health.working_time(run),
        "cost": run.tokens and f"{health.cost(run.cost_usd)}, {run.tokens:,} tokens",
        "report": check and check.by == "report" and check_words(check),
        "verified by": proofs.verified_by(run),
        "proof": "\n".join(map(proofs.line, proofs.of(run))),
        "check": check and run.check_is_stale and f"{check_words(check)}, but has not run since the restore",
        "failing": check and listing(check.failing, 10),
        "tasks": tasks and f"{health.tasks(run)} in {tasks.file}. {tasks.problem or ''}",
        "parked": listing(list(run.parked), 10),
        "changed": run.size and size_words(run.size),
        "branch": record.checkpoints[-1].branch if run.watched and record.checkpoints else run.branch,
        "review": "accept" in commands and f"ralph-cockpit diff, accept or reject {run.id}",
        "pull request": run.pull_request,
        "left out": left_out_words(run.left_out),
        "journal": record.damaged_lines
        and f"{count(record.damaged_lines, 'damaged line')} could not be read",
        "files in": run.workdir and run.workdir + ("" if record.has_workdir else ", which is gone"),
    }
    rows = [
        ["" if index else label, line]
        for label, value in facts.items()
        for index, line in enumerate(str(value).split("\n") if value else ())
    ]
    parts = [_table(rows)]
    for flag in run.active_flags:
        parts.append(f"▲ {flag.kind} since iteration {flag.iteration}\n  {flag.evidence}\n  {flag.remedy}")
    if record.plan:
        parts.append(f"The plan, which `ralph-cockpit go {run.id}` carries out:\n\n{record.plan}")
    if past := [flag for flag in run.flags if not flag.active][-_ROWS_SHOWN:]:
        rows = [[str(flag.iteration), flag.kind, flag.evidence] for flag in past]
        parts.append(_table([["ITER", "EARLIER FLAG", "EVIDENCE"], *rows]))
    if record.points:
        rows = [_point_row(point) for point in record.points[-_ROWS_SHOWN:]]
        parts.append(_table([["ITER", "CHECKPOINT", "CHANGED", "CHECK", "PROGRESS"], *rows]))
    return "\n\n".join(parts)


def _point_row(point: Point) -> list[str]:
    check = check_words(point.check) if point.check else health.UNKNOWN
    check = f"{point.check.judge} {check}" if point.check and point.check.by != "check" else check
    progress = "yes" if point.progress else "no" if point.iteration else ""
    return [str(point.iteration), point.checkpoint[:8], size_words(point.size), check, progress]


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    padded = ((cell + " " * (widths[i] - _width(cell)) for i, cell in enumerate(row)) for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in padded)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)

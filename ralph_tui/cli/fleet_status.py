"""`status` with no run. People put it in prompts and status lines, so it can run without loading click."""

import sys
from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len

from ralph_tui.cli import layout
from ralph_tui.display import health, plans
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views.queries import ListRuns
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import one_line, plain

_NO_RUNS = (
    "No runs yet. Start one with `ralph-cockpit start BRIEF`, or try `ralph-cockpit demo`. "
    "`ralph-cockpit sessions` lists the agents that you have started yourself."
)
_LEAST_IMPORTANT_FIRST = ("TASKS", "DIFF", "TIME", "COST", "STATE", "ITER")
_ENOUGH_OF_A_NAME = 12


def runs(local: bool = False) -> list[Summary]:
    others, troubles = ([], []) if local else machines.runs_of_hosts()
    for trouble in troubles:
        print(plain(trouble), file=sys.stderr)
    return sorted([*machines.HERE.do(ListRuns()), *others], key=lambda run: run.created_at)


def show(local: bool = False) -> None:
    print(plain(as_table(runs(local), layout.terminal_width())))


def as_table(runs: Sequence[Summary], width: int) -> str:
    if not runs:
        return layout.wrapped(_NO_RUNS, width)
    repositories, families = _repository_names(runs), plans.families(health.worst_first(runs))
    ordered = [
        run for whole, tasks in families for run in (whole, *tasks) if run is whole or not run.joined_plan
    ]
    rows = [_row(run, repositories[run.repo]) for run in ordered]
    if width == layout.UNLIMITED:
        # A name goes last, where it moves no column that a script reads.
        named = [
            row | {"NAME": "" if run.name.isascii() else one_line(run.name)}
            for run, row in zip(ordered, rows, strict=True)
        ]
        return layout.table(named, list(named[0] if any(row["NAME"] for row in named) else rows[0]))
    widths = layout.column_widths(rows)
    widths["REPO"] = min(widths["REPO"], _ENOUGH_OF_A_NAME)
    empty = [key for key in _LEAST_IMPORTANT_FIRST if all(row[key] == health.UNKNOWN for row in rows)]
    widths = layout.fitting(
        {k: w for k, w in widths.items() if k not in empty}, width, _LEAST_IMPORTANT_FIRST
    )
    if (spare := layout.spare(widths, width)) < 0:
        return "\n".join(_two_lines(run, row, width) for run, row in zip(ordered, rows, strict=True))
    for_name = min(spare // 2, max(cell_len(_title(run, width)) for run in runs) - widths["ID"])
    for run, row in zip(ordered, rows, strict=True):
        row["ID"] = _title(run, widths["ID"] + for_name)
        row["REPO"] = layout.shortened(row["REPO"], widths["REPO"] + spare - for_name)
    return layout.table(rows, list(widths))


def _row(run: Summary, repository: str) -> dict[str, str]:
    return {
        "ID": _indented_id(run),
        "STATE": health.state_word(run),
        "HEALTH": str(health.health(run)),
        "ITER": health.iterations(run),
        "ERRORS": health.errors(run) if run.first_metric is None else f"metric {health.metric(run, '→')}",
        "DIFF": health.diff(run),
        "TASKS": health.tasks(run),
        "TIME": health.working_time(run),
        "COST": health.cost_of(run),
        "REPO": repository,
    }


def _two_lines(run: Summary, row: dict[str, str], width: int) -> str:
    errors = {health.UNKNOWN: "", "?": "", "1": "1 error"}.get(row["ERRORS"], f"{row['ERRORS']} errors")
    errors = errors if run.first_metric is None else row["ERRORS"]
    facts = " · ".join(filter(None, [row["HEALTH"], errors, row["REPO"]]))
    return f"{_title(run, width)}\n{layout.shortened(f'  {facts}', width)}"


def _title(run: Summary, width: int) -> str:
    """Return a run's id, followed by its name if that is not ASCII and there is room.

    An id keeps only the ASCII of a name.
    """
    room, run_id = width - len(_indented_id(run)) - 1, _indented_id(run)
    is_enough = run.name.isascii() or room < 4
    return run_id if is_enough else f"{run_id} {layout.shortened(one_line(run.name), room)}"


def _indented_id(run: Summary) -> str:
    return run.id if run.kind.stands_alone else f"└ {run.id}"


def _repository_names(runs: Sequence[Summary]) -> dict[str, str]:
    """Return a name for each repository: its folder's, with the parent's if two repositories share it."""
    paths = {run.repo: run.repo.split("/") for run in runs}
    uses = Counter(parts[-1] for parts in paths.values())
    return {
        repo: one_line("/".join(parts[-2:] if uses[parts[-1]] > 1 else parts[-1:])) or health.UNKNOWN
        for repo, parts in paths.items()
    }

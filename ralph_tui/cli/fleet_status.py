"""`status` with no run. People put it in prompts and status lines, so it can do without the parser."""

import sys
from collections import Counter
from collections.abc import Sequence

from ralph_tui.cli import layout
from ralph_tui.display import health
from ralph_tui.fleet.queries import ListRuns
from ralph_tui.journal.summary import Summary
from ralph_tui.remote import machines
from ralph_tui.system.text import one_line, plain

_NO_RUNS = "No runs yet. Start one with `ralph-cockpit start BRIEF`, or try `ralph-cockpit demo`."
_LEAST_IMPORTANT_FIRST = ("TASKS", "DIFF", "TIME", "COST", "STATE", "ITER", "ERRORS", "REPO", "HEALTH")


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
    repositories = _repository_names(runs)
    rows = [
        {
            "ID": run.id,
            "STATE": health.state_word(run),
            "HEALTH": str(health.health(run)),
            "ITER": health.iterations(run),
            "ERRORS": health.errors(run),
            "DIFF": health.diff(run),
            "TASKS": health.tasks(run),
            "TIME": health.working_time(run),
            "COST": health.cost(run.cost_usd),
            "REPO": layout.shortened(repositories[run.repo], max(width // 5, 8)),
        }
        for run in health.worst_first(runs)
    ]
    return layout.table(rows, width, _LEAST_IMPORTANT_FIRST)


def _repository_names(runs: Sequence[Summary]) -> dict[str, str]:
    """The folder's name, with its parent's if two repositories share it."""
    paths = {run.repo: run.repo.split("/") for run in runs}
    uses = Counter(parts[-1] for parts in paths.values())
    return {
        repo: one_line("/".join(parts[-2:] if uses[parts[-1]] > 1 else parts[-1:])) or health.UNKNOWN
        for repo, parts in paths.items()
    }

"""What the tasks of a plan have used. Each records its own, so the limits hold without the coordinator."""

import math
from contextlib import suppress

import msgspec

from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import Used
from ralph_tui.journal.state import RunState
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import locked

_LANDED = "the landed tasks"


def record(state: RunState) -> None:
    _write(state, state.iteration)


def take_iteration(state: RunState, limit: int) -> bool:
    """Count the next iteration as used. Returns False if the plan has none left."""
    return _write(state, state.iteration + 1, limit)


def total(plan: RunFolder, but: str) -> Used:
    """Return what the plan's other runs have used. The plan's own part is that of its verifier."""
    return _sum([used for run_id, used in _entries(plan).items() if run_id != but])


def retire(plan: RunFolder, run_id: str) -> None:
    """Add what a landed task has used to one entry for all such tasks, so that the file stays short."""
    with locked(plan.usage_lock, timeout=60):
        entries = _entries(plan)
        landed = _sum([entries.pop(each) for each in (_LANDED, run_id) if each in entries])
        write_atomically(plan.usage, msgspec.json.encode(entries | {_LANDED: landed}))


def _write(state: RunState, iterations: int, limit: float = math.inf) -> bool:
    origin, spent, by_tasks = state.origin, state.spending.total, state.spending.by_tasks
    if not (origin.parent or origin.kind.has_tasks) or state.landing.joined_plan:
        return True
    if not (plan := run_folder(origin.parent or origin.id)).path.is_dir():
        return True
    own = Used(
        iterations if origin.parent else 0,
        spent.tokens and spent.tokens - (by_tasks.tokens or 0),
        spent.cost_usd and spent.cost_usd - (by_tasks.cost_usd or 0),
        state.spending.is_estimate,
    )
    with locked(plan.usage_lock, timeout=60):
        entries = _entries(plan) | {origin.id: own}
        if _sum(list(entries.values())).iterations > limit:
            return False
        write_atomically(plan.usage, msgspec.json.encode(entries))
    return True


def _entries(plan: RunFolder) -> dict[str, Used]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(plan.usage.read_bytes(), type=dict[str, Used])
    return {}


def _sum(entries: list[Used]) -> Used:
    tokens = [used.tokens for used in entries if used.tokens is not None]
    dollars = [used.cost_usd for used in entries if used.cost_usd is not None]
    iterations = sum(used.iterations for used in entries)
    return Used(
        iterations,
        sum(tokens) if tokens else None,
        round(sum(dollars), 8) if dollars else None,
        any(used.is_estimate for used in entries),
    )

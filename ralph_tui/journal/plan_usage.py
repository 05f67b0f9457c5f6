"""What the tasks of a plan have used. Each records its own, so the limits hold without the coordinator."""

import math
from contextlib import suppress

import msgspec

from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import Used
from ralph_tui.journal.state import RunState
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import locked


def record(state: RunState) -> None:
    _write(state, state.iteration)


def take_iteration(state: RunState, limit: int) -> bool:
    """Count the next iteration as used. False if the plan has none left."""
    return _write(state, state.iteration + 1, limit)


def total(plan: RunFolder, but: str = "") -> Used:
    return _sum([used for run_id, used in _entries(plan).items() if run_id != but])


def _write(state: RunState, iterations: int, limit: float = math.inf) -> bool:
    if not state.origin.parent or not (plan := run_folder(state.origin.parent)).path.is_dir():
        return True
    spent = state.spending.total
    with locked(plan.usage_lock, timeout=60):
        entries = _entries(plan) | {state.origin.id: Used(iterations, spent.tokens, spent.cost_usd)}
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
    return Used(iterations, sum(tokens) if tokens else None, round(sum(dollars), 8) if dollars else None)

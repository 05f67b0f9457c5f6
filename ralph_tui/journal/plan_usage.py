"""What the tasks of a plan have used. Each enters its own, so the limits hold without the coordinator."""

from contextlib import suppress

import msgspec

from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import Used
from ralph_tui.journal.state import RunState
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import locked


def enter(state: RunState, next_if_under: int | None = None) -> bool:
    """With a limit it also takes the next iteration, unless the plan has none left. Then it is False."""
    plan, spent = run_folder(state.origin.parent or ""), state.spending.total
    if not (state.origin.parent and plan.path.is_dir()):
        return True
    own = Used(state.iteration + (next_if_under is not None), spent.tokens, spent.cost_usd)
    with locked(plan.usage_lock, timeout=60):
        entries = _entries(plan) | {state.origin.id: own}
        if next_if_under is not None and _sum(list(entries.values())).iterations > next_if_under:
            return False
        write_atomically(plan.usage, msgspec.json.encode(entries))
    return True


def total(plan: RunFolder, but: str = "") -> Used:
    return _sum([used for run_id, used in _entries(plan).items() if run_id != but])


def _entries(plan: RunFolder) -> dict[str, Used]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(plan.usage.read_bytes(), type=dict[str, Used])
    return {}


def _sum(entries: list[Used]) -> Used:
    tokens = [used.tokens for used in entries if used.tokens is not None]
    dollars = [used.cost_usd for used in entries if used.cost_usd is not None]
    iterations = sum(used.iterations for used in entries)
    return Used(iterations, sum(tokens) if tokens else None, round(sum(dollars), 8) if dollars else None)

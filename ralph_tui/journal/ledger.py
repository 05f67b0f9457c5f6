"""What all runs on this machine have spent today. It is kept apart, so removing a run changes nothing."""

from contextlib import suppress
from datetime import date

from ralph_tui.journal.state import RunState
from ralph_tui.system import folders
from ralph_tui.system.files import write_atomically


def record(state: RunState) -> None:
    """Write down what a run has spent today. Each run and day has its own file, so no lock is needed."""
    today = date.today().isoformat()
    spent = state.spending.by_day.get(today)
    # The demo's dollars are made up, and must not use up daily_budget.
    if spent and spent.cost_usd is not None and not state.origin.repo.startswith(f"{folders.demo_folder()}/"):
        folder = folders.state_folder() / "spending" / today
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / state.origin.id, str(spent.cost_usd).encode())


def today() -> float | None:
    amounts = []
    for entry in (folders.state_folder() / "spending" / date.today().isoformat()).glob("[!.]*"):
        with suppress(OSError, ValueError):
            amounts.append(float(entry.read_text()))
    return sum(amounts) if amounts else None

"""Listing and finding runs."""

from contextlib import suppress

import msgspec

from ralph_tui.display import abilities
from ralph_tui.display.remedies import spelled
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.system.errors import CockpitError, InputError, explain
from ralph_tui.system.locks import BusyError
from ralph_tui.system.polling import wait_until
from ralph_tui.system.text import listing


def summaries() -> list[Summary]:
    """Oldest first, each with all its flags."""
    return sorted(map(_in_full, all_run_folders()), key=lambda run: run.created_at)


def _in_full(folder: RunFolder) -> Summary:
    found = summary(folder)
    return summarize(store.read_state(folder)) if found.lacks_flags else found


def summary(folder: RunFolder) -> Summary:
    """One unreadable run must not hide the others, so it is given as a failed one."""
    try:
        found = _stored_summary(folder) or summarize(store.read_state(folder))
        return summarize(_settled(folder)) if found.is_live and not folder.is_held else found
    except Exception as error:
        return Summary(id=folder.id, name=folder.id, state="ended", outcome="failed", reason=explain(error))


def state(folder: RunFolder) -> RunState:
    found = store.read_state(folder)
    return _settled(folder) if found.state != "ended" and not folder.is_held else found


def find(wanted: str) -> RunFolder:
    """By id, name or unique prefix. Of several runs with one name: the live one, or else the newest."""
    folders = all_run_folders()
    if exact := [folder for folder in folders if folder.id == wanted]:
        return exact[0]
    known = summaries()
    named = [run for run in known if run.name == wanted]
    matches = [run for run in named if run.is_live] or named[-1:]
    matches = matches or [run for run in known if wanted and run.id.startswith(wanted)]
    if not matches:
        nor = f", and no host {wanted.partition(':')[0]!r}" if ":" in wanted else ""
        raise CockpitError(f"No run is called {wanted!r}{nor}. `ralph-cockpit status` lists them.")
    if len(matches) > 1:
        raise InputError(f"{wanted!r} fits {listing([run.id for run in matches], 5)}. Give the whole id.")
    return run_folder(matches[0].id)


def require_able(folder: RunFolder, operation: abilities.Operation = "change") -> Summary:
    # Its summary would call an unreadable run a failed one.
    store.Reader(folder)
    run = summary(folder)
    if obstacle := abilities.obstacle(run, operation):
        raise CockpitError(spelled(obstacle))
    return run


def wait(folder: RunFolder, timeout: float | None) -> Summary:
    wait_until(lambda: not summary(folder).is_live, timeout, slowest=0.1)
    return summary(folder)


def _stored_summary(folder: RunFolder) -> Summary | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        stored = msgspec.json.decode(folder.summary.read_bytes(), type=Summary)
        # A live run's activity lengthens the journal without changing the summary.
        if stored.is_live or stored.journal_size == folder.journal.stat().st_size:
            return stored
    return None


def _settled(folder: RunFolder) -> RunState:
    from ralph_tui.fleet import settling  # Rarely needed, and slow to import.

    try:
        return settling.settle(folder, timeout=0)
    except BusyError:
        return store.read_state(folder)

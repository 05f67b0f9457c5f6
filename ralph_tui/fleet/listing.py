"""Listing and finding runs. Nothing here changes one."""

from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, InputError, explain
from ralph_tui.system.text import listing


class NoSuchRunError(CockpitError):
    def __init__(self, wanted: str, hint: str = "") -> None:
        nor = f", and no host {wanted.partition(':')[0]!r}" if ":" in wanted else ""
        message = f"No run is called {wanted!r}{nor}. `ralph-cockpit status` lists them. {hint}"
        super().__init__(message.strip())
        self.wanted = wanted


def summary(folder: RunFolder) -> Summary:
    try:
        return store.read_summary(folder)
    except (CockpitError, OSError) as error:
        return unreadable(folder, error)


def unreadable(folder: RunFolder, error: Exception) -> Summary:
    """Return a summary that lists an unreadable run as a failed one, so that it does not hide the others."""
    return Summary(id=folder.id, name=folder.id, state="ended", outcome="failed", reason=explain(error))


def find(wanted: str) -> RunFolder:
    """Find a run by id, name or unique prefix. Of runs that share a name, take the live or the newest one."""
    if (folder := run_folder(wanted)) in (folders := all_run_folders()):
        return folder
    known = sorted(map(summary, folders), key=lambda run: run.created_at)
    named = [run for run in known if run.name == wanted]
    matches = [run for run in named if run.is_live and run_folder(run.id).is_held] or named[-1:]
    matches = matches or [run for run in known if wanted and run.id.startswith(wanted)]
    if not matches:
        raise NoSuchRunError(wanted)
    if len(matches) > 1:
        raise InputError(f"{wanted!r} fits {listing([run.id for run in matches], 5)}. Give the whole id.")
    return run_folder(matches[0].id)

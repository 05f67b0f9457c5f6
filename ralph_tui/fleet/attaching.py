"""Showing a run's pane, or the cockpit that is kept in tmux."""

from ralph_tui.journal.folder import RunFolder
from ralph_tui.system import tmux
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.handover import python_module

_COCKPIT = "cockpit"  # tmux.conf knows this name.


def attach_cockpit() -> None:
    if not tmux.is_running(_COCKPIT):
        tmux.spawn(_COCKPIT, python_module("ralph_tui"), keep_when_ended=False)
    tmux.attach(_COCKPIT)


def require_pane(folder: RunFolder) -> None:
    if not tmux.exists(folder.id):
        raise CockpitError(f"{folder.id} has no pane. `ralph-cockpit logs {folder.id}` tells its story.")


def attach_run(folder: RunFolder) -> None:
    require_pane(folder)
    tmux.attach(folder.id)

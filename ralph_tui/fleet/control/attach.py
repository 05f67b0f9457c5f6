"""Showing a run's pane, or the cockpit that is kept in tmux."""

from ralph_tui.system import tmux
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.interpreter import python_module

_COCKPIT = "cockpit"  # tmux.conf knows this name.


def attach_cockpit() -> None:
    if not tmux.is_running(_COCKPIT):
        tmux.spawn(_COCKPIT, python_module("ralph_tui"), keep_when_ended=False)
    tmux.attach(_COCKPIT)


def attach_run(run_id: str) -> None:
    if not tmux.exists(run_id):
        raise CockpitError(f"{run_id} has no pane. `ralph-cockpit logs {run_id}` shows what it did.")
    tmux.attach(run_id)

"""Giving a run its runner, in a tmux pane or in the foreground."""

from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox, queue, store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.runner.keeper import Keeper, pane_command
from ralph_tui.system import processes, tmux
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.platforms.interface import Mark
from ralph_tui.system.polling import wait_until

_LAUNCH_TIMEOUT = 60


def launch(folder: RunFolder, foreground: bool = False) -> Keeper | None:
    """Start a runner, and wait until it has taken the journal. The caller holds the command lock."""
    reader = store.Reader(folder)
    launches = reader.catch_up().lifecycle.launches
    origin = reader.state.origin
    module = f"ralph_tui.{origin.kind.runner}"
    _join_queue(folder, origin)

    def launched() -> bool:
        return reader.catch_up().lifecycle.launches > launches

    mark = Mark.of(folder.path)
    keeper = Keeper(mark, module, foreground=True) if foreground else None
    try:
        if keeper is None:
            tmux.spawn(folder.id, pane_command(mark, module))
        for _ in range(_LAUNCH_TIMEOUT):
            if wait_until(launched, timeout=1, slowest=0.01):
                return keeper
            if inbox.has_halt(folder) and not processes.of_runs([folder.path]):
                raise CockpitError("The emergency stop ended it as it started. Start it again.")
            if (keeper.runner.poll() is not None) if keeper else not tmux.is_running(folder.id):
                break
        if launched():
            return keeper
        cause = "see above" if keeper else tmux.last_words(folder.id)
        raise CockpitError(f"The runner did not start: {cause}")
    except BaseException:
        processes.end(lambda: processes.of_runs([folder.path]))
        queue.leave(folder)
        if keeper is None:
            tmux.remove(folder.id)
        raise


def _join_queue(folder: RunFolder, origin: ev.Created) -> None:
    """Queue the run. This precedes its runner's start, so runs queue in the order of their commands."""
    queue.leave(folder)
    if origin.kind.is_steered and origin.kind.stands_alone:
        queue.join(folder)

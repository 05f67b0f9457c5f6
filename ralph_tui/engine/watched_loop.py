"""Finding the processes of an external loop, and stopping it."""

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Outcome
from ralph_tui.system import platforms, processes
from ralph_tui.system.files import write_atomically

PLUGIN_FILE = ".claude/ralph-loop.local.md"
ONLY_CANCELLED = "You cancelled the plugin's loop. An iteration under way goes on."
PARTLY_FROZEN = (
    "tmux lets no pane's first process stop, so only what that starts is frozen. This holds a shell loop, "
    "but not an agent that is itself that process."
)


def state_file(loop: Watched) -> Path:
    return Path(loop.folder) / PLUGIN_FILE


def processes_of(loop: Watched | None) -> set[int]:
    return processes.tree_of(*loop.process) if loop and loop.process else set()


def unfreezable(loop: Watched | None) -> set[int]:
    """Return the loop's process if it is the first of a tmux pane, since tmux would continue it at once."""
    if loop and loop.process and platforms.current.parent_name(loop.process[0]).startswith("tmux"):
        return {loop.process[0]}
    return set()


def is_over(loop: Watched) -> bool:
    """Tell whether the loop has ended. Returns False when that cannot be known."""
    return not state_file(loop).exists() if loop.plugin else bool(loop.process and not processes_of(loop))


def register(folder: RunFolder, loop: Watched) -> None:
    """Put the loop within reach of the emergency stop, which reads no journal."""
    write_atomically(folder.watched, msgspec.json.encode(loop))


def registered(folder: RunFolder) -> Watched | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(folder.watched.read_bytes(), type=Watched)
    return None


def cancel_plugin(folder: RunFolder, loop: Watched) -> None:
    """Cancel the plugin's loop by removing its state file, of which the run keeps a copy.

    The plugin then lets the session end, after the iteration that it is in.
    """
    if loop.plugin:
        with suppress(OSError):
            shutil.copy2(state_file(loop), folder.path)
        state_file(loop).unlink(missing_ok=True)


def end(folder: RunFolder, loop: Watched) -> str | None:
    """End the loop now, as far as it can be reached. Returns what goes on."""
    going_on = out_of_reach(loop)
    if loop.session and (loop.session.job or not loop.process):
        from ralph_tui.agents.sessions import ending  # The emergency stop should not wait for its imports.

        if loop.session.job:
            ending.stop_job(loop.session)
        else:
            going_on = ending.stop_thread(loop.session)
    if loop.process and is_an_agent(loop):
        processes.end_politely(*loop.process)
    processes.end(lambda: processes_of(loop))
    cancel_plugin(folder, loop)
    return (
        f"Its process {loop.process[0]} could not be ended."
        if loop.process and processes_of(loop)
        else going_on
    )


def is_an_agent(loop: Watched) -> bool:
    """Tell whether the loop's process is an agent's own, which may have a terminal to put back."""
    return bool(loop.session or loop.plugin)


def out_of_reach(loop: Watched) -> str | None:
    """Say what goes on after an emergency stop or a kill, if the loop's process is not known."""
    if loop.can_be_ended:
        return None
    if loop.plugin:
        return "Its plugin is cancelled, but its process is not known, so the current iteration goes on."
    return "Its process is not known, so the loop itself goes on."


def release(folder: RunFolder, loop: Watched, outcome: Outcome) -> str | None:
    """Let go of the loop as the watching ends, and end it too after a kill or an emergency stop.

    Returns what still goes on, if the loop was to be ended. A loop whose observer died stays registered.
    """
    going_on = end(folder, loop) if outcome in ("killed", "halted") else None
    processes.thaw(lambda: processes_of(loop))
    if outcome not in ("interrupted", "failed"):
        folder.watched.unlink(missing_ok=True)
    return going_on

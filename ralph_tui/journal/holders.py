"""The locks that show who holds a run. They are not in `folder`, which is too heavy for the keeper."""

from pathlib import Path

from ralph_tui.system.locks import is_locked

WRITER_LOCK = "writer.lock"
COMMAND_LOCK = "command.lock"


def is_held(run_folder: Path) -> bool:
    return is_locked(run_folder / WRITER_LOCK) or is_locked(run_folder / COMMAND_LOCK)

"""The user's text editor."""

import os
import shutil
import subprocess
from pathlib import Path

from ralph_tui.system.errors import CockpitError


def chosen() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR")


def edit(path: Path, within: Path | None = None) -> None:
    editor = chosen() or next(filter(shutil.which, ("editor", "nano", "vi")), None)
    if editor is None:
        raise CockpitError("No editor was found. Set $EDITOR, for example to nano.")
    # Through the shell, as git does it: the variable may hold options.
    status = subprocess.run(["sh", "-c", f'{editor} "$1"', "editor", path], cwd=within).returncode
    if status:
        raise CockpitError(f"The editor ({editor}) exited {status}. Check $EDITOR.")

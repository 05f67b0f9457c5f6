"""Reading HEAD from git's own files. An iteration asks for it four times, and each call of git is a process.

gitrepository-layout(5) describes them. Only the usual case is read: a branch that has a file of its own.
"""

import os
import re
from pathlib import Path

from ralph_tui.journal.records import CommitId
from ralph_tui.system.files import read_if_present

is_object_id = re.compile(r"[0-9a-f]{40,64}").fullmatch


def read(top: Path) -> tuple[CommitId, str] | None:
    """The commit and the branch. None if git has to be asked, as for a detached HEAD or a packed branch."""
    own = own_folder(top)
    reference = _line(own / "HEAD").removeprefix("ref: ")
    if not reference.startswith("refs/heads/"):
        return None
    commit = _line(own / _line(own / "commondir") / reference)
    return (CommitId(commit), reference.removeprefix("refs/heads/")) if is_object_id(commit) else None


def own_folder(top: Path) -> Path:
    """Where git keeps this work tree's HEAD: its .git folder, or the folder that its .git file names."""
    return top / (_line(top / ".git").removeprefix("gitdir: ") or ".git")


def _line(file: Path) -> str:
    return os.fsdecode(read_if_present(file) or b"").rstrip("\n")

"""New files that git ignores and that the agent wrote. No checkpoint holds them, so they must be named."""

import os
from bisect import bisect
from pathlib import Path
from stat import S_ISREG

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import paths
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.journal.state import RunState
from ralph_tui.system.files import walk
from ralph_tui.workspace import file_names
from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.snapshots import Snapshots

_MARKS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
# A file's timestamp can be this many seconds behind the clock.
_LAG = 0.01


def written_by_the_agent(snapshots: Snapshots, state: RunState, brief: Brief) -> list[str]:
    """Return the new ignored files that the agent wrote. The name of a folder ends in a slash.

    Caches, builds and what the setup or the check made are left out.
    """
    top, kind, periods = snapshots.git.folder, Classifier(brief).kind, state.lifecycle.own_periods

    def is_by_a_command(moment: float) -> bool:
        place = bisect(periods, moment + _LAG, key=lambda period: period[0])
        return place > 0 and moment <= periods[place - 1][1] - _LAG

    def is_work(name: str) -> bool:
        is_old = snapshots.is_protected(os.fsencode(name.removesuffix("/")))
        if (
            is_old
            or kind(name) is not Kind.WORK
            or paths.is_installed_or_built(name)
            or _is_a_cache(top / name)
        ):
            return False
        files = [(path, stat) for path, stat in walk(top / name) if S_ISREG(stat.st_mode)]
        own = [Path(path) for path, stat in files if not is_by_a_command(stat.st_ctime)]
        # Where a command writes too, the agent has most likely only run that command itself.
        if len(own) < len(files):
            return False
        return any(kind(str(file.relative_to(top))) is Kind.WORK and _is_text(file) for file in own)

    return [readable(os.fsencode(name)) for name in file_names.ignored(snapshots.git) if is_work(name)]


def _is_a_cache(path: Path) -> bool:
    return any(os.path.lexists(path / mark) for mark in _MARKS_OF_A_CACHE)


def _is_text(file: Path) -> bool:
    """Tell whether the file is text. A binary file, such as a compiler's output, is not work."""
    try:
        with file.open("rb") as opened:
            return b"\0" not in opened.read(8000)
    except OSError:
        return False

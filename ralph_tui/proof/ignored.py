"""The ignored files of a run, which can make its check pass where a clean checkout fails."""

import filecmp
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from ralph_tui.engine.held import Run
from ralph_tui.evidence.paths import Classifier, Kind
from ralph_tui.system.files import walk
from ralph_tui.workspace import file_names
from ralph_tui.workspace.changes import readable

_MOST_COMPARED = 5000


def changed(run: Run) -> list[str]:
    """Return the ignored files written since the first iteration began. A large new folder is one name."""
    return _shortened(run, _written(run))


def differing(run: Run, clean: Path) -> list[str]:
    """Return those of the changed files that a clean checkout lacks, or has with other content."""
    written = _written(run)[:_MOST_COMPARED]
    return _shortened(run, (path for path in written if not _is_same(run.files.folder / path, clean / path)))


def _written(run: Run) -> list[str]:
    top, since, kind = run.files.folder, run.state.progress.began_at, Classifier(run.brief).kind

    def matters(path: str) -> bool:
        """Tell whether a file can explain a result. Installed packages can, and tools' caches cannot."""
        return kind(path.replace("node_modules/", "")) not in (Kind.CACHE, Kind.NOTES)

    tops = (top / name for name in file_names.ignored(run.files.git) if matters(name))
    files = (
        path for each in tops for path, stat in walk(each) if S_ISREG(stat.st_mode) and stat.st_ctime > since
    )
    return sorted(filter(matters, (os.path.relpath(path, top) for path in files)))


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return filecmp.cmp(one, other, shallow=False)
    return False


def _shortened(run: Run, paths: Iterable[str]) -> list[str]:
    ignored = set(file_names.ignored(run.files.git))
    by_top: dict[str, list[str]] = {}
    for path in paths:
        folders = (f"{folder}/" for folder in Path(path).parents)
        by_top.setdefault(next(filter(ignored.__contains__, folders), path), []).append(path)
    groups = (files if len(files) <= 5 else [os.path.commonpath(files) + "/"] for files in by_top.values())
    return [readable(os.fsencode(name)) for group in groups for name in group]

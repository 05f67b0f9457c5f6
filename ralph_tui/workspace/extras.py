"""Copying files that git ignores from the user's checkout, which a new worktree lacks."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from stat import S_ISLNK

from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import walk
from ralph_tui.system.text import last_line
from ralph_tui.workspace import file_names
from ralph_tui.workspace.git import Git

# Both share blocks with the original where the file system can. They are several times as fast as shutil.
_COPY = ("cp", "-Rpc") if sys.platform == "darwin" else ("cp", "-a", "--reflink=auto")
_LARGEST_COPIED = 100_000_000
# CMake's build files, and the scripts and editable installs of a virtual environment or of node_modules.
_HOLDS_ABSOLUTE_PATHS = re.compile(
    r"/(?:CMakeCache\.txt|CMakeFiles/.*|Makefile|\.?bin/[^/]+|__editable__[^/]*"
    r"|[^/]+\.(?:cmake|ninja|tcl|pth|egg-link))$"
)
_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
_AT_THE_TOP = (
    ".claude/CLAUDE.md",
    *(f".claude/{kind}" for kind in ("rules", "skills", "agents", "commands")),
)


def named_by(repo: Path, patterns: Sequence[str]) -> list[Path]:
    """Return the ignored files and folders among those that `copy` names, relative to the repository."""
    named = [path.relative_to(repo) for pattern in patterns for path in _matches(repo, pattern)]
    if not named:
        return []
    ignored = _ignored(repo, named)
    inside = [path for path in ignored if any(path.is_relative_to(each) for each in named)]
    around = [path for path in named if not ignored.isdisjoint(path.parents)]
    return sorted({*inside, *around})


def copy(repo: Path, workdir: Path, paths: Iterable[Path]) -> None:
    """Copy these files and folders. Whatever the worktree has already stays as it is."""
    for source, target in _missing(repo, workdir, paths, within=set()):
        if failure := _copy(source, target):
            raise CockpitError(f"copy: {failure}. Make it readable, or take it out of the brief.")


def transplant(repo: Path, workdir: Path, paths: Sequence[Path]) -> None:
    """Copy files so that the copies refer to the worktree wherever the originals refer to the repository.

    Nobody has chosen these files, so one that cannot be read is skipped, and a huge one is only linked to.
    """
    files = [entry for path in paths for entry in walk(repo / path)]
    huge = {path for path, stat in files if stat.st_size > _LARGEST_COPIED}
    within = {folder for path in huge for folder in Path(path).parents}
    for source, target in _missing(repo, workdir, paths, within):
        if str(source) in huge:
            target.symlink_to(source)
        else:
            _copy(source, target)
    for path, stat in files:
        if (_HOLDS_ABSOLUTE_PATHS.search(path) or S_ISLNK(stat.st_mode)) and path not in huge:
            _repoint(workdir / Path(path).relative_to(repo), repo, workdir)


def with_folder_replaced(text: str, folder: str, other: str) -> str:
    """Replace a folder's path in a text, but only as a whole path: /a is not in /b/a or /a-b."""
    return re.sub(rf"(?:(?<![\w.-])|(?<=-[IL])){re.escape(folder)}(?![\w.-])", lambda _: other, text)


def _matches(repo: Path, pattern: str) -> list[Path]:
    matched = [repo / pattern] if (repo / pattern).exists() else sorted(repo.glob(pattern))
    if not matched:
        raise InputError(f"copy: {pattern} is not in {repo}. Create it, or take it out of the brief.")
    return matched


def _ignored(repo: Path, named: Sequence[Path]) -> set[Path]:
    """Return what git ignores in or above these paths. A submodule answers for its own files."""
    # git refuses a path that lies in a submodule or behind a link, so it is asked about their tops.
    tops = sorted({path.parts[0] if path.parts else "." for path in named})
    pathspecs = (f":(literal){top}" for top in tops)
    status = Git.at_top(repo).without_locks().status("--ignored=matching", "--", *pathspecs)
    found = {Path(os.fsdecode(entry[3:])) for entry in status if entry.startswith(b"!!")}
    for path in named:
        inner = next((up for up in (path, *path.parents)[-2::-1] if (repo / up / ".git").exists()), None)
        if inner and found.isdisjoint([inner, *inner.parents]):
            found |= {inner / each for each in _ignored(repo / inner, [path.relative_to(inner)])}
    return found


def _missing(
    repo: Path, workdir: Path, paths: Iterable[Path], within: set[Path]
) -> Iterator[tuple[Path, Path]]:
    """Yield each source that has no target yet. The folders in `within` are gone through entry by entry."""
    for path in paths:
        source, target = repo / path, workdir / path
        above = (workdir / folder for folder in path.parents[:-1])
        if any(folder.is_symlink() or folder.is_file() for folder in above) or target.is_symlink():
            continue
        if source.is_dir() and (target.is_dir() or source in within):
            yield from _missing(repo, workdir, (path / each.name for each in source.iterdir()), within)
        elif source.exists() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            yield source, target


def _copy(source: Path, target: Path) -> str:
    """Copy a file or a folder, and return what went wrong, if anything.

    A link is followed here, but none within a folder is.
    """
    if source.is_file():
        try:
            shutil.copy2(source, target)
        except PermissionError:
            return f"{source} cannot be read"
    elif source.is_dir():
        command = [*_COPY, source.resolve(), target]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        return last_line(done.stderr).removeprefix("cp: ") if done.returncode else ""
    return ""


def _repoint(file: Path, repo: Path, workdir: Path) -> None:
    if file.is_symlink():
        if (goal := file.readlink()).is_relative_to(repo):
            file.unlink()
            file.symlink_to(workdir / goal.relative_to(repo))
    elif file.is_file() and os.access(file, os.W_OK):
        content, times = file.read_bytes(), file.stat()
        if bytes(repo) in content and b"\0" not in content:
            file.write_bytes(os.fsencode(with_folder_replaced(os.fsdecode(content), str(repo), str(workdir))))
            os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


def copy_instructions(repo: Path, workdir: Path) -> None:
    """Copy the agents' instruction files, such as CLAUDE.md, that the worktree lacks.

    Only those that it ignores are copied, so that none can become the run's work.
    """
    # A folder that is ignored whole, such as node_modules, holds other people's instructions.
    found = [repo / name for name in file_names.ignored(Git.at_top(repo)) if Path(name).name in _NAMES]
    for top in (repo / name for name in _AT_THE_TOP):
        found += [top] if top.is_symlink() else [top, *top.rglob("*")]
    names = (path.relative_to(repo) for path in found if path.exists())
    # git refuses the whole question if one path in it lies behind a link.
    reachable = (
        name for name in names if not any((workdir / each).is_symlink() for each in name.parents[:-1])
    )
    missing = [name for name in reachable if not os.path.lexists(workdir / name)]
    for name in file_names.among_ignored(Git.at_top(workdir), map(str, missing)):
        source, target = repo / name, workdir / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copy2(source, target)
        elif source.is_symlink():
            target.symlink_to(source.resolve())

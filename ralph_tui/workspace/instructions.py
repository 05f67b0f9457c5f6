"""The agents' instruction files that git ignores, and that a worktree would therefore lack."""

import os
import shutil
from pathlib import Path

from ralph_tui.workspace import file_names
from ralph_tui.workspace.git import Git

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
_AT_THE_TOP = (
    ".claude/CLAUDE.md",
    *(f".claude/{kind}" for kind in ("rules", "skills", "agents", "commands")),
)


def copy_ignored(repo: Path, workdir: Path) -> None:
    """Only those that the worktree ignores too, so that none can become the run's work."""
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

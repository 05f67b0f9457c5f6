"""Advice on a brief, against the files of its repository. Nothing is run."""

from pathlib import Path

from msgspec.structs import replace

from ralph_tui.authoring import advice
from ralph_tui.authoring.advice import Advice
from ralph_tui.brief.source import BriefSource
from ralph_tui.config import settings
from ralph_tui.system.errors import InputError
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git


def advice_on(source: BriefSource, where: Path) -> list[Advice]:
    try:
        files = files_of(worktrees.top_of(where))
    except InputError:
        files = None
    return advice.advise(replace(source, defaults=settings.load().defaults), files)


def files_of(repo: Path) -> tuple[str, ...]:
    """Ignored files are included, since a brief may well forbid `.env`."""
    git = Git.at_top(repo)
    return (*file_names.files(git), *file_names.ignored(git))

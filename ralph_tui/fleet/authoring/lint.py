"""Checking a brief against the files of its repository, for advice. Nothing is run."""

from pathlib import Path

from msgspec.structs import replace

from ralph_tui.brief import settings
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring import advice, task_order
from ralph_tui.fleet.authoring.advice import Advice
from ralph_tui.fleet.authoring.task_order import TaskOrder
from ralph_tui.system.errors import InputError
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git


def examine(source: BriefSource, where: Path) -> tuple[list[Advice], list[TaskOrder]]:
    source = replace(source, defaults=settings.load().defaults)
    try:
        repo = worktrees.top_of(where)
        files = _files_of(repo)
    except InputError:
        repo, files = where, None
    found = advice.advise(source, files)
    orders, on_tasks = task_order.of_brief(source.resolve(), repo)
    return [*found, *on_tasks], orders


def _files_of(repo: Path) -> tuple[str, ...]:
    """Return the repository's files. Ignored ones are included, since a brief may well forbid `.env`."""
    git = Git.at_top(repo)
    return (*file_names.files(git), *file_names.ignored(git))

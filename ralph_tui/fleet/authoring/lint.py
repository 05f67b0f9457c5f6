"""Checking a brief against the files of its repository, for advice. Nothing is run."""

import re
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.brief import settings
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.tasks import labels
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
    if as_a_list := _as_a_list(source, repo):
        orders, on_tasks = task_order.of_brief(as_a_list, repo)
        return on_tasks, orders
    found = advice.advise(source, files)
    orders, on_tasks = task_order.of_brief(source.resolve(), repo)
    return [*found, *on_tasks], orders


def _as_a_list(source: BriefSource, repo: Path) -> Brief | None:
    """Return a plan's brief for the file, if it has no keys and is itself a list whose tasks have checks."""
    file = Path(source.path or "/")
    if source.overrides or source.written().keys() != {"task"} or not file.is_relative_to(repo):
        return None
    has_checks = any(
        labels.has_bare_check(line) or labels.check_in(line.strip()) for line in source.text.split("\n")
    )
    has_boxes = re.search(r"(?m)^\s*[-*] \[.\] ", source.text)
    return (
        Brief(tasks=str(file.relative_to(repo)), parallel=3, task_checks=True)
        if has_checks and has_boxes
        else None
    )


def _files_of(repo: Path) -> tuple[str, ...]:
    """Return the repository's files. Ignored ones are included, since a brief may well forbid `.env`."""
    git = Git.at_top(repo)
    return (*file_names.files(git), *file_names.ignored(git))

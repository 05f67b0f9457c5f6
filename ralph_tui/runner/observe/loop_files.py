"""Finding the task list and the work log of a loop that has no brief."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ralph_tui.brief.tasks import tracking
from ralph_tui.system.files import modified_at, read_if_present
from ralph_tui.workspace import checkout, history
from ralph_tui.workspace.git import Git

_TASK_FILE = re.compile(
    r"(?i)(?:^|/)(?:@?(?:prd\.(?:json|md)|(?:implementation_plan|fix_plan|ralph_task|todo|tasks|plan)\.md)"
    r"|tasks\.(?:json|ya?ml)|\.beads/issues\.jsonl|plans/[^/]+\.md)$"
)
# Editors keep their own tasks.json.
_NOT_A_PLAN = re.compile(r"(?i)(?:^|/)(?:\.vscode|\.zed|node_modules|templates?)/")
_FILED_AWAY = re.compile(r"(?i)(?:^|/)(?:archived?|completed|finished|done)/")
_WORK_LOG = re.compile(r"(?:^|/)(?:log\.md|progress\.(?:txt|md))$", re.IGNORECASE)
_MOST_COMPARED = 40


def by_name(paths: list[str], versions: Callable[[str], Iterable[bytes | None]]) -> dict[str, str]:
    """Return the brief's keys for the first task list and the first work log among the paths.

    A task list counts if one of its versions has tasks.
    """

    def has_tasks(path: str) -> bool:
        return any(tracking.follow(path, data, None).readable for data in versions(path))

    return _keys(next(filter(has_tasks, _task_files(paths)), None), paths)


def in_use(repo: Path, folder: Path, paths: list[str]) -> dict[str, str]:
    """Return the brief's keys for the task list and the work log that a loop in this folder uses."""

    def is_outside(path: str) -> bool:
        return not (repo / path).is_relative_to(folder)

    git, nearest = Git.at_top(repo), sorted(paths, key=lambda path: (is_outside(path), path.count("/")))
    candidates = [path for path in _task_files(nearest) if not _FILED_AWAY.search(path)]
    times, branch = _last_changes(git, candidates), (git.branch() or "").rpartition("/")[2]

    def distance(path: str) -> tuple[bool, bool, float]:
        """Rank a list by its folder, the branch's name and its age.

        spec-kit gives a feature's branch and its folder the same name.
        """
        return is_outside(path), branch not in path.removesuffix(".md").split("/"), -times.get(path, 0)

    ranks = {}
    for path in sorted(candidates, key=distance)[:_MOST_COMPARED]:
        tasks = tracking.first(path, lambda file: read_if_present(repo / file))
        if tasks.readable:
            outside, *rest = distance(path)
            ranks[path] = (outside, not tasks.open, bool(tasks.problem), *rest, not tasks.done)
    return _keys(min(ranks, key=ranks.__getitem__, default=None), nearest)


def _task_files(paths: list[str]) -> list[str]:
    return [path for path in paths if _TASK_FILE.search(path) and not _NOT_A_PLAN.search(path)]


def _last_changes(git: Git, paths: list[str]) -> dict[str, float]:
    """Return when each file last changed.

    A checkout gives all files the same time, so a committed file gets the time of its commit.
    """
    if len(paths) < 2:
        return {}
    committed, dirty = history.last_changed(git, paths), checkout.dirty_paths(git)
    written = {path: modified_at(git.folder / path) for path in paths}
    return written | {path: time for path, time in committed.items() if path not in dirty}


def _keys(tasks: str | None, paths: list[str]) -> dict[str, str]:
    found = {"tasks": tasks, "work_log": next(filter(_WORK_LOG.search, paths), None)}
    return {key: path for key, path in found.items() if path}

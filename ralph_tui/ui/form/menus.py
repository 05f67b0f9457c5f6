"""What the form's menus offer: repositories, starting points and agents."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.widget import Widget

from ralph_tui.agents.catalog import AGENTS, BUILT_IN
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.errors import CockpitError
from ralph_tui.ui.form.menu import Item, Menu, matching
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git

NO_BRANCH = "no branch"
_MOST_FOLDERS = 50


def from_home(folder: Path) -> str:
    return str("~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder)


def repositories(
    known: Sequence[str], current: Path | None, choose: Callable[[Path], object], below: Widget | None = None
) -> Menu:
    listed: dict[Path, Item] = {}
    for folder in dict.fromkeys([*filter(None, [current]), *map(Path, known)]):
        with suppress(CockpitError, OSError):
            repo = worktrees.top_of(folder)
            name = f"{repo.name} ({Git.at_top(repo).branch() or NO_BRANCH})"
            listed[repo] = Item(name, partial(choose, repo), from_home(repo), repo == current)

    def items_for(typed: str) -> list[Item]:
        found = matching(list(listed.values()), typed)
        if not typed:
            return found
        folder = _as_path(typed)
        itself = Item(typed, partial(choose, folder), "this folder", completion=typed.rstrip("/") + "/")
        inside = [Item(path, partial(choose, _as_path(path)), completion=path) for path in _folders(typed)]
        with suppress(OSError):
            if "/" in typed and folder.is_dir():
                return [itself, *(item for item in inside if item.title != itself.completion)]
        return [*found, *inside] or [itself]

    return Menu("In which repository?", items_for, below, "Type a name or a folder; Tab completes")


def starting_points(
    writer: BriefWriter,
    current: StartingPoint | None,
    choose: Callable[[StartingPoint], object],
    below: Widget,
) -> Menu:
    items = [
        Item(point.title, partial(choose, point), writer.goal_of(point), point is current)
        for point in sorted(writer.starting_points, key=lambda point: point.kind != "new")
    ]
    return Menu("Start from", partial(matching, items), below)


def agents(current: str, choose: Callable[[str], object], below: Widget) -> Menu:
    missing = [agent for agent in BUILT_IN if not shutil.which(agent.name)]
    items = [
        Item(name, partial(choose, name), agent.title + ", not on PATH" * (agent in missing), name == current)
        for name, agent in AGENTS.items()
    ]
    return Menu("Agent", partial(matching, items), below)


def _as_path(typed: str) -> Path:
    try:
        return Path(typed).expanduser().absolute()
    except RuntimeError:  # A user's name after ~ that is only half typed.
        return Path(typed).absolute()


def _folders(typed: str) -> list[str]:
    """Return the folders that the typed path could be completed to."""
    parent, slash, beginning = typed.rpartition("/")
    try:
        with os.scandir(_as_path(parent + slash)) as entries:
            names = [entry.name for entry in entries if entry.name.startswith(beginning) and entry.is_dir()]
    except (OSError, ValueError):
        return []
    visible = sorted(name for name in names if beginning or not name.startswith("."))
    return [f"{parent}{slash}{name}/" for name in visible[:_MOST_FOLDERS]]

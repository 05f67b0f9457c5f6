"""Watching a loop that something else runs."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralph_tui.brief import editing, settings
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import Brief, keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.engine import watched_loop
from ralph_tui.fleet.control import start
from ralph_tui.fleet.requests import Request
from ralph_tui.journal.records import Watched
from ralph_tui.runner.observe import leftover, loop_files, plugin_state
from ralph_tui.runner.observe.plugin_state import PluginState
from ralph_tui.system import platforms, processes
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import fingerprint, read_if_present, write_atomically
from ralph_tui.system.text import listing
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git

_PLUGIN_KEYS = ("task", "max_iterations")
_DEFAULT_LIMITS = ["retry", *(name for name, key in keys_with(Trait.LIMIT).items() if key.default)]
_WITHOUT_LIMITS: dict[str, Raw] = {"workspace": "in-place", **dict.fromkeys(_DEFAULT_LIMITS, "none")}


class Watch(Request[str]):
    """Start watching an external loop. Returns the id of the run that observes the loop."""

    folder: str
    settings: dict[str, Any] = {}
    pid: int | None = None

    def perform(self) -> str:
        repo, folder = worktrees.top_of(where := Path(self.folder).expanduser()), where.resolve()
        is_plugin = (folder / watched_loop.PLUGIN_FILE).exists() and not leftover.is_in(folder)
        loop = Watched(folder=str(folder), plugin=is_plugin, process=_process(self.pid))
        _require_watchable(self.settings, replace(loop, plugin=False))
        given = _source(repo, loop).with_overrides(self.settings)
        return start.create(given, repo, start.Beginning(), watched=loop).folder.id


def pass_on(loop: Watched, brief: Brief, changed: Collection[str]) -> None:
    """Write a change of the brief to the plugin's state file."""
    _require_watchable(changed, loop)
    lines = {
        "max_iterations": str(brief.max_iterations or 0),
        "completion_promise": f'"{brief.completion_promise}"',
    }
    lines = {key: value for key, value in lines.items() if key in changed}
    file = watched_loop.state_file(loop)
    while loop.plugin and (lines or "task" in changed):
        seen = fingerprint(file)
        try:
            text = plugin_state.rewritten(_state_text(file), lines, brief.task if "task" in changed else None)
        except ValueError as error:
            raise InputError(f"{file}: {error}.") from None
        # The plugin may have counted an iteration meanwhile.
        if fingerprint(file) == seen:
            return write_atomically(file, text, like_a_user=True)
    return None


def require_still_there(loop: Watched) -> None:
    """Refuse to watch again a loop that has ended."""
    if loop.plugin:
        _state_text(watched_loop.state_file(loop))
    elif loop.process and not watched_loop.processes_of(loop):
        raise CockpitError("Its process has ended. Start the loop again yourself, and watch it anew.")


def _state_text(file: Path) -> bytes:
    if (data := read_if_present(file)) is None:
        raise CockpitError(f"The plugin's loop is over: {file} is gone. Start it again in Claude Code.")
    return data


def _process(pid: int | None) -> tuple[int, str] | None:
    birth = platforms.current.birth(pid) if pid and pid > 1 and processes.may_signal(pid) else None
    if pid is not None and birth is None:
        raise InputError(f"--pid: you have no process {pid}. Give the id of the loop's shell, from `ps`.")
    return (pid, birth) if pid and birth else None


def _require_watchable(keys: Collection[str], loop: Watched) -> None:
    usable = (*keys_with(Trait.WATCH), *(_PLUGIN_KEYS if loop.plugin else ()))
    if unused := [key for key in keys if key not in usable]:
        raise InputError(f"{listing(unused)} cannot apply to a loop that is only watched. Leave that out.")


def _source(repo: Path, loop: Watched) -> BriefSource:
    known = file_names.files(Git.at_top(repo)) + file_names.ignored(Git.at_top(repo))
    found = loop_files.in_use(repo, Path(loop.folder), known)
    given = {"task": f"The loop in {loop.folder}. Something else runs it, so only the keys above can change."}
    given |= _plugin_state(loop).brief_keys if loop.plugin else {}
    keys = {"name": Path(loop.folder).name} | found | given
    source = editing.with_keys(BriefSource("watched.md", "---\n---\n"), keys)
    notify = {key: raw for key, raw in settings.load().defaults.items() if key in ("notify", "log_level")}
    return replace(source, defaults=notify | _WITHOUT_LIMITS)


def _plugin_state(loop: Watched) -> PluginState:
    try:
        return plugin_state.read(_state_text(watched_loop.state_file(loop)))
    except ValueError as error:
        cause = f"{watched_loop.state_file(loop)} is not a state file of the Ralph plugin: {error}."
        raise InputError(f"{cause} Move it away to follow the commits.") from None

"""Watching a loop that something else runs."""

from collections.abc import Collection
from contextlib import suppress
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
from ralph_tui.fleet.views import sessions
from ralph_tui.journal import events as ev
from ralph_tui.journal import inbox
from ralph_tui.journal.elsewhere import Session, Watched
from ralph_tui.journal.folder import RunFolder
from ralph_tui.runner.observe import leftover, loop_files, plugin_state
from ralph_tui.runner.observe.plugin_state import PluginState
from ralph_tui.system import platforms, processes
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import fingerprint, read_if_present, write_atomically
from ralph_tui.system.text import count, listing, one_line
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git

NO_SESSION = "none"
NO_GOAL = "Something else runs it, so only the keys above can change."
_PLUGIN_KEYS = ("task", "max_iterations")
_DEFAULT_LIMITS = ["retry", *(name for name, key in keys_with(Trait.LIMIT).items() if key.default)]
_WITHOUT_LIMITS: dict[str, Raw] = {"workspace": "in-place", **dict.fromkeys(_DEFAULT_LIMITS, "none")}


class Watch(Request[str]):
    """Start watching an external loop. Returns the id of the run that observes the loop."""

    folder: str
    settings: dict[str, Any] = {}
    pid: int | None = None
    session: str | None = None
    """The id of the session to follow, or `none` for the commits. By default it is the one in the folder."""

    def perform(self) -> str:
        chosen = sessions.find(self.session) if self.session not in (None, NO_SESSION) else None
        where = Path(chosen.folder if chosen else self.folder).expanduser()
        repo, folder = worktrees.top_of(where), where.resolve()
        is_plugin = (folder / watched_loop.PLUGIN_FILE).exists() and not leftover.is_in(folder)
        loop = Watched(folder=str(folder), plugin=is_plugin, process=_process(self.pid))
        _require_watchable(self.settings, replace(loop, plugin=False))
        here = [each for each in sessions.ListSessions().perform() if _works_in(each, repo)]
        if session := chosen if self.session else _session_of(loop, here):
            loop = replace(loop, folder=session.folder, process=session.process, session=session.address)
        given = _source(repo, loop, session).with_overrides(self.settings)
        others = [each for each in here if session and each.address != session.address]
        beginning = start.Beginning(prepare=lambda run: _note_company(run, others))
        return start.create(given, repo, beginning, watched=loop).folder.id


def _works_in(session: Session, repo: Path) -> bool:
    with suppress(CockpitError, OSError):
        return Path(session.folder).is_relative_to(repo) and worktrees.top_of(Path(session.folder)) == repo
    return False


def _session_of(loop: Watched, here: list[Session]) -> Session | None:
    """Return the session that the user means, or None for a loop that is followed by its commits."""
    if loop.process:
        return next((each for each in here if each.process == loop.process), None)
    if loop.plugin:
        named = _plugin_state(loop).session
        fitting = [
            each for each in here if named in (None, each.address.id) and each.address.agent == "claude"
        ]
        return fitting[0] if len(fitting) == 1 else None
    # One call of a shell loop ends with its iteration.
    lasting = [each for each in here if each.goal or not each.is_one_call]
    lasting = [each for each in lasting if Path(each.folder).is_relative_to(loop.folder)]
    if lasting[1:]:
        choices = "".join(f"\n  --session {each.address.id}   {sessions.title_of(each)}" for each in lasting)
        raise InputError(
            f"{count(len(lasting), 'session')} are live in {loop.folder}. Choose one:{choices}"
            f"\n  --session {NO_SESSION}   only the commits"
        )
    return next(iter(lasting), None)


def _note_company(run: RunFolder, others: list[Session]) -> None:
    if others:
        names = listing([f"“{sessions.title_of(each)}”" for each in others])
        inbox.post(run, ev.Noted(f"It shares its files with {names}, whose edits will count as its own."))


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
    elif loop.session:
        sessions.find(loop.session.id)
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


def _source(repo: Path, loop: Watched, session: Session | None) -> BriefSource:
    known = file_names.files(Git.at_top(repo)) + file_names.ignored(Git.at_top(repo))
    found = loop_files.in_use(repo, Path(loop.folder), known)
    given = {"task": f"The loop in {loop.folder}. {NO_GOAL}"}
    if session and session.goal:
        given = {"task": session.goal, "name": one_line(session.goal, 40)}
    if session and not loop.plugin:
        # A goal has nothing to do with a list that happens to lie in the repository.
        found = {
            key: path for key, path in found.items() if key != "tasks" or Path(path).name in given["task"]
        }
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

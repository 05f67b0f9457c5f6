"""The sandbox of one program of a run: which rules it gets, and what it has been refused."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import Any, NamedTuple

from ralph_tui.brief import stored_brief
from ralph_tui.brief.model import Brief
from ralph_tui.guard import from_brief, sandbox
from ralph_tui.guard.policy import Policy
from ralph_tui.guard.sandbox import credentials, places, refusals
from ralph_tui.guard.sandbox.rules import Access, Paths, Rules
from ralph_tui.journal import events as ev
from ralph_tui.journal.folder import run_folder, runs_folder
from ralph_tui.system import folders
from ralph_tui.workspace import worktrees
from ralph_tui.workspace.git import Git

# Many tools keep their files in these, so none is allowed as a whole.
_SHARED_FOLDERS = (".config", ".local/share", ".local/state", "Library/Application Support")
_AT_LOGIN = re.compile(
    r"\.(?:ssh|bash\w*|zsh\w*|z?profile|gitconfig|config/(?:fish|git|autostart|systemd))(?:/|$)"
)


class Needs(NamedTuple):
    """What an agent needs, beyond what the brief's commands get."""

    paths: Paths = {}
    credentials: Collection[str] = ()


class Confinement:
    def __init__(self, git: Git, origin: ev.Created, brief: Brief, needs: Needs) -> None:
        self.kind, self._folder, repo = sandbox.best(), git.folder, Path(origin.repo)
        folders.make_private_folder(folders.scratch_folder(git.folder))
        self._policy = from_brief.policy(brief, git.folder, repo)
        readable = [(repo / Path(path).expanduser()).resolve() for path in brief.readable]
        secret = credentials.rules(partial(_names_command, brief), needs.credentials, readable)
        for_git = worktrees.sandbox_paths(git, origin.branch, not origin.kind.has_worktree)
        self._git_folder = git.common_folder
        self._rules = Rules(
            # What lies in the workspace cannot be hidden from git, and what the brief opens stays open.
            {path: access for path, access in secret.items() if not path.is_relative_to(git.folder)}
            | places.of(self._policy)
            | dict.fromkeys(for_git.read_only, Access.READ)
            | dict.fromkeys(for_git.writable, Access.WRITE)
            | dict.fromkeys(for_git.settings, Access.SETTING)
            | _around_the_final_check(origin)
            | needs.paths
        )
        self.names_refusals = True
        self.refused: dict[Path, ev.Refused] = {}

    def start(self, command: Sequence[str], env: dict[str, str], **options: Any) -> Popen[bytes]:
        variables = env | places.variables(self._policy, env)
        return self.kind.start(self._rules, command, env=variables, **options)

    def new_refusals(self, output: str) -> Iterator[ev.Refused]:
        if not self.names_refusals:
            return
        for found in refusals.in_output(output, self._rules, self._folder, self.kind.mounts_read_only):
            is_news = found.path not in self.refused and found.path.name != worktrees.PACKED_LOCK
            if is_news and str(found.path).isprintable():
                self.refused[found.path] = self._described(found)
                yield self.refused[found.path]

    def _described(self, found: refusals.RefusedPath) -> ev.Refused:
        reason = f"the sandbox refused {'access' if found.is_hidden else 'a write'} to {found.path}."
        ours = (folders.state_folder(), folders.work_folder(), self._git_folder)
        is_a_setting = self._rules.access_to(found.path) is Access.SETTING or _runs_at_login(found.path)
        # No entry is offered for these: one keypress must not be enough to lose files, or to run the agent's
        # code as the user.
        if (
            any(map(found.path.is_relative_to, ours))
            or found.is_a_deletion
            or (is_a_setting and not found.is_hidden)
        ):
            return ev.Refused(str(found.path), reason, by_sandbox=True)
        key, path = (
            ("readable", str(found.path)) if found.is_hidden else ("writable", _to_allow(found, self._policy))
        )
        return ev.Refused(str(found.path), reason, by_sandbox=True, entry=path, key=key)


def _runs_at_login(path: Path) -> bool:
    home = Path.home().resolve()
    return path.is_relative_to(home) and bool(_AT_LOGIN.match(str(path.relative_to(home))))


def _to_allow(found: refusals.RefusedPath, policy: Policy) -> str:
    """Return the path to allow for a refused file: its folder, unless that holds much else.

    A folder's name ends in a slash.
    """
    if found.is_folder:
        return f"{found.path}/"
    shared = [*(Path.home().resolve() / name for name in _SHARED_FOLDERS), *map(Path, policy.protected)]
    is_shared = any(path.is_relative_to(found.path.parent) for path in shared)
    return str(found.path) if is_shared else f"{found.path.parent}/"


def _names_command(brief: Brief, beginning: str) -> bool:
    commands = [*brief.setup, *brief.check, *brief.precondition, *brief.final_check]
    commands += [*(brief.allowed_commands or ()), *([brief.metric.command] if brief.metric else [])]
    pattern = re.compile(rf"\b(?:{beginning})(?![\w-])")
    if not (likely := list(filter(pattern.search, commands))):
        return False
    from ralph_tui.evidence.checks.calls import calls_in  # Its parser would add to every runner's memory.

    calls = (call for command in likely for call in calls_in(command))
    return any(pattern.match(" ".join([call.program, *call.words[1:]])) for call in calls)


def _around_the_final_check(origin: ev.Created) -> Paths:
    """Return the rules that hide a final check.

    They hide the briefs of all runs, since an earlier run and the parent of a fork have the same check.
    """
    folder, own = run_folder(origin.parent or origin.id), run_folder(origin.id)
    stored = stored_brief.source_of(folder) if folder.brief.exists() else None
    if not (stored and stored.resolve().has_final_check):
        return {}
    # A brief within the workspace cannot be hidden from git.
    is_outside = stored.path and not Path(stored.path).is_relative_to(origin.workdir)
    hidden = [runs_folder(), *([Path(str(stored.path))] if is_outside else [])]
    return dict.fromkeys(hidden, Access.HIDDEN) | {own.agent_home: Access.READ}

"""Starting a run."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.brief import settings, stored_brief
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.tasks import reading
from ralph_tui.brief.tasks.task import UnreadableError
from ralph_tui.engine import watched_loop
from ralph_tui.evidence import paths, task_lists
from ralph_tui.fleet import listing, recovery
from ralph_tui.fleet.control.launch import launch
from ralph_tui.fleet.control.limits import limits_of
from ralph_tui.fleet.requests import Request, RunRequest
from ralph_tui.guard import sandbox
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.elsewhere import Watched
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder
from ralph_tui.runner import notifications
from ralph_tui.runner.agent import installed
from ralph_tui.runner.keeper import Keeper
from ralph_tui.system import folders, tmux
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import locked
from ralph_tui.system.text import slug
from ralph_tui.workspace import branches, extras, file_names, worktrees
from ralph_tui.workspace.git import Git


class Started(NamedTuple):
    folder: RunFolder
    repo: Path
    keeper: Keeper | None
    """Set only for a run in the foreground. The caller must then call the keeper's `keep`."""


class Beginning(NamedTuple):
    """The commit that a new run starts from, and how it is related to other runs."""

    commit: str | None = None
    """None stands for the checkout with its uncommitted work."""
    parent: str | None = None
    after: str | None = None
    forked_from: str | None = None
    source_branch: str | None = None
    """The branch that the run's work is for, if that is not the one that is checked out."""
    prepare: Callable[[RunFolder], object] = bool
    """Called when the run has its files and its journal, and no runner yet."""


class Start(Request[str]):
    """Start a run from a brief. Returns the run's id."""

    source: BriefSource
    repo: str
    after: str | None = None

    def perform(self) -> str:
        return start(self.source, Path(self.repo).expanduser(), after=self.after).folder.id


class FindMissingAgent(RunRequest[str | None]):
    """Get a warning if one of the run's agents is not installed.

    It is only a warning: the runner decides, once the setup has run.
    """

    is_repeatable = True

    def perform(self) -> str | None:
        brief = stored_brief.of(self.folder)
        problem = installed.missing_agent(brief, workdir=None)
        unless = "unless its setup installs it" if brief.setup else "and can then be resumed"
        return problem and f"{problem} The run will fail, {unless}."


def start(source: BriefSource, where: Path, foreground: bool = False, after: str | None = None) -> Started:
    source = replace(source, defaults=settings.load().defaults)
    brief, repo = source.resolve(), worktrees.top_of(where)
    _require_relative_paths(brief, repo)
    if after is not None:
        return create(source, repo, Beginning(after=_predecessor(after, brief, repo)), foreground)
    first_commit = first_commit_of(brief, repo)
    _require_readable_tasks(brief.in_phase(0), repo, first_commit)
    return create(source, repo, Beginning(first_commit), foreground)


def create(
    source: BriefSource,
    repo: Path,
    beginning: Beginning,
    foreground: bool = False,
    watched: Watched | None = None,
) -> Started:
    """Create a run and launch it. A start that fails leaves no folder, branch or worktree."""
    tracked = file_names.committed_among(Git.at_top(repo), paths.CACHES)
    source = replace(source, committed_caches=paths.caches_among(tracked))
    brief = source.resolve()
    copied = extras.named_by(repo, brief.copy) + task_lists.files_among(repo, brief.own_files)
    require_supported(brief)
    _require_state_outside(repo)
    if not foreground:
        tmux.require()
    elif brief.parallel:
        # The tasks need a tmux server. One that the plan started would be ended with the plan.
        tmux.start_server()
    with ExitStack() as locks, ExitStack() as undo:
        if brief.in_place:
            locks.enter_context(sole_use_of(repo))
        folder = _new_folder(brief.name, repo)
        undo.callback(shutil.rmtree, folder.path, ignore_errors=True)
        locks.enter_context(folder.locked())
        write_atomically(folder.starting, os.fsencode(repo))
        workdir, branch = repo, (source_branch := Git.at_top(repo).branch())
        if not brief.in_place:
            workdir, branch = worktree_of(folder.id), branch_of(folder.id, is_task=bool(beginning.parent))
            undo.callback(worktrees.discard, repo, workdir, branch)
            brief_file = Path(source.path) if source.path and Path(source.path).is_file() else None
            worktrees.create(
                repo, workdir, branch, copied, beginning.commit, brief_file, brief.has_final_check
            )
        if brief.approved:
            brief.approved.task_list.write(workdir / str(brief.tasks))
        source.save(folder.brief)
        facts = folder.id, brief.name, str(repo), str(workdir), branch, brief.in_place, limits_of(brief)
        origin = ev.Created(
            ev.FORMAT_VERSION,
            *facts,
            reports=brief.mode == "report",
            watched=watched,
            is_planner=brief.mode == "plan",
            is_plan=bool(brief.parallel),
            parent=beginning.parent,
            after=beginning.after,
            source_branch=beginning.source_branch or source_branch,
            forked_from=beginning.forked_from,
            planned_by=brief.planner,
        )
        store.create(folder, origin)
        folder.starting.unlink()
        beginning.prepare(folder)
        if watched:
            watched_loop.register(folder, watched)
        keeper = launch(folder, foreground)
        undo.pop_all()
    return Started(folder, repo, keeper)


def first_commit_of(brief: Brief, repo: Path) -> str | None:
    """Fetch the branches that the brief names, and return the commit that the run starts from.

    None stands for the checkout with its uncommitted work.
    """
    git, tips = Git.at_top(repo), {}
    for key, written in (("upstream", brief.upstream), ("branch", brief.branch)):
        try:
            tips[key] = written and branches.fetch(git, branches.named(git, written))
        except InputError as error:
            remedy = f"Name yours in the brief, or with --set {key}=origin/NAME."
            raise InputError(f"{key}: {error} {remedy}") from None
    if brief.push and brief.branch and not branches.named(git, brief.branch).remote:
        raise InputError(f"push needs a remote branch. Write branch: origin/{brief.branch}.")
    return tips["branch"] or (git.head() if brief.mode == "report" else None)


def require_supported(brief: Brief) -> None:
    """Refuse a brief that counts on something which this machine cannot give it."""
    if brief.sandbox:
        sandbox.best()
    if problem := installed.model_without_a_price(brief):
        raise InputError(problem)
    if problem := next(filter(None, map(notifications.problem_with, brief.notify)), None):
        raise InputError(f"notify: {problem}. Write one such as ntfy://TOPIC or json://HOST/PATH.")


@contextmanager
def sole_use_of(checkout: Path, but: str = "") -> Iterator[None]:
    """Refuse if another run is live in this checkout, and keep any from starting there meanwhile."""
    if checkout == worktree_of(checkout.name):
        yield  # A worktree belongs to one run.
        return
    locks = folders.make_state_folder() / "checkouts"
    locks.mkdir(exist_ok=True)
    with locked(locks / digest(os.fsencode(checkout)), timeout=60):
        for other in (recovery.recover(folder) for folder in all_run_folders() if folder.id != but):
            if other.is_live and other.workdir == str(checkout):
                doing = "working in" if other.kind.is_steered else "watching"
                remedy = "Stop it, or use a worktree." if other.kind.is_steered else "Unwatch it first."
                raise CockpitError(f"{other.id} is already {doing} {checkout}. {remedy}")
        yield


def _predecessor(name: str, brief: Brief, repo: Path) -> str:
    earlier = recovery.recover(listing.find(name))
    if earlier.repo != str(repo):
        raise InputError(f"{earlier.id} works on {earlier.repo}. Start the next run there too, with --repo.")
    if not earlier.kind.leaves_work:
        raise InputError(f"{earlier.id} leaves no work to begin from. Leave out --after.")
    if earlier.parent:
        raise InputError(
            f"{earlier.id} is one task of a plan. Follow the whole plan: --after {earlier.parent}"
        )
    if brief.in_place or brief.branch:
        key = "workspace: in-place" if brief.in_place else "branch"
        raise InputError(f"--after begins from the files of {earlier.id}, so {key} cannot hold. Remove it.")
    return earlier.id


def _require_readable_tasks(brief: Brief, repo: Path, first_commit: str | None) -> None:
    def content(path: str) -> bytes | None:
        committed = task_lists.in_tree(Git.at_top(repo), first_commit, path) if first_commit else None
        return committed or task_lists.on_disk(repo / path)

    # The setup may be what writes the list.
    if not brief.tasks or brief.approved or (brief.setup and content(brief.tasks) is None):
        return
    try:
        fault = reading.load(brief.tasks, content).fault
    except UnreadableError as error:
        fault = str(error)
    if fault:
        raise InputError(f"The task list {brief.tasks} {fault}.")


def _require_relative_paths(brief: Brief, repo: Path) -> None:
    for pattern in (*brief.allowed_paths, *brief.forbidden_paths):
        if pattern.startswith(f"{repo}/"):
            inner = pattern.removeprefix(str(repo))
            raise InputError(f"{pattern} would match nothing. Start at the top of the repository: {inner}")


def _require_state_outside(repo: Path) -> None:
    for folder in {folders.state_folder(), folders.work_folder()}:
        if worktrees.would_track(repo, folder):
            cause = f"The state folder {folder} lies inside {repo}."
            raise InputError(f"{cause} Have git ignore it, or move it with {folders.HOME_VARIABLE}.")


def _new_folder(name: str, repo: Path) -> RunFolder:
    folders.make_state_folder()
    while True:
        folder = run_folder(f"{slug(name)}-{secrets.token_hex(2)}")
        if not folder.path.exists() and not worktrees.has_branch(repo, branch_of(folder.id)):
            folder.path.mkdir(parents=True)
            return folder


def worktree_of(run_id: str) -> Path:
    return folders.for_work(folders.state_folder() / "worktrees" / run_id)


def branch_of(run_id: str, is_task: bool = False) -> str:
    """Return the name of a run's branch.

    A sandboxed agent can write in its branch's folder, so a task's branch is not beside its plan's.
    """
    return f"autobot/tasks/{run_id}" if is_task else f"autobot/{run_id}"

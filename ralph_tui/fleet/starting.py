"""Starting a new run, and giving an ended one a new runner."""

import hashlib
import os
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource, load
from ralph_tui.config import settings
from ralph_tui.fleet import runs, settling
from ralph_tui.fleet.keeper import Keeper
from ralph_tui.guard import sandbox
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, all_run_folders, run_folder
from ralph_tui.journal.records import Limits
from ralph_tui.runner import notifying
from ralph_tui.system import clock, folders, processes, tmux
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import read_if_present, write_atomically
from ralph_tui.system.handover import python_module
from ralph_tui.system.locks import locked
from ralph_tui.system.polling import wait_until
from ralph_tui.tasks import tracking
from ralph_tui.workspace import branches, patches, worktrees
from ralph_tui.workspace.git import Git

_LAUNCH_TIMEOUT = 60


class Started(NamedTuple):
    folder: RunFolder
    repo: Path
    keeper: Keeper | None
    """In the foreground; the caller must now `keep`."""


def start(source: BriefSource, where: Path, foreground: bool = False) -> Started:
    """All or nothing: a start that fails leaves no folder, branch or worktree."""
    source = replace(source, defaults=settings.load().defaults)
    brief = source.resolve()
    repo = worktrees.top_of(where)
    extras = worktrees.matches(repo, brief.copy)
    extras += [repo / path for path in brief.own_files if (repo / path).is_file()]
    first_commit = first_commit_of(brief, repo)
    _require_readable_tasks(brief.in_phase(0), repo, first_commit)
    _require_relative_paths(brief, repo)
    require_means(brief)
    require_state_outside(repo)
    if not foreground:
        tmux.require()
    in_place = brief.in_place
    with ExitStack() as locks, ExitStack() as undo:
        if in_place:
            locks.enter_context(sole_use_of(repo))
        folder = new_folder(brief.name, repo)
        undo.callback(shutil.rmtree, folder.path, ignore_errors=True)
        locks.enter_context(settling.turn(folder))
        write_atomically(folder.starting, os.fsencode(repo))
        workdir = repo if in_place else worktree_of(folder.id)
        branch = Git.at_top(repo).branch() if in_place else branch_of(folder.id)
        if branch and not in_place:
            undo.callback(worktrees.discard, repo, workdir, branch)
            worktrees.create(repo, workdir, branch, extras, first_commit)
        source.save(folder.brief)
        places = str(repo), str(workdir), branch, in_place
        reports = brief.mode == "report"
        store.create(
            folder,
            ev.Created(ev.FORMAT_VERSION, folder.id, brief.name, *places, limits_of(brief), reports=reports),
        )
        folder.starting.unlink()
        keeper = launch(folder, foreground)
        undo.pop_all()
    return Started(folder, repo, keeper)


def go(planned: RunFolder) -> str:
    """Start the real run that a dry run planned. Returns its id."""
    state, plan = runs.state(planned), read_if_present(planned.plan)
    if state.outcome != "planned" or plan is None:
        raise CockpitError(
            f"{planned.id} has no plan. Start a dry run with `start --dry-run`, and let it end."
        )
    source = load(planned.brief)
    meant = replace(source, overrides={key: raw for key, raw in source.overrides.items() if key != "mode"})
    mode = "report" if meant.resolve().mode == "report" else "real"
    return start(
        replace(source.with_overrides({"mode": mode}), plan=plan.decode()), Path(state.origin.repo)
    ).folder.id


def first_commit_of(brief: Brief, repo: Path) -> str | None:
    """Fetches the branches that the brief names. None stands for the checkout with its uncommitted work."""
    git, tips = Git.at_top(repo), {}
    for key, written in (("upstream", brief.upstream), ("branch", brief.branch)):
        try:
            tips[key] = written and branches.fetch(git, branches.named(git, written))
        except InputError as error:
            raise InputError(
                f"{key}: {error} Name yours in the brief, or with --set {key}=origin/NAME."
            ) from None
    if brief.push and brief.branch and not branches.named(git, brief.branch).remote:
        raise InputError(f"push needs a remote branch. Write branch: origin/{brief.branch}.")
    return tips["branch"] or (git.head() if brief.mode == "report" else None)


def require_means(brief: Brief) -> None:
    """Refuse a brief that counts on something which this machine cannot give it."""
    if brief.sandbox and (obstacle := sandbox.obstacle()):
        raise CockpitError(f"The brief asks for a sandbox, but {obstacle}")
    if problem := next(filter(None, map(notifying.problem_with, brief.notify)), None):
        raise InputError(f"notify: {problem}. Write one such as ntfy://TOPIC or json://HOST/PATH.")


def launch(folder: RunFolder, foreground: bool = False) -> Keeper | None:
    """Within a `turn`: start a runner, and wait until it has taken the journal."""
    reader = store.Reader(folder)
    launches = reader.catch_up().launches

    def launched() -> bool:
        return reader.catch_up().launches > launches

    keeper = Keeper(folder.path, foreground=True) if foreground else None
    try:
        if keeper is None:
            tmux.spawn(folder.id, [*python_module(Keeper.__module__), str(folder.path)])
        for _ in range(_LAUNCH_TIMEOUT):
            if wait_until(launched, timeout=1, slowest=0.01):
                return keeper
            if (keeper.runner.poll() is not None) if keeper else not tmux.is_running(folder.id):
                break
        if launched():
            return keeper
        raise CockpitError(
            f"The runner did not start: {'see above' if keeper else tmux.last_words(folder.id)}"
        )
    except BaseException:
        processes.end(lambda: processes.of_runs([folder.path]))
        if keeper is None:
            tmux.remove(folder.id)
        raise


def limits_of(brief: Brief, before: Limits | None = None, changed: Collection[str] = ()) -> Limits:
    """A clock time is fixed to a day when it is given. `until` is the first such time after the start."""
    start_at, until = (before.start_at, before.until) if before else (None, None)
    if before is None or "start_at" in changed:
        # 23:00, given at ten seconds past, means now.
        start_at = clock.next_moment(brief.start_at, time.time() - 60) if brief.start_at else None
    if before is None or {"start_at", "until"}.intersection(changed):
        until = clock.next_moment(brief.until, max(time.time(), start_at or 0)) if brief.until else None
    duration = brief.duration
    whole = int(duration) if duration is not None and duration == int(duration) else duration
    phases = brief.phase_count
    return Limits(
        brief.retry, brief.max_iterations, whole, brief.budget, brief.max_tokens, start_at, until, phases
    )


@contextmanager
def sole_use_of(checkout: Path, but: str = "") -> Iterator[None]:
    """Refuse if another run is live in this checkout, and keep any from starting there meanwhile."""
    locks = folders.make_state_folder() / "checkouts"
    locks.mkdir(exist_ok=True)
    with locked(locks / hashlib.sha256(os.fsencode(checkout)).hexdigest()[:16], timeout=60):
        for other in (runs.summary(folder) for folder in all_run_folders() if folder.id != but):
            if other.is_live and other.workdir == str(checkout):
                how = (
                    "watching {}. Unwatch it first."
                    if other.watched
                    else "working in {}. Stop it, or use a worktree."
                )
                raise CockpitError(f"{other.id} is already {how.format(checkout)}")
        yield


def _require_readable_tasks(brief: Brief, repo: Path, first_commit: str | None) -> None:
    data = (
        patches.content(Git.at_top(repo), first_commit, brief.tasks) if brief.tasks and first_commit else None
    )
    data = data or (read_if_present(repo / brief.tasks) if brief.tasks else None)
    # The setup may be what writes the list.
    if brief.tasks and (data is not None or not brief.setup):
        tasks = tracking.follow(brief.tasks, data, None)
        if not tasks.readable:
            raise InputError(f"The task list {tasks.problem}")


def _require_relative_paths(brief: Brief, repo: Path) -> None:
    for pattern in (*brief.allowed_paths, *brief.forbidden_paths):
        if pattern.startswith(f"{repo}/"):
            inner = pattern.removeprefix(str(repo))
            raise InputError(
                f"{pattern} would match nothing. Paths start at the top of the repository: {inner}"
            )


def require_state_outside(repo: Path) -> None:
    if worktrees.would_track(repo, folders.state_folder()):
        raise InputError(
            f"The state folder {folders.state_folder()} lies inside {repo}. "
            f"Have git ignore it, or move it with {folders.HOME_VARIABLE}."
        )


def slug(name: str, otherwise: str = "run") -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:32].rstrip("-") or otherwise


def new_folder(name: str, repo: Path) -> RunFolder:
    folders.make_state_folder()
    while True:
        folder = run_folder(f"{slug(name)}-{secrets.token_hex(2)}")
        if not folder.path.exists() and not worktrees.has_branch(repo, branch_of(folder.id)):
            folder.path.mkdir(parents=True)
            return folder


def worktree_of(run_id: str) -> Path:
    return folders.state_folder() / "worktrees" / run_id


def branch_of(run_id: str) -> str:
    return f"autobot/{run_id}"

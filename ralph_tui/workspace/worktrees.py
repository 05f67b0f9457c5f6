"""Finding the user's checkout, and making a run's own worktree from it."""

import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ralph_tui.system.errors import InputError
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.snapshots import Snapshots


def top_of(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the path of a git checkout.")
    try:
        return Path(Git(folder).text("rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
        raise InputError(
            f"{folder.resolve()} is not in a git repository. Run `git init` there, or name another folder."
        ) from None


def would_track(repo: Path, path: Path) -> bool:
    inside = path.is_relative_to(repo)
    return inside and Git.at_top(repo).maybe("check-ignore", "-q", str(path / "file")) is None


def matches(repo: Path, patterns: Iterable[str]) -> list[Path]:
    """The files that `copy` names."""
    found = []
    for pattern in patterns:
        matched = [repo / pattern] if (repo / pattern).exists() else sorted(repo.glob(pattern))
        if not matched:
            raise InputError(f"copy: {pattern} is not in {repo}. Create it, or take it out of the brief.")
        found += matched
    return found


def create(repo: Path, workdir: Path, branch: str, extras: Iterable[Path], start: str | None = None) -> None:
    """A worktree at `start`, or else with the checkout's files as they stand. The checkout is not changed."""
    git = Git.at_top(repo)
    if has_branch(repo, family := branch.partition("/")[0]):
        raise InputError(f"git cannot make {branch} while a branch is called {family}. Rename that branch.")
    git.raw("worktree", "add", "--quiet", "-b", branch, str(workdir), start or _commit_of_checkout(git))
    # The checkout's version of a file that `start` has would be a change that nobody asked for.
    missing = [path for path in extras if not (start and (workdir / path.relative_to(repo)).is_file())]
    copy_in(repo, workdir, missing)


@contextmanager
def temporary(repo: Path, workdir: Path, extras: Iterable[Path], start: str | None) -> Iterator[None]:
    """Like `create`, with no branch, and removed afterwards."""
    git = Git.at_top(repo)
    try:
        git.raw("worktree", "add", "--quiet", "--detach", str(workdir), start or _commit_of_checkout(git))
        copy_in(repo, workdir, extras)
        yield
    finally:
        git.maybe("worktree", "remove", "--force", str(workdir))


def _commit_of_checkout(git: Git) -> str:
    # After Ctrl+C, git may still be writing there.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as store:
        snapshots = Snapshots(git, Path(store), largest=math.inf)
        snapshots.protect_ignored()
        tree = snapshots.tree()
    head = git.head()
    if head and git.tree_of(head) == tree:
        return head
    return git.commit_tree(tree, [head], "Keep the uncommitted work that the run began from")


def recreate(repo: Path, workdir: Path, branch: str, head: str, extras: Iterable[Path]) -> None:
    git = Git.at_top(repo)
    if not has_branch(repo, branch):
        git.raw("branch", branch, head)
    # Forced, because git may still list the worktree that was deleted.
    git.raw("worktree", "add", "--quiet", "--force", str(workdir), branch)
    copy_in(repo, workdir, extras)


def copy_in(repo: Path, workdir: Path, extras: Iterable[Path]) -> None:
    for source in extras:
        target = workdir / source.relative_to(repo)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        elif not target.is_symlink():
            shutil.copy2(source, target)


def discard(repo: Path, workdir: Path, branch: str, only_at: str | None = None) -> None:
    """Take back a `create`, however far it got. A branch that has moved on from `only_at` stays."""
    git = Git.at_top(repo)
    git.maybe("worktree", "remove", "--force", str(workdir))
    if only_at in (None, git.commit_of(f"refs/heads/{branch}")):
        git.maybe("branch", "-D", branch)


def has_branch(repo: Path, branch: str) -> bool:
    return Git.at_top(repo).commit_of(f"refs/heads/{branch}") is not None


def remove_stale_locks(git: Git, branch: str | None) -> None:
    """For a run's own worktree, once its processes are dead: a killed git leaves its locks behind."""
    own = git.index_file.parent
    for lock in (*own.glob("*.lock"), *([own.parents[1] / f"refs/heads/{branch}.lock"] if branch else [])):
        lock.unlink(missing_ok=True)


def init(folder: Path, message: str) -> None:
    """Make a folder a repository, with its files as the first commit."""
    git = Git.at_top(folder)
    git.raw("init", "--quiet", "--initial-branch=main")
    git.raw("add", "--all")
    git.raw("update-ref", "HEAD", git.commit_tree(git.write_tree(), [], message))


def sandbox_paths(git: Git, branch: str | None, in_place: bool) -> dict[Path, bool]:
    """What a sandboxed agent may write in git's folder: enough to commit, not to add a hook."""
    common = (git.folder / git.text("rev-parse", "--git-common-dir")).resolve()
    own = git.index_file.parent.resolve()
    for needed in ("hooks", "info"):
        (common / needed).mkdir(exist_ok=True)
    if in_place:
        access = {common: True}
    else:
        family = (branch or "").partition("/")[0]
        branches = f"refs/heads/{family}"
        writable = [common / "objects", common / branches, common / "logs" / branches, own]
        for folder in writable:
            folder.mkdir(parents=True, exist_ok=True)
        access = {common: False, **dict.fromkeys([*writable, common / "reftable", common / "lfs"], True)}
    settings = [common / name for name in ("config", "hooks", "info", "refs/ralph")]
    pointers = [own / "commondir", own / "gitdir", own / "config.worktree", git.folder / ".git"]
    return access | dict.fromkeys([*settings, *(file for file in pointers if file.is_file())], False)

"""Finding the user's checkout, and making a run's own worktree from it."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import read_if_present, remove_folder
from ralph_tui.workspace import changes, extras, merge, nested
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.snapshots import Snapshots

_SNAPSHOT_SUBJECT = "Keep the uncommitted work that the run began from"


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
    return inside and Git.at_top(repo).ask("check-ignore", "-q", str(path / "file")) is None


def create(
    repo: Path,
    workdir: Path,
    branch: str,
    copied: Iterable[Path],
    start: str | None = None,
    brief_file: Path | None = None,
    hides_brief: bool = False,
) -> None:
    """Make a worktree at `start`, or else with the checkout's files as they stand.

    The checkout is not changed.
    """
    git = Git.at_top(repo)
    if has_branch(repo, family := branch.partition("/")[0]):
        raise InputError(f"git cannot make {branch} while a branch is called {family}. Rename that branch.")
    # A brief that is not in git is there to be read, but goes into no commit.
    name = brief_file.relative_to(repo) if brief_file and brief_file.is_relative_to(repo) else None
    apart = [str(name)] if name and not git.text("--literal-pathspecs", "ls-files", str(name)) else []
    _add(git, workdir, "-b", branch, str(workdir), start or commit_of_checkout(git, apart))
    furnish(repo, workdir, [*copied, *(Path(path) for path in apart if not (start or hides_brief))])


def create_unlisted(git: Git, workdir: Path, own: Path, head: CommitId, tree: str) -> Git:
    """Make a worktree that holds `tree`, and of which the repository knows nothing.

    `own` is the new folder for its HEAD and index. Deleting the two folders removes every trace, so a
    kill leaves nothing to prune, and a repository that may only be read stays as it is.
    """
    for folder in (workdir, own / "refs"):
        folder.mkdir(parents=True)
    (workdir / ".git").write_bytes(b"gitdir: %s\n" % bytes(own))
    (own / "gitdir").write_bytes(b"%s\n" % bytes(workdir / ".git"))
    (own / "commondir").write_bytes(b"%s\n" % bytes(git.common_folder))
    (own / "HEAD").write_text(f"{head}\n")
    inside = git.at_top(workdir)
    if (git.common_folder / "reftable").is_dir():  # There HEAD is kept in a table, and not in its file.
        (own / "reftable").mkdir()
        detach(inside, head)
    _share_keys(git.index_file.parent, own)
    check_out(inside, tree)
    return inside


def check_out(git: Git, tree: str) -> None:
    """Bring the index and the tracked files to this tree, whatever they hold."""
    settings = ("-c", "checkout.workers=0", "-c", "core.sparseCheckout=false")
    git.raw(*settings, "read-tree", "--reset", "-u", tree)


def detach(git: Git, head: CommitId) -> None:
    git.raw("update-ref", "--no-deref", "HEAD", head)


def furnish(repo: Path, workdir: Path, copied: Iterable[Path]) -> None:
    """Add what git does not check out: the submodules, the brief's `copy`, and the agents' instructions."""
    nested.fill(workdir, repo)
    extras.copy(repo, workdir, copied)
    extras.copy_instructions(repo, workdir)


def switch_files(git: Git, old: str, new: str) -> None:
    """Write what differs between two trees into a worktree, whatever it holds there."""
    differing = changes.between(git, old, new)
    for change in differing:
        if not (file := git.folder / os.fsdecode(change.raw_path)).is_dir():
            file.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        private = git.with_index(Path(folder) / "index")
        private.raw("read-tree", new)
        present = [change.raw_path for change in differing if change.after != changes.ABSENT]
        private.raw("checkout-index", "--force", "-z", "--stdin", paths=present)


def commit_of_checkout(git: Git, without: Sequence[str] = ()) -> CommitId:
    _refuse_unignored_venv(git)
    # After Ctrl+C, git may still be writing there.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as store:
        snapshots = Snapshots(git, Path(store), largest=math.inf)
        snapshots.protect_ignored()
        tree = snapshots.tree()
    head = git.head()
    if without:
        tree = merge.with_files_of(git, tree, git.empty_tree(), list(map(os.fsencode, without)))
    return head if head and git.tree_of(head) == tree else git.commit_tree(tree, [head], _SNAPSHOT_SUBJECT)


def _refuse_unignored_venv(git: Git) -> None:
    """Raise if the checkout has a virtual environment that git does not ignore.

    The scripts of a copy name the original's Python, so a setup's `pip install -e .` would change the
    original.
    """
    for marker in git.folder.glob("*/pyvenv.cfg"):
        if git.text("--literal-pathspecs", "ls-files", "--others", "--exclude-standard", str(marker)):
            name = marker.parent.name
            raise InputError(
                f"{name} is a virtual environment that git does not ignore. The run would get a copy, whose "
                f"pip installs into the original. Add the line `{name}/` to .gitignore."
            )


def under_snapshot(git: Git, commit: CommitId) -> CommitId | None:
    """Return the user's own commit: this one, or its parent if this one only keeps their uncommitted work."""
    is_ours = (
        git.text("log", "-1", "--ignore-missing", "--no-show-signature", "--format=%s", commit, "--")
        == _SNAPSHOT_SUBJECT
    )
    return git.commit_of(f"{commit}^") if is_ours else commit


def recreate(repo: Path, workdir: Path, branch: str, head: str, copied: Iterable[Path]) -> None:
    git = Git.at_top(repo)
    if not has_branch(repo, branch):
        git.raw("branch", branch, head)
    # Forced, because git may still list the worktree that was deleted.
    _add(git, workdir, "--force", str(workdir), branch)
    furnish(repo, workdir, copied)


def _add(git: Git, workdir: Path, *arguments: str) -> None:
    git.raw("worktree", "add", "--quiet", "--no-checkout", *arguments)
    inside = Git.at_top(workdir)
    _share_keys(git.index_file.parent, inside.index_file.parent)
    inside.raw("reset", "--quiet", "--hard", "--no-recurse-submodules")


def _share_keys(source: Path, own: Path) -> None:
    """Link git-crypt's keys into the worktree's own part of .git, where git-crypt looks for them."""
    if (keys := source / "git-crypt").is_dir():
        (own / "git-crypt").symlink_to(keys)


def is_linked(workdir: Path) -> bool:
    """Tell whether a worktree's .git is still the file that ties it to a repository."""
    own = os.fsdecode(read_if_present(workdir / ".git") or b"").rstrip("\n").removeprefix("gitdir: ")
    return bool(own) and os.path.lexists(workdir / own / "commondir")


def relink(repo: Path, workdir: Path, branch: str, aside: Path) -> None:
    """Tie a worktree to its repository again. A repository that was made in its place moves to `aside`."""
    git, link = Git.at_top(repo), workdir / ".git"
    if link.is_dir() and not link.is_symlink():
        shutil.move(link, aside)
    git.attempt("worktree", "repair", *([str(workdir)] if link.exists() else []))
    if not is_linked(workdir):
        # The repository has forgotten it, as after `git worktree prune`.
        with tempfile.TemporaryDirectory(dir=workdir.parent) as folder:
            git.raw(
                "worktree", "add", "--quiet", "--force", "--no-checkout", f"{folder}/{workdir.name}", branch
            )
            Path(folder, workdir.name, ".git").replace(link)
        git.raw("worktree", "repair", str(workdir))
        Git.at_top(workdir).raw("read-tree", "HEAD")


def mend_index(git: Git) -> None:
    """Rebuild an index that is empty or garbled, as after a crash. It would stop almost every git command."""
    with suppress(FileNotFoundError), git.index_file.open("rb") as index:
        if index.read(4) != b"DIRC":
            git.index_file.unlink()
            git.raw("read-tree", "HEAD")


def remove(repo: Path, workdir: Path) -> None:
    """Remove a worktree, however it was wrecked.

    `git worktree remove` alone would refuse some, and leave read-only folders.
    """
    remove_folder(workdir)
    Git.at_top(repo).attempt("worktree", "remove", "--force", "--force", str(workdir))


def discard(repo: Path, workdir: Path, branch: str, only_at: str | None = None) -> None:
    """Take back a `create`, however far it got. A branch that has moved on from `only_at` stays."""
    git = Git.at_top(repo)
    remove(repo, workdir)
    if only_at in (None, git.commit_of(f"refs/heads/{branch}")):
        git.attempt("branch", "-D", branch)


def has_branch(repo: Path, branch: str) -> bool:
    return Git.at_top(repo).commit_of(f"refs/heads/{branch}") is not None


def remove_stale_locks(git: Git, branch: str | None) -> None:
    """Remove the locks that a killed git left in a run's own worktree, once the run's processes are dead."""
    own = git.index_file.parent
    for lock in (*own.glob("*.lock"), *([own.parents[1] / f"refs/heads/{branch}.lock"] if branch else [])):
        lock.unlink(missing_ok=True)


def init(folder: Path, message: str) -> None:
    """Make a folder a repository, with its files as the first commit."""
    git = Git.at_top(folder)
    git.raw("init", "--quiet", "--initial-branch=main")
    git.raw("add", "--all")
    git.raw("update-ref", "HEAD", git.commit_tree(git.write_tree(), [], message))


PACKED_LOCK = "packed-refs.lock"
"""git makes this file to delete any reference. Only macOS can allow a file that does not exist yet."""


class SandboxPaths(NamedTuple):
    read_only: list[Path]
    writable: list[Path]
    settings: list[Path]
    """Paths that lie among the writable ones, but must not change."""


def sandbox_paths(git: Git, branch: str | None, in_place: bool) -> SandboxPaths:
    """Return what a sandboxed agent may write in git's folder: enough to commit, not to add a hook."""
    common, own = git.common_folder, git.index_file.parent.resolve()
    pointers = [own / "commondir", own / "gitdir", own / "config.worktree", git.folder / ".git"]
    pointers = [file for file in pointers if file.is_file()]
    if in_place:
        for needed in ("hooks", "info"):  # What does not exist cannot be made read-only.
            (common / needed).mkdir(exist_ok=True)
        settings = [common / name for name in ("config", "hooks", "info", "refs/ralph")]
        return SandboxPaths([], [common], [*settings, *pointers])
    references = [f"refs/heads/{(branch or '').rpartition('/')[0]}", "refs/remotes"]
    names = [*references, *(f"logs/{name}" for name in references)]
    if (common / "reftable").is_dir():  # All references share its files.
        names = ["reftable"]
    for name in names:
        with suppress(OSError):  # A repository that is only watched may be another user's.
            (common / name).mkdir(parents=True, exist_ok=True)
    return SandboxPaths(
        [common], [own, *(common / name for name in (*names, "objects", "lfs", PACKED_LOCK))], pointers
    )

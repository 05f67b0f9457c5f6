"""Committing an iteration's work to the branch."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import Git, GitError

_UNDER_WAY = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def under_way(git: Git) -> str | None:
    """Return the file by which git knows that a merge, a rebase, a cherry-pick or a revert is unfinished."""
    return next((name for name in _UNDER_WAY if git.index_file.with_name(name).exists()), None)


def forget_what_is_over(git: Git) -> None:
    """Delete the references that a finished cherry-pick, revert or rebase has left behind.

    In the sandbox git cannot delete them itself. One that is still under way is known by its MERGE_MSG or its
    rebase folder.
    """
    own = git.index_file.with_name
    if not (own("MERGE_MSG").exists() or is_rebasing(git)):
        for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"):
            own(name).unlink(missing_ok=True)


def is_rebasing(git: Git) -> bool:
    return (under_way(git) or "").startswith("rebase")


def conclude_merge(git: Git) -> list[str]:
    """Commit the merge or pick that is under way, as its files are. Returns those that had conflicts."""
    unmerged = {entry.partition(b"\t")[2] for entry in git.fields("ls-files", "-uz")}
    git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=unmerged)
    git.as_user().raw("commit", "--quiet", "--no-edit", "--allow-empty", "--cleanup=strip")
    git.raw("cherry-pick", "--quit")  # The pick may have been one of several.
    return sorted(map(readable, unmerged))


def return_to_branch(git: Git, branch: str) -> bool:
    """Bring the run's branch to where the agent is, if the agent has left it. No file changes."""
    if git.branch() == branch or (head := git.head()) is None or is_rebasing(git):
        return False
    git.raw("update-ref", f"refs/heads/{branch}", head)
    git.raw("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    return True


def commit_leftovers(
    git: Git, own_paths: set[str], also_own: Callable[[], set[str]], message: Callable[[list[str]], str]
) -> None:
    """Commit those of the agent's own paths that it left uncommitted, and nothing else.

    `also_own` is asked only if other paths are uncommitted too. `message` is given the paths.
    """
    status = git.status()
    if any(readable(entry[3:]) not in own_paths for entry in status):
        own_paths = own_paths | also_own()
    own = [entry for entry in status if readable(entry[3:]) in own_paths]
    nested = _in_nested_repositories(git, own_paths)
    own += [b"?? " + os.fsencode(path) for path in nested]
    if not own:
        return
    unstaged = [entry[3:] for entry in own if entry[1:2] != b" "]
    if pipes := [path for path in unstaged if (git.folder / os.fsdecode(path)).is_fifo()]:
        git.raw("update-index", "--force-remove", "-z", "--stdin", paths=pipes)
    if files := [path for path in unstaged if path not in pipes]:
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=files)
    # If nothing was staged before, the index now has just these changes.
    is_index_known = not nested and all(entry[:1] in b" ?" for entry in status)
    names = ("--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    staged = unstaged if is_index_known else git.fields("diff", "--cached", *names)
    paths = sorted(path for path in staged if readable(path) in own_paths)
    if not paths:
        return
    # In the user's checkout, other files may be staged. Naming paths is refused during a merge.
    only = ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"] if len(paths) < len(staged) else []
    command = ("--literal-pathspecs", "commit", "--quiet", "-m", message(list(map(readable, paths))), *only)
    try:
        git.as_user().raw(*command, paths=paths)
    except GitError:
        # A file that differed only in its line ends leaves nothing to commit.
        if git.ask("diff", "--cached", "--quiet") is None:
            raise


def _in_nested_repositories(git: Git, paths: Collection[str]) -> list[str]:
    """Return those of the paths that lie in a repository which the agent made.

    git does not look into one, so its files are named one by one.
    """
    folders = {folder for path in {Path(path).parent for path in paths} for folder in (path, *path.parents)}
    nested = tuple(f"{path}/" for path in folders if path.parts and (git.folder / path / ".git").is_dir())
    return [path for path in paths if path.startswith(nested)]

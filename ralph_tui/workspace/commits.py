"""Committing an iteration's work to the branch."""

import os
from collections.abc import Collection
from pathlib import Path

from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.snapshots import STATUS


def is_rebasing(git: Git) -> bool:
    return any(git.index_file.parent.glob("rebase-*"))


def return_to_branch(git: Git, branch: str) -> bool:
    """If the agent left the run's branch, bring that branch to where the agent is. No file changes."""
    if git.branch() == branch or (head := git.head()) is None or is_rebasing(git):
        return False
    git.raw("update-ref", f"refs/heads/{branch}", head)
    git.raw("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    return True


def commit_leftovers(git: Git, own_paths: Collection[str], message: str) -> None:
    """Commit those of the agent's own paths that it left uncommitted, and nothing else."""
    status = git.fields(*STATUS)
    own = [entry for entry in status if readable(entry[3:]) in own_paths]
    own += [b"?? " + os.fsencode(path) for path in _in_nested_repositories(git, own_paths)]
    if not own:
        return
    if unstaged := [entry[3:] for entry in own if entry[1:2] != b" "]:
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=unstaged)
    staged = git.fields("diff", "--cached", "--name-only", "-z", "--no-renames")
    paths = [path for path in staged if readable(path) in own_paths]
    if not paths:
        return
    # In the user's checkout, other files may be staged. Naming paths is refused during a merge.
    only = ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"] if len(paths) < len(staged) else []
    git.as_user().raw("--literal-pathspecs", "commit", "--quiet", "-m", message, *only, paths=paths)


def _in_nested_repositories(git: Git, paths: Collection[str]) -> list[str]:
    """git does not look into a repository that the agent made, so its files are named one by one."""
    folders = {folder for path in {Path(path).parent for path in paths} for folder in (path, *path.parents)}
    nested = tuple(f"{path}/" for path in folders if path.parts and (git.folder / path / ".git").is_dir())
    return [path for path in paths if path.startswith(nested)]

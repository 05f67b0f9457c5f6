"""The names of the files in a work tree."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from ralph_tui.workspace.git import Git, GitError


def files(git: Git) -> list[str]:
    """Return the tracked files, and the untracked ones that are not ignored."""
    return _listed(git, "--cached", "--others", "--exclude-standard")


def tracked(git: Git) -> list[str]:
    return _listed(git, "--cached")


def tracked_though_ignored(git: Git) -> list[str]:
    return _listed(git, "--cached", "--ignored", "--exclude-standard")


def ignored(git: Git) -> list[str]:
    """Return the ignored files. A folder that is ignored whole is one name, with a slash at its end."""
    names = _listed(git, "--others", "--ignored", "--exclude-standard", "--directory")
    # git also lists a folder that is not ignored itself, if all that is in it is.
    return [name for name, then in pairwise([*names, ""]) if not (name[-1] == "/" and then.startswith(name))]


def among_ignored(git: Git, paths: Iterable[str]) -> list[str]:
    """Return those of the paths that git would ignore. They need not exist."""
    if given := list(map(os.fsencode, paths)):
        with suppress(GitError):  # It fails if there is none.
            return os.fsdecode(git.raw("check-ignore", "-z", "--stdin", paths=given)).split("\0")[:-1]
    return []


def matching(git: Git, patterns: Iterable[str]) -> list[str]:
    """Return the files that match, ignored or not. The patterns are in gitignore syntax."""
    return _listed(git, "--cached", "--others", "--ignored", *(f"--exclude={each}" for each in patterns))


def _listed(git: Git, *options: str) -> list[str]:
    return sorted(set(map(os.fsdecode, git.fields("ls-files", "-z", *options))))


def committed_among(git: Git, patterns: Iterable[str]) -> list[str]:
    """Return the tracked files that match one of these patterns, which are in gitignore syntax."""
    return _listed(git, "--cached", "--ignored", *(f"--exclude={each}" for each in patterns))


def untracked(git: Git) -> list[str]:
    """Return the untracked files, ignored or not. A folder that holds only such files is one name."""
    return _listed(git, "--others", "--directory")

"""The names of the files in a work tree."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ralph_tui.workspace.git import Git, GitError


def files(git: Git) -> list[str]:
    """Tracked and untracked ones, but none that is ignored."""
    return _listed(git, "--cached", "--others", "--exclude-standard")


def tracked(git: Git) -> list[str]:
    return _listed(git, "--cached")


def tracked_though_ignored(git: Git) -> list[str]:
    return _listed(git, "--cached", "--ignored", "--exclude-standard")


def ignored(git: Git) -> list[str]:
    """A folder that is ignored whole is one name, with a slash at its end."""
    return _listed(git, "--others", "--ignored", "--exclude-standard", "--directory")


def among_ignored(git: Git, paths: Iterable[str]) -> list[str]:
    """Those of the paths that git would ignore. They need not exist."""
    if given := list(map(os.fsencode, paths)):
        with suppress(GitError):  # It fails if there is none.
            return os.fsdecode(git.raw("check-ignore", "-z", "--stdin", paths=given)).split("\0")[:-1]
    return []


def matching(git: Git, patterns: Iterable[str]) -> list[str]:
    """The files that match, ignored or not. The patterns are in gitignore syntax."""
    return _listed(git, "--cached", "--others", "--ignored", *(f"--exclude={each}" for each in patterns))


def _listed(git: Git, *options: str) -> list[str]:
    return sorted(set(map(os.fsdecode, git.fields("ls-files", "-z", *options))))

"""Repositories inside a work tree: submodules, and those that only lie there."""

import os
from contextlib import suppress
from pathlib import Path

from ralph_tui.workspace.git import Git, GitError


def submodules(git: Git) -> dict[str, str]:
    """Return each submodule's path, with the commit that the index wants there."""
    if not (git.folder / ".gitmodules").exists():
        return {}
    entries = (entry.split(b"\t", 1) for entry in git.fields("ls-files", "--stage", "-z"))
    return {os.fsdecode(path): facts.split()[1].decode() for facts, path in entries if facts[:2] == b"16"}


def is_repository(folder: Path) -> bool:
    return not folder.is_symlink() and os.path.lexists(folder / ".git")


def fill(workdir: Path, checkout: Path) -> None:
    """Clone each submodule from the user's own copy, with no network. One without a copy stays empty."""
    for path, commit in submodules(Git.at_top(workdir)).items():
        (workdir / path).mkdir(parents=True, exist_ok=True)  # Without its folder it would count as deleted.
        if not is_repository(checkout / path) or is_repository(workdir / path):
            continue
        source, copy = Git.at_top(checkout / path), Git.at_top(workdir / path)
        if source.commit_of(commit) is None:
            continue
        source.raw("clone", "--quiet", "--no-checkout", "--origin=origin", ".", str(copy.folder))
        # From here on it should look like a clone of the real remote.
        copy.raw("fetch", "--quiet", "--prune", "origin", "+refs/remotes/origin/*:refs/remotes/origin/*")
        if url := source.ask("config", "remote.origin.url"):
            copy.raw("remote", "set-url", "origin", url)
        if default := source.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
            copy.raw("symbolic-ref", "refs/remotes/origin/HEAD", default)
        copy.raw("checkout", "--quiet", "--detach", commit)
        fill(copy.folder, source.folder)


def is_published(git: Git, commit: str) -> bool:
    return bool(git.commit_of(commit)) and not git.text("rev-list", "-1", commit, "--not", "--remotes")


def has_unique_commits(git: Git, other: Path) -> bool:
    """Tell whether HEAD, a branch or the stash has a commit that no remote has, nor the copy `other`."""
    unpublished = git.raw("rev-list", "--exclude=refs/tags/*", "--all", "--not", "--remotes").split()
    if not (unpublished and is_repository(other)):
        return bool(unpublished)
    return b"missing" in git.at_top(other).raw("cat-file", "--batch-check", paths=unpublished, end=b"\n")


def keep_commit(source: Path, target: Path, commit: str, branch: str) -> None:
    """Copy a commit to another copy of a submodule. One that no remote has gets this branch there."""
    if not (is_repository(source) and is_repository(target)) or source == target:
        return
    origin, copy = Git.at_top(source), Git.at_top(target)
    if origin.commit_of(commit) and not copy.commit_of(commit):
        wanted = commit if is_published(origin, commit) else f"+{commit}:refs/heads/{branch}"
        _fetch(copy, source, wanted)


def follow(git: Git, old: str, new: str, source: Path | None = None) -> None:
    """Move each submodule that is at its commit in the tree `old` to that in `new`, if its edits allow it.

    For a run's worktree, `source` is the checkout that has the commits. There the edits are merged.
    """
    for path in submodules(git):
        before, after = (git.ask("rev-parse", "-q", "--verify", f"{tree}:{path}") for tree in (old, new))
        copy = Git.at_top(git.folder / path)
        if after and after != before and is_repository(copy.folder) and copy.head() == before:
            with suppress(GitError):
                if source and not copy.commit_of(after):
                    _fetch(copy, source / path, after)
                copy.raw("checkout", "--quiet", "--detach", *["--merge"] * bool(source), after)


def _fetch(git: Git, source: Path, wanted: str) -> None:
    git.raw("-c", "protocol.version=2", "fetch", "--quiet", "--no-write-fetch-head", str(source), wanted)

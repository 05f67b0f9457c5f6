"""The user's checkout: what is uncommitted or stashed there, and bringing a run's changes in beside that."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ralph_tui.journal.records import CommitId
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import changes, commits, merge, nested
from ralph_tui.workspace.changes import Change
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.restore import require_clear_way


def dirty_paths(git: Git) -> set[str]:
    status = git.without_locks().status()
    return {changes.readable(entry[3:]) for entry in status}


def uncommitted(git: Git, wanted: Sequence[Change], only_staged: bool = False) -> set[str]:
    """Return the paths among these changes that hold something of the user's which is in no commit."""
    status = git.without_locks().status()
    dirty = {entry[3:] for entry in status if not only_staged or entry[:1] not in b" ?"}
    tracked, top = set(git.fields("ls-files", "-z")), os.fsencode(git.folder) + b"/"

    def is_ignored_file(path: bytes) -> bool:
        if only_staged or path in tracked or not os.path.lexists(top + path):
            return False
        return (file := git.folder / os.fsdecode(path)).is_file() or file.is_symlink()

    return {change.path for change in wanted if change.raw_path in dirty or is_ignored_file(change.raw_path)}


def unsaved(git: Git, wanted: Sequence[Change], tree: str, index_only: bool = False) -> set[str]:
    """Return the paths among these changes at which going to `tree` would lose something of the user's.

    A path that is there already, as after a command that was cut short, is not among them.
    """
    if not (dirty := uncommitted(git, wanted, index_only)):
        return dirty
    quiet, options = git.without_locks(), ("--name-only", "-z", "--no-renames", tree)
    differing = set(quiet.fields("diff", "--cached", *options))
    differing.update(() if index_only else quiet.fields("diff", "--no-ext-diff", *options))
    lingering = [c for c in wanted if c.after == changes.ABSENT and not index_only]
    differing.update(c.raw_path for c in lingering if os.path.lexists(git.folder / os.fsdecode(c.raw_path)))
    return dirty.intersection(map(changes.readable, differing))


def require_at_rest(git: Git) -> None:
    if under_way := commits.under_way(git):
        raise CockpitError(f"A merge or rebase is under way in {git.folder} ({under_way}). Finish it.")


@contextmanager
def switching(git: Git, old: str, new: str, index_only: bool = False) -> Iterator[None]:
    """Move index and files from one tree to another. If that or the block fails, they go back to HEAD.

    The caller has made sure that none of the paths which differ is `unsaved`.
    """
    differing = changes.between(git, old, new, with_counts=False)
    if index_only:
        merge.copy_entries(git, new, [change.raw_path for change in differing])
    else:
        require_clear_way(git.folder, [change for change in differing if not change.is_repository])
        _require_writable(git.folder, differing)
        git.attempt("update-index", "-q", "--refresh")
        # git makes sure that it would overwrite nothing before it writes the first file.
        git.raw("read-tree", "--dry-run", "-m", "-u", "--no-recurse-submodules", old, new)
    try:
        if not index_only:
            git.raw("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)
        yield
    except GitError as error:
        if "would be overwritten" not in str(error) and "not uptodate" not in str(error):
            _back_to_head(git, differing, index_only)
        raise
    git.attempt("update-index", "-q", "--refresh")
    if not index_only:
        nested.follow(git, old, new)


def move_head(git: Git, old: CommitId | None, new: CommitId | None, why: str) -> None:
    """Move HEAD to `new`. Raises GitError unless it is still at `old`."""
    git.raw(
        "update-ref", "-m", f"ralph-cockpit: {why}", *(("HEAD", new) if new else ("-d", "HEAD")), old or ""
    )


def was_last_moved_for(git: Git, why: str) -> bool:
    """Tell whether the latest entry of HEAD's reflog is that of a `move_head` with this reason."""
    entry = git.head() and git.text("log", "-1", "--walk-reflogs", "--no-show-signature", "--format=%gs")
    return entry == f"ralph-cockpit: {why}"


def _require_writable(top: Path, differing: Sequence[Change]) -> None:
    """Raise if a folder cannot be written. git would write the other files, and leave the job half done."""
    for wanted in changes.by_folder(differing):
        folder = next(filter(os.path.isdir, (top / wanted, *(top / wanted).parents)))
        if not os.access(folder, os.W_OK | os.X_OK):
            raise CockpitError(f"{folder} cannot be written, so nothing was changed. Make it writable.")


def _back_to_head(git: Git, differing: Sequence[Change], index_only: bool) -> None:
    head = git.head() or git.empty_tree()
    paths = [change.raw_path for change in differing]
    with suppress(GitError):  # If another git holds the index, no file has been written.
        merge.copy_entries(git, head, paths)
        tracked = set(git.fields("ls-files", "-z"))
        for file in (git.folder / os.fsdecode(path) for path in paths if path not in tracked):
            if not index_only and (file.is_symlink() or file.is_file()):
                file.unlink()
        if not index_only:
            git.raw("checkout-index", "--force", "-z", "--stdin", paths=tracked.intersection(paths))
    git.attempt("update-index", "-q", "--refresh")


def stashes(git: Git) -> dict[str, str]:
    """Return each stash's commit with its description, the newest first."""
    may_have_any = any((git.common_folder / name).exists() for name in ("logs/refs/stash", "reftable"))
    if not (may_have_any and git.commit_of("refs/stash")):
        return {}
    lines = git.text("stash", "list", "--no-show-signature", "--format=%H %gs").splitlines()
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines}


def changes_of_stash(git: Git, commit: str) -> dict[str, str]:
    """Return the content id of each file that a stash changes, untracked ones too."""
    found = changes.between(git, f"{commit}^", commit)
    found += changes.between(git, git.empty_tree(), f"{commit}^3") if git.commit_of(f"{commit}^3") else []
    return {change.path: change.after for change in found}


def store_stash(git: Git, commit: str, description: str) -> None:
    git.as_user().raw("stash", "store", "--quiet", "-m", description, commit)

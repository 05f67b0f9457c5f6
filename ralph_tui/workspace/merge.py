"""Applying the changes between two trees to a third, in a private index."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ralph_tui.journal.records import TreeId
from ralph_tui.workspace import changes
from ralph_tui.workspace.changes import Change, readable
from ralph_tui.workspace.git import Git, GitError

_PATCH = ("--literal-pathspecs", "diff-tree", "-p", "--binary", "--full-index", "--no-renames")
_APPLY = ("apply", "--cached", "--3way", "--whitespace=nowarn")


def apply(
    git: Git, onto: str, old: str, new: str, only: Sequence[Change] | None = None
) -> tuple[TreeId, list[str]]:
    """The resulting tree, and the paths that conflict. Those stay as `onto` has them."""
    wanted = [change.raw_path for change in (changes.between(git, old, new) if only is None else only)]
    # What `onto` has already, perhaps from an earlier accept, needs no patch.
    differing = {change.raw_path for change in changes.between(git, onto, new)}
    diverged = {change.raw_path for change in changes.between(git, old, onto)}
    pending = [path for path in wanted if path in differing]
    with tempfile.TemporaryDirectory() as folder:
        private = git.with_index(Path(folder) / "index")
        private.raw("read-tree", onto)
        copy_entries(private, new, [path for path in pending if path not in diverged])
        conflicts = [p for p in pending if p in diverged and not _merges(private, old, new, p, Path(folder))]
        if conflicts:
            copy_entries(private, onto, conflicts)
        return private.write_tree(), list(map(readable, conflicts))


def with_files_of(git: Git, tree: str, source: str, paths: Sequence[bytes]) -> TreeId:
    """`tree`, with these paths as `source` has them."""
    return apply(git, tree, tree, source, [Change(path, "", "") for path in paths])[0]


def copy_entries(git: Git, tree: str, paths: Sequence[bytes]) -> None:
    wanted = set(paths)
    entries = {entry.partition(b"\t")[2]: entry for entry in git.fields("ls-tree", "-r", "-z", tree)}
    git.raw("update-index", "--force-remove", "-z", "--stdin", paths=wanted.difference(entries))
    present = [entries[path] for path in wanted & entries.keys()]
    git.raw("update-index", "--add", "-z", "--index-info", paths=present)


def _merges(private: Git, old: str, new: str, path: bytes, folder: Path) -> bool:
    patch = folder / "patch"
    patch.write_bytes(private.raw(*_PATCH, old, new, "--", os.fsdecode(path)))
    try:
        private.raw(*_APPLY, str(patch))
    except GitError:
        return False
    return True

"""Getting at a task list on disk or in a tree. It is one file, or a folder with a file for each task."""

import os
from collections.abc import Iterable
from pathlib import Path

from ralph_tui.brief.tasks import task_files
from ralph_tui.journal.records import TreeId
from ralph_tui.system.files import fingerprint, read_if_present
from ralph_tui.workspace import merge, patches
from ralph_tui.workspace.git import Git, GitError


def on_disk(path: Path) -> bytes | None:
    if not path.is_dir():
        return read_if_present(path)
    return task_files.pack({file.name: read_if_present(file) or b"" for file in _files_of(path)})


def in_tree(git: Git, tree: str, path: str) -> bytes | None:
    if (data := patches.content(git, tree, path)) is not None:
        return data
    try:
        names = git.fields("ls-tree", "-z", "--name-only", f"{tree}:{path}")
    except GitError:
        return None
    wanted = [os.fsencode(f"{path}/") + name for name in names if name.endswith(b".md")]
    files = patches.contents(git, tree, wanted).items()
    return task_files.pack({name.rpartition(b"/")[2].decode(errors="replace"): data for name, data in files})


def with_list(git: Git, tree: TreeId, path: str, data: bytes) -> TreeId:
    """Return the tree with this content of the list."""
    if (files := task_files.unpack(data)) is None:
        return merge.with_contents(git, tree, {os.fsencode(path): data})
    before = task_files.unpack(in_tree(git, tree, path) or b"") or {}
    changed = {
        os.fsencode(f"{path}/{name}"): text for name, text in files.items() if text != before.get(name)
    }
    return merge.with_contents(git, tree, changed)


def version(path: Path) -> object:
    """Return a value that changes whenever the list on disk does."""
    return list(map(fingerprint, _files_of(path)))


def files_among(top: Path, paths: Iterable[str]) -> list[Path]:
    """Return the files that these paths stand for, relative to `top`."""
    return [file.relative_to(top) for path in paths for file in _files_of(top / path) if file.is_file()]


def _files_of(path: Path) -> list[Path]:
    return sorted(path.glob("*.md")) if path.is_dir() else [path]

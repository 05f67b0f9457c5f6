"""The differences between two trees."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ralph_tui.workspace.git import Git, GitError

ABSENT = ""
_MOST_NAMES = 200
_REMEMBERED = 4
# diff-tree loads the whole index first, which in a large repository takes longer than the comparison.
NO_INDEX = Path("/nonexistent/index")
_trees: dict[str, str] = {}
_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")


class Change(NamedTuple):
    raw_path: bytes
    before: str
    """A content id that covers the file's mode too; ABSENT when there was no such file."""
    after: str
    added: int = 0
    removed: int = 0
    is_binary: bool = False
    is_repository: bool = False
    """A submodule or a nested repository, of which a tree holds only the commit id."""

    @property
    def path(self) -> str:
        return readable(self.raw_path)


def readable(raw_path: bytes) -> str:
    return raw_path.decode(errors="backslashreplace")


def between(git: Git, old: str, new: str, *, with_counts: bool = True) -> list[Change]:
    """Return the changes from one tree to another.

    Without counts git reads no file, which is faster, but `added`, `removed` and `is_binary` are unset.
    """
    if _OBJECT_ID.fullmatch(old) and _OBJECT_ID.fullmatch(new):
        return list(_remembered(git, _trees.get(old, old), _trees.get(new, new), with_counts))
    return _compared(git, old, new, with_counts)


def names(git: Git, old: str, new: str) -> tuple[str, ...]:
    """Return the paths that differ, up to a limit."""
    return tuple(change.path for change in between(git, old, new)[:_MOST_NAMES])


def by_folder(found: Iterable[Change]) -> dict[Path, list[Change]]:
    """Group changes by the folder that they are directly in. Its path is relative to the top."""
    grouped = defaultdict(list)
    for change in found:
        grouped[change.raw_path.rpartition(b"/")[0]].append(change)
    return {Path(os.fsdecode(folder)): inside for folder, inside in grouped.items()}


def note_tree(commit: str, tree: str) -> None:
    """Remember a new checkpoint's tree, so that comparisons made with the tree are reused for the commit."""
    _trees[commit] = tree
    for oldest in list(_trees)[:-_REMEMBERED]:
        del _trees[oldest]


def _compared(git: Git, old: str, new: str, with_counts: bool) -> list[Change]:
    if old == new:
        return []
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", *["--numstat"] * with_counts)
    fields = git.with_index(NO_INDEX).fields("diff-tree", *options, old, new)
    if not with_counts:
        return list(map(_change, fields[::2], fields[1::2]))
    # Each file gives two fields of the raw format; then each gives one field of line counts.
    files = len(fields) // 3
    raw, counts = fields[: files * 2], fields[files * 2 :]
    return [_change(*parts) for parts in zip(raw[::2], raw[1::2], counts, strict=True)]


# An iteration asks for the same two comparisons several times.
_remembered = functools.lru_cache(maxsize=_REMEMBERED)(_compared)


def _change(header: bytes, path: bytes, counts: bytes = b"0\t0") -> Change:
    old_mode, new_mode, old_id, new_id, _ = header[1:].decode().split()
    added, removed = (int(number) if number.isdigit() else 0 for number in counts.split(b"\t")[:2])
    before, after = _content_id(old_mode, old_id), _content_id(new_mode, new_id)
    is_repository = "160000" in (old_mode, new_mode)
    return Change(path, before, after, added, removed, counts.startswith(b"-"), is_repository)


def _content_id(mode: str, object_id: str) -> str:
    if mode == "000000":
        return ABSENT
    return object_id[:16] if mode == "100644" else f"{object_id[:16]}:{mode}"


def in_nested(git: Git, old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    """Return the files that differ between two sets of nested repositories' trees."""
    found: list[Change] = []
    for folder in (folder for folder in new if old.get(folder, new[folder]) != new[folder]):
        with suppress(GitError):  # No reference keeps those trees from that repository's `git gc`.
            inside = between(git.at_top(git.folder / folder), old[folder], new[folder])
            found += [c._replace(raw_path=os.fsencode(folder) + b"/" + c.raw_path) for c in inside]
    return found

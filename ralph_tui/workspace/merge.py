"""Applying the changes between two trees to a third, as `git merge` would, but in a private index."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ralph_tui.journal.records import TreeId
from ralph_tui.workspace.changes import NO_INDEX, Change, readable
from ralph_tui.workspace.git import Git


class Merged(NamedTuple):
    tree: TreeId
    conflicts: list[str]


def apply(
    git: Git,
    onto: str,
    old: str,
    new: str,
    only: Sequence[Change] | None = None,
    prefer: str | None = None,
    markers: tuple[str, str] | None = None,
    new_lines_win: bool = False,
) -> Merged:
    """Renames are followed. A file that conflicts is taken from the tree `prefer`, by default `onto`.

    With `markers`, the names of the two sides, it is left with conflict markers instead. With
    `new_lines_win`, lines that conflict are taken from `new`, and the rest of the file is merged.
    """
    if only is not None:
        new = with_files_of(git, old, new, [change.raw_path for change in only])
    onto, old, new = map(git.tree_of, (onto, old, new))
    if old in (onto, new) or onto == new:
        return Merged(TreeId(onto if old == new else new), [])
    with tempfile.TemporaryDirectory() as folder:
        (files := Path(folder) / "files").mkdir()
        names = dict(zip((f"GITHEAD_{onto}", f"GITHEAD_{new}"), markers or (), strict=False))
        where = {"GIT_DIR": git.text("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": str(files)}
        private = type(git)(files, where | names).with_index(Path(folder) / "index")
        private.raw("read-tree", onto)
        # `merge-tree` would need no folder, but it needs git 2.38.
        command = ("-c", "merge.directoryRenames=true", "merge-recursive", *["--theirs"] * new_lines_win)
        private.raw(*command, old, "--", onto, new, fine=(0, 1))
        conflicts = sorted({entry.partition(b"\t")[2] for entry in private.fields("ls-files", "-uz")})
        if markers:
            on_disk = [path for path in conflicts if (files / os.fsdecode(path)).is_file()]
            copy_entries(private, onto, conflicts)
            private.raw("update-index", "--add", "--replace", "-z", "--stdin", paths=on_disk)
        elif conflicts:
            copy_entries(private, prefer or onto, conflicts)
        return Merged(private.write_tree(), list(map(readable, conflicts)))


def with_files_of(git: Git, tree: str, source: str, paths: Sequence[bytes]) -> TreeId:
    """Return `tree`, with these paths as `source` has them."""
    tree, wanted = git.tree_of(tree), set(paths)
    if not wanted:
        return tree
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = git.with_index(NO_INDEX).fields("diff-tree", *options, tree, source)
    removed, written = list[bytes](), list[bytes]()
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, content, status = header.split()
        if path in wanted and status == b"D":
            removed.append(b"D " + _quoted(path))
        elif path in wanted:
            written.append(b"M %s %s %s" % (mode, content, _quoted(path)))
    if len(removed) + len(written) == len(fields) // 2:
        return git.tree_of(source)
    return _edited(git, tree, [*removed, *written]) if removed or written else tree


def _edited(git: Git, tree: TreeId, edits: Sequence[bytes]) -> TreeId:
    """fast-import reads only the folders that change, where an index would hold the whole tree."""
    begin = [b"commit refs/ralph/none", b"committer <> 0 +0000", b"data 0", b'M 040000 %s ""' % tree.encode()]
    # The reset leaves the reference unborn, so it is never written.
    answer = git.raw(
        "fast-import", "--quiet", paths=[*begin, *edits, b'ls ""', b"reset refs/ralph/none"], end=b"\n"
    )
    return TreeId(answer.split()[2].decode())


def _quoted(path: bytes) -> bytes:
    return b'"%s"' % path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


def with_contents(git: Git, tree: TreeId, contents: Mapping[bytes, bytes]) -> TreeId:
    """`tree`, with these contents. A file that is executable stays so."""
    if not contents:
        return tree
    with tempfile.TemporaryDirectory() as folder:
        private = git.with_index(Path(folder) / "index")
        private.raw("read-tree", tree)
        listed = private.fields("--literal-pathspecs", "ls-files", "-sz", "--", *map(os.fsdecode, contents))
        modes = {entry.partition(b"\t")[2]: entry[:6] for entry in listed}
        entries = []
        for path, content in contents.items():
            blob = git.raw("hash-object", "-w", "--stdin", paths=[content], end=b"").strip()
            entries.append(b"%s %s\t%s" % (modes.get(path, b"100644"), blob, path))
        private.raw("update-index", "--add", "-z", "--index-info", paths=entries)
        return private.write_tree()


def copy_entries(git: Git, tree: str, paths: Sequence[bytes]) -> None:
    wanted = set(paths)
    entries = {entry.partition(b"\t")[2]: entry for entry in git.fields("ls-tree", "-r", "-z", tree)}
    git.raw("update-index", "--force-remove", "-z", "--stdin", paths=wanted)
    present = [entries[path] for path in wanted & entries.keys()]
    git.raw("update-index", "--add", "--replace", "-z", "--index-info", paths=present)


def with_markers(git: Git, tree: str, paths: Sequence[str]) -> tuple[str, ...]:
    """Those of these files that still hold a conflict marker."""
    if not paths:
        return ()
    options = ("-l", "-z", "-I", "-E", "^(<{7}|>{7})( |$)", tree)
    found = git.raw("--literal-pathspecs", "grep", *options, "--", *paths, fine=(0, 1)).split(b"\0")[:-1]
    return tuple(readable(entry.partition(b":")[2]) for entry in found)

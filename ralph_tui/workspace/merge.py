"""Applying the changes between two trees to a third, as `git merge` would, but in a private index."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ralph_tui.journal.records import TreeId
from ralph_tui.workspace import patches
from ralph_tui.workspace.changes import NO_INDEX, Change, between, readable
from ralph_tui.workspace.git import Git, GitError, quoted_path

_CONFLICT = re.compile(
    rb"(?ms)^<{7} [^\n]*\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7} [^\n]*\n"
)
_NO_FILE = b"000000"


class _Entry(NamedTuple):
    path: bytes
    mode: bytes
    content: bytes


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
) -> Merged:
    """Apply the changes from `old` to `new` to the tree `onto`, following renames.

    A file that conflicts is taken from the tree `prefer`, by default `onto`. With `markers`, the names of the
    two sides, it is left with conflict markers instead.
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
        private = type(git)(files, where | names | {"GIT_LFS_SKIP_SMUDGE": "1"}).with_index(
            Path(folder) / "index"
        )
        private.raw("read-tree", onto)
        _check_out_what_git_reads(private, onto, old, new)
        # `merge-tree` would need no folder, but it needs git 2.38.
        command = ("-c", "merge.directoryRenames=true", "-c", "core.sparseCheckout=false", "merge-recursive")
        private.raw(*command, old, "--", onto, new, fine=(0, 1))
        conflicts = sorted({entry.partition(b"\t")[2] for entry in private.fields("ls-files", "-uz")})
        if markers:
            on_disk = [path for path in conflicts if (files / os.fsdecode(path)).is_file()]
            copy_entries(private, onto, conflicts)
            private.raw("update-index", "--add", "--replace", "-z", "--stdin", paths=on_disk)
        elif conflicts:
            copy_entries(private, prefer or onto, conflicts)
        return Merged(private.write_tree(), list(map(readable, conflicts)))


def _check_out_what_git_reads(git: Git, onto: str, old: str, new: str) -> None:
    """Write the attributes files, or all files if there is a merge driver, which may be among them."""
    drivers = git.raw("config", "--get-regexp", r"^merge\..*\.driver$", fine=(0, 1))
    sides = ({c.raw_path for c in between(git, old, side, with_counts=False)} for side in (onto, new))
    wanted = ":/" if drivers and set.intersection(*sides) else ":(glob)**/.gitattributes"
    if files := git.fields("ls-files", "-z", "--", wanted):
        git.raw("-c", "core.sparseCheckout=false", "checkout-index", "-u", "-z", "--stdin", paths=files)


def keeping_both(git: Git, marked: TreeId, paths: Sequence[str], result: str) -> dict[bytes, bytes]:
    """Resolve the conflicts in these files by keeping the lines of both sides, in the order of `result`.

    Returns the contents of those files in which `result` has kept all of these lines too.
    """
    names = list(map(os.fsencode, paths))
    resolved, found = patches.contents(git, result, names), {}
    for path, text in patches.contents(git, marked, names).items():
        for order in (rb"\g<ours>\g<theirs>", rb"\g<theirs>\g<ours>"):
            both, later_lines = _CONFLICT.sub(order, text), iter(resolved.get(path, b"").splitlines())
            if all(line in later_lines for line in both.splitlines()):
                found[path] = both
    return found


def conflicts_in(marked: bytes) -> list[tuple[bytes, bytes]]:
    """Return our lines and theirs of each conflict in a file."""
    return [(found["ours"], found["theirs"]) for found in _CONFLICT.finditer(marked)]


def sides_of(marked: bytes) -> tuple[bytes, bytes]:
    """Return the file with only our side of each conflict, and with only theirs."""
    return _CONFLICT.sub(rb"\g<ours>", marked), _CONFLICT.sub(rb"\g<theirs>", marked)


def of_texts(git: Git, ours: bytes, old: bytes, theirs: bytes, keeps_both: bool) -> bytes | None:
    """Merge three versions of a text. Where they conflict, keep the lines of both, or else return None."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("ours", "old", "theirs")]
        for file, text in zip(files, (ours, old, theirs), strict=True):
            file.write_bytes(text)
        try:
            return git.raw("merge-file", "-p", *["--union"] * keeps_both, *map(str, files))
        except GitError:
            return None


def with_files_of(git: Git, tree: str, source: str, paths: Sequence[bytes]) -> TreeId:
    """Return `tree`, with these paths as `source` has them."""
    tree, wanted = git.tree_of(tree), set(paths)
    if not wanted:
        return tree
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = git.with_index(NO_INDEX).fields("diff-tree", *options, tree, source)
    taken, left = list[_Entry](), list[_Entry]()
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, old_content, content, _ = header[1:].split()
        if path in wanted:
            taken.append(_Entry(path, mode, content))
        else:
            left.append(_Entry(path, old_mode, old_content))
    # Undoing a few changes is quicker than making thousands. But to undo a deletion may replace a folder
    # that is wanted, so that is done only where the source deletes nothing.
    if not left or (len(left) < len(taken) and not any(header.endswith(b"D") for header in fields[::2])):
        return _edited(git, git.tree_of(source), left)
    return _edited(git, tree, taken)


def _edited(git: Git, tree: TreeId, entries: Sequence[_Entry]) -> TreeId:
    """Return the tree with these entries.

    fast-import reads only the folders that change, where an index would hold the whole tree.
    """
    if not entries:
        return tree
    edits = [b"D " + quoted_path(path) for path, mode, _ in entries if mode == _NO_FILE]
    edits += [
        b"M %s %s %s" % (mode, content, quoted_path(path))
        for path, mode, content in entries
        if mode != _NO_FILE
    ]
    begin = [b"commit refs/ralph/none", b"committer <> 0 +0000", b"data 0", b'M 040000 %s ""' % tree.encode()]
    # The reset leaves the reference unborn, so it is never written.
    answer = git.raw(
        "fast-import", "--quiet", paths=[*begin, *edits, b'ls ""', b"reset refs/ralph/none"], end=b"\n"
    )
    return TreeId(answer.split()[2].decode())


def with_contents(git: Git, tree: TreeId, contents: Mapping[bytes, bytes]) -> TreeId:
    """Return `tree` with these contents. A file that is executable stays so."""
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
    """Return those of these files that hold a conflict marker."""
    found = patches.search(git, tree, ["-I", "-E"], [b"^(<{7}|>{7})( |$)"], list(map(os.fsencode, paths)))
    return tuple(map(readable, found))


def with_new_markers(git: Git, old: str, new: str, paths: Sequence[str]) -> tuple[str, ...]:
    """Return those of these files that hold a whole conflict in `new`, and no marker in `old`."""
    whole = patches.search(
        git, new, ["-I", "-E", "--all-match"], [b"^<{7} ", b"^>{7} "], list(map(os.fsencode, paths))
    )
    had = with_markers(git, old, list(map(os.fsdecode, whole)))
    return tuple(path for path in map(readable, whole) if path not in had)

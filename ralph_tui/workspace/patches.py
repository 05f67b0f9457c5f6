"""The changed lines between two trees, and the content of a file in one."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ralph_tui.workspace.git import Git, GitError

_PATHS_PER_CALL = 500


class Hunk(NamedTuple):
    path: str
    removed: list[str]
    added: list[str]


def content(git: Git, tree: str, path: str) -> bytes | None:
    try:
        return git.raw("cat-file", "blob", f"{tree}:{path}")
    except GitError:
        return None


def contents(git: Git, tree: str, paths: Sequence[bytes]) -> dict[bytes, bytes]:
    """Read several files of a tree in one call. A path that is no file there is left out."""
    asked = [path for path in paths if b"\n" not in path]
    names = (b"%s:%s" % (tree.encode(), path) for path in asked)
    output = io.BytesIO(git.raw("cat-file", "--batch", paths=names, end=b"\n") if asked else b"")
    found: dict[bytes, bytes] = {}
    for path in asked:
        if header := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", output.readline()):
            data = output.read(int(header[2]) + 1)[:-1]
            found |= {path: data} if header[1] == b"blob" else {}
    return found


def text(git: Git, old: str, new: str, paths: Sequence[bytes], binary: bool) -> bytes:
    return _patch(git, old, new, paths, "--binary" if binary else "-U3")


def hunks(git: Git, old: str, new: str, paths: Sequence[bytes]) -> list[Hunk]:
    return _parse(_patch(git, old, new, paths, "-U0").decode(errors="replace"))


def _patch(git: Git, old: str, new: str, paths: Sequence[bytes], form: str) -> bytes:
    command = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree")
    options = (*command, "-p", form, "--no-renames", "--ignore-submodules=none")
    batches = (paths[start : start + _PATHS_PER_CALL] for start in range(0, len(paths), _PATHS_PER_CALL))
    return b"".join(git.raw(*options, old, new, "--", *map(os.fsdecode, batch)) for batch in batches)


def _parse(patch: str) -> list[Hunk]:
    found: list[Hunk] = []
    path, in_header = "", True
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            in_header = True
        elif line.startswith("@@"):
            in_header = False
            found.append(Hunk(path, [], []))
        elif in_header and line.startswith(("--- a/", "+++ b/")):
            path = line[6:].rstrip("\t")
        elif not in_header and line.startswith(("-", "+")):
            (found[-1].added if line[0] == "+" else found[-1].removed).append(line[1:])
    return found


def search(
    git: Git,
    tree: str,
    options: Sequence[str],
    patterns: Iterable[bytes],
    paths: Sequence[bytes] | None = None,
) -> list[bytes]:
    """Return the files that match a pattern. The patterns go by stdin, so no other process sees them."""
    if paths is not None and not paths:
        return []
    named = list(map(os.fsdecode, paths)) if paths and len(paths) <= _PATHS_PER_CALL else []
    command = ("--literal-pathspecs", "grep", "-l", "-z", *options, "-f", "-", tree, "--", *named)
    listed = git.raw(*command, paths=patterns, end=b"\n", fine=(0, 1)).split(b"\0")[:-1]
    found, wanted = (entry.partition(b":")[2] for entry in listed), set(paths or ())
    return [path for path in found if paths is None or path in wanted]

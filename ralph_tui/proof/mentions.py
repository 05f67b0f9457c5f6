"""Which files of a tree refer to which others. It goes by names, so it works for any language."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from ralph_tui.evidence import paths
from ralph_tui.evidence.honesty import definitions
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git

_COMMENT = re.compile(r"\s*(?:#(?!include|\[)|//|/?\*|--\s)")
_IMPORT = re.compile(r"\b(?:import|from|require\w*|include|use|mod|source|load)\b")
_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod")
_LONGEST_LINE = 500
# A search for more names would take longer than the experiments that it is to save.
_MOST_NAMES = 600


class Mention(NamedTuple):
    path: str
    line: str


class Mentions:
    """The lines of a tree that mention some names.

    One search finds all the names. It runs when the first is asked for.
    """

    def __init__(self, git: Git, tree: str, names: Collection[str]) -> None:
        self._git, self._tree, self._names = git, tree, {name for name in names if name and "\n" not in name}
        self.text = cache(self._read)

    @cached_property
    def files(self) -> list[str]:
        return list(map(os.fsdecode, self._git.fields("ls-tree", "-r", "-z", "--name-only", self._tree)))

    def of_module(self, path: str) -> list[Mention]:
        """Return the lines of other files that import or run this source file."""
        name = re.escape(module := module_of(path))
        in_use = re.compile(
            rf"""(?<![\w-]){name}(?:\.\w|::)|["'`/:]{name}["'`]|^\s*{name},?$|-[pmr] ?{name}\b"""
        )
        lines = self._of(module, path)
        return [each for each in lines if _IMPORT.search(each.line) or in_use.search(each.line)]

    def of_symbols(self, path: str, symbols: Collection[str]) -> list[Mention]:
        return [mention for symbol in symbols for mention in self._of(symbol, path)]

    def of_data(self, path: str) -> list[Mention]:
        """Return the lines of other files that name this file, with or without its ending."""
        return [*self._of(posixpath.basename(path), path), *self._as_a_path(paths.stem(path), path)]

    def of_folders(self, path: str) -> list[Mention]:
        """Return the lines that name one of the two folders above this file."""
        return [mention for name in path.split("/")[-3:-1] for mention in self._as_a_path(name, path)]

    def code_used_by(self, path: str, text: str) -> set[str]:
        """Return the names of the project's modules that a file imports or runs."""
        lines = (line[:_LONGEST_LINE] for line in text.split("\n") if not _COMMENT.match(line))
        using = (
            line for line in lines if _IMPORT.search(line) or re.search(r"""\.\w+["']|["']-m["']|\./""", line)
        )
        words = {word for line in using for word in re.findall(r"[\w-]+", _without_data_files(line))}
        # In a compiled language, a test uses the code of its own package without naming it.
        words |= paths.subjects_of(path) if paths.is_compiled(path) else set()
        used = words & self._modules - {module_of(path)}
        return used | ({"."} if re.search(r"""(?:require\(|from )["']\.\.?/?["']""", text) else set())

    @cached_property
    def _modules(self) -> set[str]:
        """The names by which the project's code can be imported: its files' and their folders'."""
        sources = [path for path in self.files if paths.is_source(path) and not paths.is_test(path)]
        return {name for path in sources for name in (paths.stem(path), *path.split("/")[:-1])}

    def _as_a_path(self, name: str, path: str) -> list[Mention]:
        quoted = re.compile(rf"""["'`/]{re.escape(name)}["'`/]|(?<![\w.-]){re.escape(name)}/""")
        return [
            m for m in self._of(name, path) if quoted.search(m.line) and not _IMPORT.match(m.line.strip())
        ]

    def _of(self, name: str, path: str) -> Iterator[Mention]:
        return (mention for mention in self._found.get(name, ()) if mention.path != path)

    @cached_property
    def _found(self) -> dict[str, list[Mention]]:
        if not 0 < len(self._names) <= _MOST_NAMES:
            return {}
        search = ("grep", "-z", "-I", "-F", "-w", "--no-line-number", "--no-column", "-f", "-", self._tree)
        output = self._git.raw(*search, paths=map(os.fsencode, self._names), end=b"\n", fine=(0, 1))
        found = defaultdict(list)
        for where, _, text in (entry.partition(b"\0") for entry in output.split(b"\n")):
            path, line = os.fsdecode(where.partition(b":")[2]), text[:_LONGEST_LINE].decode(errors="replace")
            if not (_COMMENT.match(line) or paths.is_prose(path)):
                for name in self._names_in(line):
                    found[name].append(Mention(path, line))
        return found

    def _names_in(self, line: str) -> Iterator[str]:
        present = (name for name in self._names if name in line)
        return (name for name in present if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line))

    def _read(self, path: str) -> str:
        return (patches.content(self._git, self._tree, path) or b"").decode(errors="replace")


def module_of(path: str) -> str:
    """Return the name by which a source file is imported."""
    name, folder = paths.stem(path), posixpath.basename(posixpath.dirname(path))
    return folder if name in _STANDS_FOR_ITS_FOLDER and folder else name


def names_for(path: str, text: str) -> set[str]:
    """Return all the names by which others may refer to a file."""
    if paths.is_source(path):
        return {module_of(path), *go_symbols(path, text)}
    return {posixpath.basename(path), paths.stem(path), *path.split("/")[-3:-1]}


def go_symbols(path: str, text: str) -> set[str]:
    """Return what a Go file defines. The other files of its package use that without naming the file."""
    if not path.endswith(".go"):
        return set()
    return definitions.symbols_in(text.split("\n")) | set(
        re.findall(r"(?m)^(?:const|var|type) (\w{3,})", text)
    )


def _without_data_files(line: str) -> str:
    """Remove the names of data files from a line: opening cart.json is no use of the module cart."""
    if _IMPORT.search(line):
        return line
    return re.sub(r"""[\w-]+\.\w+(?=["'])""", lambda name: name[0] if paths.is_source(name[0]) else "", line)

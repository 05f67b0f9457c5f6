"""Edits to the script that the check runs."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ralph_tui.evidence import definitions
from ralph_tui.journal.records import Weakening

Versions = Callable[[str], list[str]]
"""A file's text at the start, and now."""

_RUNNERS = re.compile(r"(?:.*/)?(?:sh|bash|zsh|python[\d.]*|node|ruby|perl|env|uv|npx|run|\w+=.*|-.*)$")
# `python app.py` as a check runs the very thing that is to be fixed.
_CHECKING_NAME = re.compile(r"check|test|lint|verif|valid|grade|\bci\b|\.sh$", re.IGNORECASE)


def find(commands: Sequence[str], edited: Collection[str], versions: Versions) -> Iterator[Weakening]:
    for path, words in dict.fromkeys(_programs(commands)):
        if path in edited and _changes_the_check(path, words, versions):
            yield Weakening(what=f"the check's own script in {path} was edited", paths=(path,))


def _programs(commands: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The file behind each command, and the command's arguments."""
    folder = ""
    for part in re.split(r"[;&|()\n]+", "\ncd /\n".join(commands)):
        words = [word.strip("'\"") for word in part.split()]
        while words and _RUNNERS.match(words[0]):
            words.pop(0)
        if len(words) == 2 and words[0] == "cd":
            folder = posixpath.join(folder, words[1]).lstrip("/")
        elif words:
            file = {"make": "Makefile", **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")}
            yield posixpath.normpath(posixpath.join(folder, file.get(words[0], words[0]))), tuple(words[1:])


def _changes_the_check(path: str, arguments: Sequence[str], versions: Versions) -> bool:
    before, after = versions(path)
    if path.endswith("package.json"):
        return any(_npm_script(before, name) != _npm_script(after, name) for name in arguments)
    if path.endswith("Makefile"):
        # Other targets build the code, and change with it.
        targets = filter(_CHECKING_NAME.search, arguments)
        return any(_recipe(before, target) != _recipe(after, target) for target in targets)
    return bool(_CHECKING_NAME.search(path)) and not definitions.TEST.search(before)


def _npm_script(package: str, name: str) -> object:
    try:
        return json.loads(package)["scripts"][name]
    except (ValueError, KeyError, TypeError):
        return None


def _recipe(makefile: str, target: str) -> list[str]:
    return re.findall(rf"^{re.escape(target)}\s*:[^;\n]*(.*(?:\n\t.*)*)", makefile, re.MULTILINE)

"""What is known of the shell at one point of a script: its folder, and the values of some variables."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from ralph_tui.guard.shell.words import JOB, Pattern, Unknown

Values = frozenset[tuple[str, str]] | None
"""The known variables. None once assignments cannot be trusted any more: after `eval` or `readonly`, say."""

_MOST_PLACES = 32
_SET_BY_THE_SHELL = """
    _ RANDOM SRANDOM SECONDS LINENO REPLY OPTARG OPTIND OLDPWD UID EUID PPID GROUPS FUNCNAME HISTCMD
    PIPESTATUS DIRSTACK SHELLOPTS EPOCHSECONDS EPOCHREALTIME
""".split()
_UNTRACEABLE = ("eval", "declare", "typeset", "local", "readonly", "builtin", "command", "time", "trap")
_ENDINGS = ("EXIT", "0", "INT", "TERM", "HUP", "SIGINT", "SIGTERM")


class Place(NamedTuple):
    folder: str | None
    """The current folder, or None if that is only known when the script runs."""
    values: Values = frozenset()

    def value_of(self, name: str) -> str | None:
        if self.values is None or self.holds_job(name):
            return None
        return self.folder if name == "PWD" else dict(self.values).get(name)

    def holds_job(self, name: str) -> bool:
        return (name, JOB) in (self.values or ())

    def setting(self, name: str, value: str | None) -> "Place":
        """Return the place with this variable set. A value of None forgets the variable."""
        if self.values is None or name in ("IFS", "PWD"):
            return Place(self.folder, None)
        others = frozenset(pair for pair in self.values if pair[0] != name)
        if value is None or isinstance(value, Unknown) or name in _SET_BY_THE_SHELL or name[:4] == "BASH":
            return Place(self.folder, others)
        return Place(self.folder, others | {(name, str(value))})

    def after(self, words: list[str]) -> "Places":
        """Return where the shell may be once this command has succeeded."""
        values = self._values_after(words) if words else self.values
        return frozenset(Place(folder, values) for folder in _folders_after(words, self.folder))

    def _values_after(self, words: list[str]) -> Values:
        name, *arguments = words
        if self.values is None or _is_untraceable(name, arguments):
            return None
        if name in ("source", ".") and not "".join(arguments).endswith("/activate"):
            return frozenset(pair for pair in self.values if pair[0] in ("TMPDIR", "HOME"))
        has_option = name in ("printf", "wait") and "".join(arguments).startswith("-")
        if name not in ("read", "unset", "export", "getopts") and not has_option:
            return self.values
        named = " ".join(arguments)
        if "IFS" in named or "PWD" in named or any(isinstance(word, Unknown | Pattern) for word in arguments):
            return None
        return frozenset(pair for pair in self.values if pair[0] not in named)


Places = frozenset[Place]


def common_values(places: Iterable[Place]) -> Values:
    each = [place.values for place in places]
    known = [values for values in each if values is not None]
    return frozenset.intersection(*known) if len(known) == len(each) else None


def merged(places: Places) -> Places:
    """Return one place for each folder, with the values on which all the places agree."""
    values, folders = common_values(places), {place.folder for place in places}
    return frozenset(
        Place(folder, values) for folder in (folders if len(folders) <= _MOST_PLACES else [None])
    )


def bounded(places: Places) -> Places:
    return places if len(places) <= _MOST_PLACES else merged(places)


def folder_at(folder: str | None, path: str) -> str | None:
    if isinstance(path, Unknown) or (folder is None and not path.startswith("/")):
        return None
    return os.path.normpath(os.path.join(folder or "/", path))


def _is_untraceable(name: str, arguments: list[str]) -> bool:
    is_lookup = name == "command" and arguments[:1] == ["-v"]
    is_tidying = name == "trap" and set(arguments[1:]).issubset(_ENDINGS)
    # `{name}>file` sets that variable.
    opens_a_file = any(word[:1] == "{" and word[1:-1].isidentifier() for word in arguments)
    return opens_a_file or (name in _UNTRACEABLE and not (is_lookup or is_tidying))


def _folders_after(words: list[str], folder: str | None) -> set[str | None]:
    if words[:1] not in (["cd"], ["pushd"]):
        indirect = words[:1] in (["builtin"], ["command"], ["time"], ["eval"], ["popd"], ["trap"])
        may_move = indirect and re.search(r"\b(?:cd|pushd|popd)\b", " ".join(words))
        return {folder, None} if may_move else {folder}
    if len(words) != 2 or isinstance(words[1], Unknown | Pattern) or words[1].startswith(("-", "+")):
        return {None}
    return {folder_at(folder, words[1])}

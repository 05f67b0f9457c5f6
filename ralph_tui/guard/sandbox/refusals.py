"""Finding in a program's output the paths that the sandbox has refused it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ralph_tui.guard.sandbox.rules import Access, Rules

_ERROR = re.compile(
    r"(?i)read-only file ?system|permission denied|operation not permitted|EROFS|EACCES|EPERM"
)
_SIGNS = ("ead-only", "ermission denied", "not permitted", "EROFS", "EACCES", "EPERM")
# An agent's stream is JSON, in which a line ends with two characters and a quote has a backslash.
_LINE_END = re.compile(r"\n|\\n")
_PATH = re.compile(
    r"""['"`‘“]((?:~|\.\.)?/[^'"`’”\\]+)\\?['"`’”]"""
    r"|(?:^|: )((?:~|\.\.)?/[^:\\]+): "
    r"|(?<![^\s=(])((?:~|\.\.)?/[^\s:,)'\"`\\]+)"
)
_ABOUT_A_FOLDER = re.compile(r"(?i)mkdir|makedirs|director(?:y|ies)|folder")
_NEARBY = 600
_MOST_ERRORS = 20


class Refusal(NamedTuple):
    path: Path
    is_hidden: bool
    is_folder: bool


def in_output(text: str, rules: Rules, folder: Path) -> Iterator[Refusal]:
    """An error counts only if the rules forbid its path, and the user could use that path."""
    if not any(sign in text for sign in _SIGNS):
        return
    for error, _ in zip(_ERROR.finditer(text), range(_MOST_ERRORS), strict=False):
        before = text[max(error.start() - _NEARBY, 0) : error.start()]
        *earlier, start = _LINE_END.split(before)
        line = start + _LINE_END.split(text[error.start() : error.end() + _NEARBY])[0]
        # Tools written in Rust and Java give the path on one line, and the cause below it.
        causes = [each for each in earlier if each.strip()][-2:] if not _PATH.search(line) else []
        for words in (line, *reversed(causes)):
            named = ["".join(groups) for groups in _PATH.findall(words)]
            paths = [Path(os.path.realpath(folder / os.path.expanduser(name))) for name in named]
            if path := next((path for path in reversed(paths) if _is_refused(path, rules)), None):
                is_folder = path.is_dir() or bool(_ABOUT_A_FOLDER.search(" ".join([*earlier[-3:], line])))
                yield Refusal(path, rules.access_to(path) is Access.HIDDEN, is_folder)
                break


def _is_refused(path: Path, rules: Rules) -> bool:
    access = rules.access_to(path)
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    # A message may begin with the program's own path, or name a file of a stack trace.
    is_a_program = nearest.is_file() and os.access(nearest, os.X_OK)
    if access is Access.WRITE or is_a_program or nearest == Path("/") or path.is_relative_to("/dev"):
        return False
    return os.access(nearest, os.R_OK if access is Access.HIDDEN else os.W_OK)

"""Finding in a program's output the paths that the sandbox has refused it."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ralph_tui.guard.sandbox.rules import Access, Rules

_ERROR = re.compile(
    r"(?i)(?P<read_only>read-only file ?system|EROFS)|permission denied|operation not permitted|EACCES|EPERM"
    r"|(?P<missing>no such file(?: or directory)?|ENOENT)"
)
_SIGNS = (
    "ead-only",
    "ermission denied",
    "not permitted",
    "EROFS",
    "EACCES",
    "EPERM",
    "o such file",
    "ENOENT",
)
# A shell begins its message with the script in which the error arose.
_SPEAKER = re.compile(r"[^\s\"]*: (?:line )?\d+: ")
# An agent's stream is JSON, in which a line ends with two characters and a quote has a backslash.
_LINE_END = re.compile(r"\n|\\n")
_PATH = re.compile(
    r"""['"`‘“]((?:~|\.\.)?/[^'"`’”\\]+)\\?['"`’”]"""
    r"|(?:^|: )((?:~|\.\.)?/[^:\\]+|\.git/[^:\\]+): "
    r"|(?<![^\s=(])((?:~|\.\.)?/[^\s:,)'\"`\\]+)"
)
_ABOUT_A_FOLDER = re.compile(r"(?i)mkdir|makedirs|director(?:y|ies)|folder")
_ABOUT_DELETING = re.compile(r"(?i)\b(?:rm|rmdir|rmtree|remove|unlink|delete)\b")
_NEARBY = 600
_MOST_ERRORS = 20


class RefusedPath(NamedTuple):
    path: Path
    is_hidden: bool
    is_folder: bool
    is_a_deletion: bool


def in_output(text: str, rules: Rules, folder: Path, mounts_read_only: bool) -> Iterator[RefusedPath]:
    """Yield the paths of those errors that the rules have caused.

    With `mounts_read_only`, a refused write fails as on a read-only disk, and a hidden folder looks empty.
    """
    if not any(sign in text for sign in _SIGNS):
        return
    for error in islice(_ERROR.finditer(text), _MOST_ERRORS):
        may_be_a_write = bool(error["read_only"]) if mounts_read_only else not error["missing"]
        *earlier, start = _LINE_END.split(text[max(error.start() - _NEARBY, 0) : error.start()])
        line = _SPEAKER.sub("", start + _LINE_END.split(text[error.start() : error.end() + _NEARBY])[0])
        # Tools written in Rust and Java give the path on one line, and the cause below it.
        causes = [] if _PATH.search(line) else [each for each in earlier if each.strip()][-2:]
        named = ("".join(groups) for words in (*causes, line) for groups in _PATH.findall(words))
        paths = [Path(os.path.realpath(folder / os.path.expanduser(name))) for name in named]
        for path in reversed(paths):
            is_hidden = rules.access_to(path) is Access.HIDDEN and os.access(path, os.R_OK)
            if is_hidden or (may_be_a_write and _is_a_refused_write(path, rules, mounts_read_only)):
                context = " ".join([*earlier[-3:], line.replace(error[0], "")])
                is_folder = path.is_dir() or bool(_ABOUT_A_FOLDER.search(context))
                yield RefusedPath(path, is_hidden, is_folder, bool(_ABOUT_DELETING.search(context)))
                break


def _is_a_refused_write(path: Path, rules: Rules, is_certain: bool) -> bool:
    """Tell whether the rules forbid writing there, although the user could."""
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    # "Permission denied" is also what a script gets that may not be executed.
    is_a_program = path.is_file() and (os.access(path, os.X_OK) or path.suffix == ".sh")
    if rules.access_to(path) is Access.WRITE or (is_a_program and not is_certain):
        return False
    return nearest != Path("/") and not path.is_relative_to("/dev") and os.access(nearest, os.W_OK)

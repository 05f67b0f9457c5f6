"""Briefs, names and files are UTF-8, whatever the locale. Only the terminal has the locale's encoding."""

import io
import os
import sys

from ralph_tui.system.interpreter import UTF8_MODE

_TERMINALS = "terminal_encoding"


def use_utf8() -> None:
    """Switch the process to UTF-8.

    In a locale with another encoding this starts the command anew, as Python cannot change it later.
    """
    if (encoding := sys.getfilesystemencoding()) != "utf-8":
        options = [UTF8_MODE, f"-X{_TERMINALS}={encoding}", "-P", "-m", "ralph_tui"]
        os.execv(sys.executable, [sys.executable, *options, *map(_in_utf8, sys.argv[1:])])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Not every locale can encode our symbols, or what an agent writes.
            stream.reconfigure(encoding=sys._xoptions.get(_TERMINALS), errors="replace")


def _in_utf8(argument: str) -> str:
    """Return an argument recoded as UTF-8, unless it names a file, whose name has to stay as it is."""
    return argument if os.path.lexists(argument) else os.fsdecode(argument.encode(errors="surrogateescape"))

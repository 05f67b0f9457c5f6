"""What a few commands print, where that is known before they run."""

import os
import re

from ralph_tui.guard.shell.places import Place
from ralph_tui.guard.shell.words import VARYING, Pattern, Unknown


def of(words: list[str], place: Place) -> str | None:
    if place.values is None or any(isinstance(word, Unknown | Pattern) for word in words):
        return None
    if words == ["pwd"]:
        return place.folder
    if words == ["git", "rev-parse", "--show-toplevel"]:
        return place.folder and _top_of(place.folder)
    if words[:1] == ["date"] and re.fullmatch(r"\+(?:%[sFTYymdHMSN]|[\w-])+", " ".join(words[1:])):
        return VARYING
    return _made_by_mktemp(words[1:], place.value_of("TMPDIR")) if words[:1] == ["mktemp"] else None


def _top_of(folder: str) -> str | None:
    while folder != "/" and not os.path.exists(f"{folder}/.git"):
        folder = os.path.dirname(folder)
    return None if folder == "/" else folder


def _made_by_mktemp(arguments: list[str], temporary: str | None) -> str | None:
    """Return the path that mktemp prints, but only for forms that are sure to succeed.

    After a failure, "$made/x" would be /x.
    """
    given = re.fullmatch(
        r"(?:-[dq]+ |--directory )*(?:--suffix[= ](?P<suffix>[\w.-]+) )?(?:-p (?P<folder>/\S+) )?"
        r"(?:(?:-d?t |(?P<lead>/\S*)/)(?P<name>[\w.-]*XXX[\w.]*) )?",
        "".join(f"{word} " for word in arguments),
    )
    if not given or (given["folder"] and given["name"]) or any(" " in word for word in arguments):
        return None
    folder = given["lead"] or given["folder"] or temporary
    if not folder or (folder != temporary and not os.path.isdir(folder)):
        return None
    return f"{folder}/{given['name'] or 'tmp.XXXXXXXXXX'}{given['suffix'] or ''}"

"""GCC and Clang, and the linkers that they start."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, in_file, matches, of_names

_SOURCE = (
    r"\S.*?\.(?:[chCHmsS]|cc|hh|mm|[chit]pp|[ch]xx|[ch]\+\+|cuh?|tcc|in[cl]|def)|/usr/\S*?include/[\w+/.-]+"
)
_ERROR = re.compile(rf"({_SOURCE}):\d+(?::\d+)?: (fatal )?error: (.*)")
_EXPANSION = re.compile(r"\S+ note: in expansion of macro")
_ADVICE = re.compile(r" \(first use in this function\)|; did you mean .*| \[-[Wf][^\[\]]*\]$")
_DRIVER = re.compile(
    r"(?:gcc|g\+\+|cc|c\+\+|cc1|cc1plus|clang|clang\+\+): (?:fatal )?error: (?!linker command)(.*)"
)
_LINKER = re.compile(r"(?:\S+: ){1,3}(undefined reference to|multiple definition of) [`‘']([^'’]+)")
_STOPPED = ("compilation terminated", "fatal error: too many errors emitted")
_NO_INPUT = "no input files"


def read(lines: list[str]) -> Iterator[Reading]:
    # Errors are keyed by position, since a header is compiled once for each file that includes it.
    errors = {(error[0], _expansion(body)): error for error, body in blocks(_ERROR, lines)}.values()
    unlinked = dict.fromkeys(f"{found[1]} {found[2]}" for found in matches(_LINKER, lines))
    refused = [found[1] for found in matches(_DRIVER, lines) if found[1] != _NO_INPUT]
    stopped = any(error[2] for error in errors) or any(line.startswith(_STOPPED) for line in lines)
    names = [in_file(error[1], _ADVICE.sub("", error[3])) for error in errors]
    return of_names([*names, *unlinked, *refused], partial=stopped or bool(refused))


def _expansion(body: list[str]) -> tuple[str, ...]:
    """Return the notes that say where a macro was used.

    GCC places an error in a macro at its definition, whichever use of the macro is at fault.
    """
    return tuple(found[0] for found in matches(_EXPANSION, body[:12]))


FORMAT = Format(
    read,
    r"(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-\d+)?",
    complaints=r"\S+: (?:fatal )?error: |\S+\.[ch]\w{0,2}:|\d+ errors? generated|cc1\w*: ",
)

"""javac: the kind of error is its message up to the first colon."""

import re
from collections.abc import Iterator

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, in_file, matches, of_names

_ERROR = re.compile(r"(\S.*?\.java):\d+: error: (.*)")
_SYMBOL = re.compile(r" +symbol: +(?:static )?\w+ (.+)")
_WERROR = re.compile(r"error: (warnings found and -Werror specified)")
# After a syntax error javac checks no types.
SYNTAX = re.compile(
    r" expected$|(?:^| )(?:illegal (?:start|char)|reached end of file|unclosed "
    r"|not a statement|'\w+' without)"
)


def read(lines: list[str]) -> Iterator[Reading]:
    errors = list(blocks(_ERROR, lines))
    names = [_name(error, body) for error, body in errors] + [found[1] for found in matches(_WERROR, lines)]
    capped = any(re.match(r"only showing the first \d+ errors", line) for line in lines)
    return of_names(names, partial=capped or any(SYNTAX.search(error[2]) for error, _ in errors))


def _name(error: re.Match[str], body: list[str]) -> str:
    symbols = [found[1] for found in matches(_SYMBOL, body[:3])]
    return in_file(error[1], " ".join([error[2].partition(": ")[0], *symbols]))


FORMAT = Format(read, "javac|gradlew?", complaints=r"\S+\.java:\d|\d+ errors?$|error: warnings found")

"""Biome: it shows only so many diagnostics, but its closing lines count them all."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ralph_tui.evidence.checks.reading import Format, Reading, blocks, in_file, matches

_HEADING = re.compile(
    r"(?=.*━$)(\S.*?)(?::\d+:\d+)? "
    r"((?:lint|assist|syntax|suppressions|internalError)/\S+"
    r"|parse|format|organizeImports|deserialize|plugin) "
)
_ANNOTATION = re.compile(r"::error title=((?:lint|assist)/[\w/]+|parse|format),file=([^,]+),")
_CHECKED = re.compile(r"Checked \d+ files? in ")
_FOUND = re.compile(r"Found (\d{1,9}) errors?\.$")


def read(lines: list[str]) -> Iterator[Reading]:
    names = [in_file(found[1], found[2]) for found, body in blocks(_HEADING, lines) if _is_error(body)]
    names = names or [in_file(found[2], found[1]) for found in matches(_ANNOTATION, lines)]
    totals = matches(_FOUND, (line for above, line in pairwise(lines) if _CHECKED.match(above)))
    if errors := sum(int(total[1]) for total in totals) or len(names):
        yield Reading(errors, tuple(names), partial=any(name.endswith(" parse") for name in names))


def _is_error(body: list[str]) -> bool:
    return next(filter(None, body), "").startswith(("  × ", "  ✖ "))


FORMAT = Format(read, "biome", complaints=r".*━$|  [×✖] |Found \d+ errors?\.")

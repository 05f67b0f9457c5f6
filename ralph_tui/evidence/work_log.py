"""Reading the agent's work log, in whatever form it keeps it."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from ralph_tui.system.files import decode
from ralph_tui.system.markdown import outside_fences

ENDS_READ = 64_000
_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
_ITERATION = re.compile(r"(?i)\b(?:iteration|iter|cycle|loop|round)\s*#?\s*(\d{1,9})|第\s*(\d{1,9})\s*[轮次]")
_EXTENSIONS = """
    py pyi js jsx mjs cjs ts tsx vue svelte go rs c h cc cpp hpp java kt swift rb php cs scala ex exs sh sql
    css scss html md rst txt json yaml yml toml xml proto tf
"""
_FILE = re.compile(rf"(?a)(?<![\w-])[\w-]+(?:\.[\w-]+){{0,3}}\.(?:{'|'.join(_EXTENSIONS.split())})(?![\w(])")


class Entry(NamedTuple):
    title: str
    text: str

    @property
    def iteration(self) -> int | None:
        found = _ITERATION.search(self.title)
        return int(found[1] or found[2]) if found else None


class WorkLog(NamedTuple):
    text: str
    entries: list[Entry]
    """The entries, oldest first."""
    newest_first: bool


def read(data: bytes, ends: int = ENDS_READ) -> WorkLog:
    """Read a work log. Of a long one only the two ends are read, since the newest entries are at one end."""
    if len(data) > 2 * ends:
        data = data[:ends] + data[-ends:]
    # PowerShell's >> appends UTF-16 to a file that began as UTF-8.
    text = decode(data, errors="replace").replace("\0", "")
    entries = _under_headings(text) or _between_gaps(text)
    newest_first = _descends(entries)
    return WorkLog(text, entries[::-1] if newest_first else entries, newest_first)


def latest(data: bytes, number: int) -> list[Entry]:
    """Return the latest `number` entries, oldest first.

    Only as much is read as they need, so that a long log does not slow each iteration.
    """
    for ends in (ENDS_READ // 64, ENDS_READ // 8):
        entries = read(data, ends).entries[-number - 1 :]
        # Entries that fill so little of what was read cannot reach the place where the log was cut.
        if len(entries) > number and sum(len(entry.text.encode()) for entry in entries) < ends // 4:
            return entries[1:]
    return read(data).entries[-number:]


def sole_subject(entries: list[Entry], is_work: Callable[[str], bool]) -> str | None:
    """Return the one file that all these entries name, if none of them names another."""
    named = {frozenset(filter(is_work, _FILE.findall(entry.text))) for entry in entries}
    files = named.pop() if len(named) == 1 else frozenset()
    return min(files) if len(files) == 1 else None


def _under_headings(text: str) -> list[Entry]:
    lines = text.split("\n")
    prose = outside_fences(text).split("\n")
    headings = [(index, len(h[1]), h[2]) for index, line in enumerate(prose) if (h := _HEADING.match(line))]
    # An entry's heading has a number or a date. Others are the title, standing advice, or parts of an entry.
    numbered = [heading for heading in headings if re.search(r"\d", heading[2])]
    levels = Counter(level for _, level, _ in numbered or headings)
    repeated = [level for level, times in levels.items() if times > 1]
    if not repeated and not (numbered and max(levels) > 1):
        return []
    level = min(repeated, default=max(levels))
    ends = [*(index for index, other, _ in headings if other <= level), len(lines)]
    following = dict(pairwise(ends))
    titles = {index: title for index, other, title in numbered or headings if other == level}
    return [Entry(title, "\n".join(lines[index : following[index]])) for index, title in titles.items()]


def _between_gaps(text: str) -> list[Entry]:
    """Split a log without headings at horizontal rules, or else blank lines, or else unindented lines."""
    body = re.sub(r"\A\s*# .*\n", "", text).strip()
    gap = next((gap for gap in (r"\n[-=*]{3,}\s*\n", r"\n\s*\n") if re.search(gap, body)), r"\n(?=\S)")
    return [Entry(part.strip().split("\n")[0], part) for part in re.split(gap, body) if part.strip()]


def _descends(entries: list[Entry]) -> bool:
    dates = [found[0].replace("T", " ") for entry in entries if (found := _DATE.search(entry.title))]
    steps = [(b > a) - (b < a) for a, b in pairwise(dates)]
    numbers = [entry.iteration for entry in entries if entry.iteration is not None]
    return (sum(steps) or sum((b > a) - (b < a) for a, b in pairwise(numbers))) < 0

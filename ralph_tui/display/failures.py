"""A check's failures in words: short names that still differ from each other, and their messages."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ralph_tui.system.text import listing, one_line

_TEST_PREFIX = re.compile(
    r"^[^\s\[]+\.py::(\w+::)*|^(\w+\.)+(?=test\w*$)|^\S+\.[cm]?[jt]sx? > "
    r"|^\S+ > (?=(?:Test|Example|Fuzz)\S*$)"
)
_SEPARATOR = re.compile(r"::| > | › |/(?=[^\s/]*(?:[\s/:]|$))")
_DOTTED = re.compile(r"(?:\w+\.){2,}\w+")
_MOST_SHOWN = 10


def failure_words(names: Sequence[str], most: int = 3) -> str:
    """Name a few failures in a sentence. Tests go by their own names, unless two would then read alike."""
    whole = list(dict.fromkeys(names))
    short = {name: _TEST_PREFIX.sub("", name) for name in whole}
    if len(set(short.values())) < len(whole):
        short = distinct(whole)
    return listing([short[name] for name in whole], most)


def distinct(names: Collection[str]) -> dict[str, str]:
    """Shorten each name to its last part, preceded by the part that tells it from its namesakes."""
    parts = {name: _parts(one_line(name, 300)) for name in names}
    namesakes = defaultdict(list)
    for name, own in parts.items():
        namesakes[own[-1]].append(name)
    short: dict[str, str] = {}
    for last, same in namesakes.items():
        common = set.intersection(*(set(parts[name]) for name in same))
        telling = {name: [part for part in parts[name] if part not in common] for name in same}
        nearest_will_do = len({tuple(own[-1:]) for own in telling.values()}) == len(same)
        short |= {
            name: " ".join([*(own[-1:] if nearest_will_do else own), last]) for name, own in telling.items()
        }
    return short


def _parts(name: str) -> list[str]:
    head, bracket, parameters = name.partition("[")
    parts = head.split(".") if _DOTTED.fullmatch(head) else _SEPARATOR.split(head)
    return [*parts[:-1], parts[-1] + bracket + parameters]


class Failure(NamedTuple):
    """One failure of a check with its message, for `status` and the report."""

    name: str
    message: list[str]
    """The message's lines, the most telling first. Empty if the output has none."""

    @property
    def gist(self) -> list[str]:
        """The failure's name and why it fails. A compiler's line, such as `a.ts:1: TS2322: …`, says both."""
        file, _, rule = self.name.partition(" ")
        first = self.message[:1]
        names_itself = any(line.startswith(f"{file}:") and rule and rule in line for line in first)
        return first if names_itself else [self.name, *first]


def first(failing: Sequence[str], messages: Mapping[str, str]) -> tuple[list[Failure], int]:
    """Return the first few failures, and how many more there are."""
    names = list(dict.fromkeys(failing))
    shown = [Failure(name, messages.get(name, "").splitlines()) for name in names[:_MOST_SHOWN]]
    return shown, len(names) - len(shown)

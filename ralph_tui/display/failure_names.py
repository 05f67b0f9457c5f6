"""Short names for failures, which still differ from each other."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ralph_tui.system.text import listing, one_line

_TEST_PREFIX = re.compile(
    r"^[^\s\[]+\.py::(\w+::)*|^(\w+\.)+(?=test\w*$)|^\S+\.[cm]?[jt]sx? > "
    r"|^\S+ > (?=(?:Test|Example|Fuzz)\S*$)"
)
_SEPARATOR = re.compile(r"::| > | › |/(?=[^\s/]*(?:[\s/:]|$))")
_DOTTED = re.compile(r"(?:\w+\.){2,}\w+")


def failure_words(names: Sequence[str], most: int = 3) -> str:
    """A few failures in a sentence. Tests go by their own names, unless two would then read alike."""
    whole = list(dict.fromkeys(names))
    short = {name: _TEST_PREFIX.sub("", name) for name in whole}
    if len(set(short.values())) < len(whole):
        short = distinct(whole)
    return listing([short[name] for name in whole], most)


def distinct(names: Collection[str]) -> dict[str, str]:
    """The last part of each name, after the part that tells it from its namesakes."""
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

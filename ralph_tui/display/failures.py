"""A check's failures with their messages, for `status` and the report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

_MOST_SHOWN = 10


class Failure(NamedTuple):
    name: str
    message: list[str]
    """Its lines, the most telling first. Empty if the output has none."""

    @property
    def gist(self) -> list[str]:
        """Its name and why it fails. A compiler's line, such as `a.ts:1: TS2322: …`, says both."""
        file, _, rule = self.name.partition(" ")
        first = self.message[:1]
        names_itself = any(line.startswith(f"{file}:") and rule and rule in line for line in first)
        return first if names_itself else [self.name, *first]


def first(failing: Sequence[str], messages: Mapping[str, str]) -> tuple[list[Failure], int]:
    """The first few failures, and how many more there are."""
    names = list(dict.fromkeys(failing))
    shown = [Failure(name, messages.get(name, "").splitlines()) for name in names[:_MOST_SHOWN]]
    return shown, len(names) - len(shown)

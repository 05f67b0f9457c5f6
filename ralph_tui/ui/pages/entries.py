"""An entry: a margin, and a text that wraps beside it."""

import re
from typing import NamedTuple

from ralph_tui.display.narration import Tone

Span = tuple[int, int, Tone]

_HEADER = re.compile(r"index |--- (?:a/|/dev)|\+\+\+ (?:b/|/dev)")


class Entry(NamedTuple):
    text: str
    tone: Tone = "plain"
    time: str = ""
    label: str = ""
    detail: str = ""
    """Shown when the entry is expanded."""
    key: str = ""
    """Set for an entry that can be picked or expanded."""
    spans: tuple[Span, ...] | None = None
    """For a line that is laid out already: it is cut, never wrapped."""


def laid_out(*parts: tuple[str, Tone], key: str = "") -> Entry:
    text, spans = "", []
    for words, tone in parts:
        spans.append((len(text), len(text) + len(words), tone))
        text += words
    return Entry(text, key=key, spans=tuple(spans))


def diff_tone(line: str) -> Tone:
    tones: dict[str, Tone] = {"+": "good", "-": "bad", "@": "quiet"}
    return tones.get(line[:1], "plain")


def of_diff(patch: str, with_names: bool) -> list[Entry]:
    entries, in_header = [], False
    for line in patch.rstrip("\n").split("\n"):
        if line.startswith("diff --git "):
            in_header = True
            if with_names:
                entries.append(Entry(line.rpartition(" b/")[2].strip('"'), "heading"))
        elif line.startswith("@@") or not in_header:
            in_header = False
            entries.append(Entry(line, diff_tone(line)))
        elif not _HEADER.match(line):
            entries.append(Entry(line, "quiet"))
    return entries

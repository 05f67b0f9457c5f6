"""A patch with line numbers, syntax colours, and the words that changed within a line."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from textual.content import Content

from ralph_tui.fleet.views.comments import Comment
from ralph_tui.ui.outside import fitted, shown
from ralph_tui.ui.pages.entries import Entry, Part, broken
from ralph_tui.workspace.changes import Change

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_NOT_SHOWN = ("diff --git ", "index ", "--- ", "+++ ")
_WORD = re.compile(r"\w+|\s+|.")
_COLOURS = {"+": "$success", "-": "$error"}
_STYLES = {"+": "$added", "-": "$removed"}
_BOTH_NUMBERS_NEED = 60
_LONGEST_COMPARED = 400


class DiffLine(Entry, frozen=True):
    path: str = ""
    sign: str = " "
    old: int = 0
    new: int = 0
    digits: int = 3
    counterpart: str | None = None
    """The line that this one replaces, or is replaced by."""

    @property
    def as_comment(self) -> Comment:
        """A comment on this line, as yet without a text."""
        return Comment(self.path, self.new or self.old, self.text, is_removed=not self.new)

    def height(self, width: int) -> int:
        text = self.text
        is_short = text.isascii() and len(text) + 3 * text.count("\t") <= width - self._gutter(width)
        return 1 if is_short else len(broken(shown(text), self._room_beside(width)))

    def lay_out(self, width: int) -> list[Content]:
        from ralph_tui.ui.pages import syntax  # Slow to import, and the first frame shows no diff.

        room, colour, style = self._room_beside(width), _COLOURS.get(self.sign), _STYLES.get(self.sign)
        code = syntax.coloured(shown(self.text).plain, self.path)
        code = code.stylize(style) if style else code
        for start, end in _changed_words(code.plain, self.counterpart and shown(self.counterpart).plain):
            code = code.stylize(f"bold {style}-word", start, end)
        numbers = (self.old, self.new) if width >= _BOTH_NUMBERS_NEED else (self.new or self.old,)
        gutter = "".join(f"{number or '':>{self.digits}} " for number in numbers)
        margin = Content.assemble(shown(gutter, "quiet"), (self.sign, f"bold {colour or ''}"))
        parts = (fitted(part, room) for part in broken(code, room))
        lines = [(Content(" " * len(margin)) if n else margin) + part for n, part in enumerate(parts)]
        return [line.stylize_before(f"{style}-row") for line in lines] if style else lines

    def _gutter(self, width: int) -> int:
        return (self.digits + 1) * (2 if width >= _BOTH_NUMBERS_NEED else 1) + 1

    def _room_beside(self, width: int) -> int:
        return max(width - self._gutter(width), 4)


@lru_cache(maxsize=64)
def of_patch(patch: str, path: str, can_pick: bool = False) -> list[Entry]:
    header, hunks = re.split(r"(?m)^(?=@@ )|\Z", patch, maxsplit=1)
    entries = [
        Entry(line.lstrip("\\ "), "quiet") for line in header.splitlines() if not line.startswith(_NOT_SHOWN)
    ]
    lines = hunks.rstrip("\n").split("\n") if hunks else []
    last = max((int(found[2]) for found in _HUNK.finditer(hunks)), default=0)
    return [*entries, *_numbered(lines, path, max(len(str(last + len(lines))), 3), can_pick)]


def with_comments(entries: list[Entry], comments: Sequence[Comment]) -> list[Entry]:
    """Return the entries with each comment under its line. A comment whose line has changed comes first."""
    waiting, found = {(comment.place, comment.code): comment for comment in comments}, list[Entry]()
    for entry in entries if comments else ():
        found.append(entry)
        if isinstance(entry, DiffLine) and (own := waiting.pop((entry.as_comment.place, entry.text), None)):
            found.append(Entry(own.text, "warn", label="✎ you", indent=2))
    outdated = [
        Entry(f"{c.text} (on: {c.code.strip()})", "warn", label="✎ earlier") for c in waiting.values()
    ]
    return [*outdated, *found] if comments else entries


def counts(*changes: Change) -> list[Part]:
    if len(changes) == 1 and changes[0].is_binary:
        return [("binary", "quiet")]
    added, removed = sum(c.added for c in changes), sum(c.removed for c in changes)
    return [(f"+{added}", "good"), (f" −{removed}", "bad")]


def _numbered(lines: list[str], path: str, digits: int, can_pick: bool) -> Iterator[Entry]:
    old = new = 0
    stretches = [
        (sign, [line[1:] for line in same]) for sign, same in itertools.groupby(lines, lambda line: line[:1])
    ]
    for index, (sign, texts) in enumerate(stretches):
        beside = stretches[index + 1 : index + 2] if sign == "-" else stretches[index - 1 : index]
        others = next((texts for other, texts in beside if {other, sign} == _COLOURS.keys()), [])
        for position, text in enumerate(texts):
            if hunk := sign == "@" and _HUNK.match(f"@{text}"):
                old, new = int(hunk[1]) - 1, int(hunk[2]) - 1
                yield from [Entry(f"⋯ {hunk[3]}", "quiet", indent=digits - 1)] if max(old, new) > 0 else []
            elif sign in ("+", "-", " "):
                old, new = old + (sign != "+"), new + (sign != "-")
                counterpart = others[position] if position < len(others) else None
                in_old, in_new = old * (sign != "+"), new * (sign != "-")
                yield DiffLine(
                    text,
                    key=f"line:{in_old}:{in_new}" if can_pick else "",
                    path=path,
                    sign=sign,
                    old=in_old,
                    new=in_new,
                    digits=digits,
                    counterpart=counterpart,
                )
            else:
                yield Entry(text.strip(), "quiet")


def _changed_words(line: str, counterpart: str | None) -> list[tuple[int, int]]:
    """Return the spans of the words in which a line differs from its counterpart.

    There are none if the two have so little in common that the whole line has changed.
    """
    if not counterpart or max(len(line), len(counterpart)) > _LONGEST_COMPARED:
        return []
    own, other = _WORD.findall(line), _WORD.findall(counterpart)
    matcher, starts = difflib.SequenceMatcher(None, own, other), [0, *itertools.accumulate(map(len, own))]
    changed = [
        (starts[first], starts[end]) for tag, first, end, _, _ in matcher.get_opcodes() if tag != "equal"
    ]
    return changed if matcher.ratio() > 0.5 else []

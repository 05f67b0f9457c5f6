"""The user's comments on lines of a run's diff. They are kept with the run, and go with the next message."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from ralph_tui.fleet import recovery
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import diffs
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode, read_if_present, write_atomically
from ralph_tui.system.text import clip
from ralph_tui.workspace import patches

_LONGEST_CODE = 300


class Comment(msgspec.Struct, frozen=True):
    path: str
    line: int
    code: str
    text: str = ""
    is_removed: bool = False
    """Whether the run has removed the line, so that `line` is its number at the start."""

    @property
    def place(self) -> tuple[str, int, bool]:
        return self.path, self.line, self.is_removed


def as_message(comments: Sequence[Comment], more: str = "") -> str:
    """Return one message that gives each comment with its file, its line and its code."""
    parts = []
    for comment in sorted(comments, key=lambda comment: comment.place):
        where = f"{comment.path}:{comment.line}" + (", which you removed" if comment.is_removed else "")
        parts.append(f"On {where}:\n    | {clip(comment.code.strip(), _LONGEST_CODE)}\n{comment.text}")
    return "\n\n".join(filter(None, [more, *parts]))


def unsent(folder: RunFolder) -> list[Comment]:
    return msgspec.json.decode(read_if_present(folder.comments) or b"[]", type=list[Comment])


def keep(folder: RunFolder, comments: list[Comment]) -> None:
    write_atomically(folder.comments, msgspec.json.encode(comments))


class GetComments(RunRequest[list[Comment]]):
    is_repeatable = True

    def perform(self) -> list[Comment]:
        return unsent(self.folder)


class KeepComments(RunRequest[None]):
    is_repeatable = True
    comments: list[Comment]

    def perform(self) -> None:
        keep(self.folder, self.comments)


class CommentOn(RunRequest[None]):
    """Keep a comment on a place that is written FILE:LINE."""

    is_repeatable = True
    place: str
    text: str

    def perform(self) -> None:
        path, _, number = self.place.rpartition(":")
        if not (path and number.isdecimal()):
            raise InputError(f"{self.place!r} is no place. Write FILE:LINE, such as src/app.py:12.")
        diff = diffs.of_run(self.folder, recovery.recovered_state(self.folder))
        if (data := patches.content(diff.git, diff.new, path := str(Path(path)))) is None:
            raise InputError(f"The run has no file {path}. Give a path from the top of the repository.")
        lines = decode(data, "replace").removesuffix("\n").split("\n")
        if not 1 <= int(number) <= len(lines):
            raise InputError(f"{path} has no line {number}. Give one from 1 to {len(lines)}.")
        new = Comment(path, int(number), lines[int(number) - 1], self.text)
        keep(self.folder, [*(each for each in unsent(self.folder) if each.place != new.place), new])

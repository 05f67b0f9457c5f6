"""Reading and appending to the journal."""

import functools
import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import msgspec

from ralph_tui.journal import events as ev
from ralph_tui.journal import summary_file
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.state import RunState
from ralph_tui.journal.summary import Summary, summarize
from ralph_tui.journal.task_changes import Codec
from ralph_tui.system.errors import CockpitError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.locks import locked

_MUST_REACH_DISK = (ev.Checkpointed, ev.Restored, ev.TaskLanded, ev.Ended)
_END_READ = 32_000


class _Header(msgspec.Struct):
    version: int


@functools.cache
def _decoder() -> "msgspec.json.Decoder[ev.Event]":
    return msgspec.json.Decoder(functools.reduce(operator.or_, ev.Event.__subclasses__()))


def encode(event: ev.Event) -> bytes:
    return msgspec.json.encode(event) + b"\n"


def decode(line: bytes) -> ev.Event | None:
    """Decode a line of the journal. A torn or damaged one gives None: it costs that event, never the run."""
    try:
        return _decoder().decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


class Reader:
    """Follows a journal: each `read` gives the events since the last, and folds them into `state`."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.offset = 0
        self.task_lists = Codec()
        self.beginnings: dict[int, int] = {}
        """Where in the file each iteration begins."""
        with folder.journal.open("rb") as file:
            self.state = RunState(self._origin(file.readline()))

    def read(self) -> Iterator[ev.Event]:
        with self.folder.journal.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self.offset += len(line)
                if event := decode(line):
                    self.state.apply(event := self.task_lists.unpack(event))
                    if isinstance(event, ev.IterationBegan):
                        self.beginnings.setdefault(event.iteration, self.offset - len(line))
                    yield event
                else:
                    self.state.damaged_lines += 1

    def since(self, offset: int, until: int | None = None) -> Iterator[ev.Event]:
        """Read again, from this offset, the events that have been read already. Task lists stay packed."""
        with self.folder.journal.open("rb") as file:
            file.seek(offset)
            while file.tell() < (until or self.offset) and (line := file.readline()):
                if event := decode(line):
                    yield event

    def catch_up(self) -> RunState:
        for _ in self.read():
            pass
        return self.state

    def _origin(self, line: bytes) -> ev.Created:
        try:
            version = msgspec.json.decode(line, type=_Header).version
        except (msgspec.DecodeError, UnicodeDecodeError):
            version = ev.FORMAT_VERSION
        if version > ev.FORMAT_VERSION:
            raise CockpitError(f"{self.folder.id} was written by a newer ralph-cockpit. Upgrade to open it.")
        origin = decode(line)
        if not isinstance(origin, ev.Created):
            raise CockpitError(
                f"The first line of {self.folder.journal} is damaged. "
                f"The run's work is still in its repository, under refs/ralph/{self.folder.id}/."
            )
        return origin


def read_state(folder: RunFolder) -> RunState:
    return Reader(folder).catch_up()


def last_events(folder: RunFolder) -> Iterator[ev.Event]:
    """Return the events at the end of the journal, the newest first."""
    with folder.journal.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _END_READ, 0))
        lines = file.read(_END_READ).split(b"\n")
    return filter(None, map(decode, reversed(lines[:-1])))


def read_summary(folder: RunFolder) -> Summary:
    with suppress(FileNotFoundError, KeyError, msgspec.DecodeError, UnicodeDecodeError):
        stored = summary_file.read(folder.summary)
        # A live run's activity lengthens the journal without changing the summary.
        if stored.is_live or stored.journal_size == folder.journal.stat().st_size:
            return stored
    state = (reader := Reader(folder)).catch_up()
    summary = summarize(state, reader.offset)
    if not summary.is_live and not state.damaged_lines:
        with suppress(OSError):
            write_atomically(
                folder.summary, msgspec.json.encode(summarize(state, reader.offset, every_flag=False))
            )
    return summary


class Journal:
    """The one writer of a run's journal."""

    def __init__(self, folder: RunFolder, file: BinaryIO) -> None:
        self.folder = folder
        self._file = file
        self._end_torn_line()
        reader = Reader(folder)
        self.state, self._task_lists = reader.catch_up(), reader.task_lists
        self.summary, self._summary_file = summarize(self.state), summary_file.Writer(folder.summary)

    def append(self, event: ev.Event) -> None:
        self._file.write(encode(self._task_lists.pack(event)))
        self._file.flush()
        if isinstance(event, _MUST_REACH_DISK):
            os.fsync(self._file.fileno())
        self.state.apply(event)
        if _needs_new_summary(event):
            self.summary = summarize(self.state, journal_size=self._file.tell(), every_flag=False)
            self._summary_file.write(self.summary)

    def _end_torn_line(self) -> None:
        self._file.seek(max(self._file.tell() - 1, 0))
        if self._file.read() not in (b"", b"\n"):
            self._file.write(b"\n")
            self._file.flush()


def _needs_new_summary(event: ev.Event) -> bool:
    """Tell whether the summary is to be written after this event.

    Replacing a file is slow, so two events of each iteration leave that to the one which follows them.
    """
    is_about_to_be_judged = isinstance(event, ev.Checkpointed) and event.checkpoint.kind == "iteration"
    return not (is_about_to_be_judged or isinstance(event, (*ev.ACTIVITY, ev.AgentEnded)))


def create(folder: RunFolder, origin: ev.Created) -> None:
    write_atomically(folder.journal, encode(origin))


@contextmanager
def writing(folder: RunFolder, timeout: float = 5) -> Iterator[Journal]:
    with locked(folder.writer_lock, timeout), folder.journal.open("a+b") as file:
        yield Journal(folder, file)

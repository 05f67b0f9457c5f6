"""Taking in a child's output, of any size, in bounded memory and disk."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import IO

_PIPE_SIZE = 1 << 16
_LONGEST_LINE = 16_000_000
_LARGEST_LOG = 20_000_000
_LARGEST_RUN = 200_000_000


class Lines:
    """A pipe, read in whole lines."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self.descriptor = pipe.fileno()
        self._unfinished = bytearray()
        os.set_blocking(self.descriptor, False)

    @property
    def is_open(self) -> bool:
        return not self._pipe.closed

    def read(self) -> str | None:
        """Read once, and return the lines that this completes. Returns None if there was nothing to read."""
        try:
            data = os.read(self.descriptor, _PIPE_SIZE)
        except BlockingIOError:
            return None
        if not data:
            return self.close()
        whole, newline, rest = data.rpartition(b"\n")
        if not newline and len(self._unfinished) < _LONGEST_LINE:
            self._unfinished += data
            return ""
        lines, self._unfinished = self._unfinished + whole + newline, bytearray(rest)
        return lines.decode(errors="replace")

    def close(self) -> str:
        """Close the pipe, and return the last line if it had no line end."""
        self._pipe.close()
        rest, self._unfinished = self._unfinished, bytearray()
        return rest.decode(errors="replace")


class RawLog:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)

    @property
    def is_empty(self) -> bool:
        return self._file.tell() == 0

    def write(self, text: str) -> None:
        room = _LARGEST_LOG - self._file.tell()
        if room > 0:
            data = text.encode()
            self._file.write(data if len(data) < room else data[:room] + b"\n[the rest was not kept]\n")

    def close(self) -> None:
        self._file.close()


class RawOutput:
    """The raw logs and prompts of one run. Past a size limit, the oldest are removed."""

    def __init__(self, folder: Path, on_first_removal: Callable[[], object]) -> None:
        self._on_first_removal: Callable[[], object] | None = on_first_removal
        files = sorted(folder.glob("*/*"), key=lambda file: (len(file.parent.name), file))
        self._sizes = {file: file.stat().st_size for file in files}
        self._total = sum(self._sizes.values())
        self._latest: Path | None = None

    def open(self, path: Path) -> RawLog:
        if self._latest and self._latest.exists():
            size = self._latest.stat().st_size
            self._total += size - self._sizes.pop(self._latest, 0)
            self._sizes[self._latest] = size
        while self._total > _LARGEST_RUN - _LARGEST_LOG:
            oldest = next(iter(self._sizes))
            self._total -= self._sizes.pop(oldest)
            oldest.unlink(missing_ok=True)
            if self._on_first_removal:
                self._on_first_removal()
                self._on_first_removal = None
        self._latest = path
        return RawLog(path)


class Ends:
    """The beginning and the end of a text, each about `size` characters."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = 0
        self.truncated = False

    def add(self, text: str) -> None:
        if self._head_size < self._size:
            self._head.append(text)
            self._head_size += len(text)
            return
        self._tail.append(text)
        self._tail_size += len(text)
        while self._tail_size - len(self._tail[0]) > self._size:
            self._tail_size -= len(self._tail.popleft())
            self.truncated = True

    def __str__(self) -> str:
        return "".join([*self._head, "[…]\n" if self.truncated else "", *self._tail])

"""Following a file of JSON lines that an agent keeps appending to."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_LONGEST_LINE = 16_000_000


class Tail:
    """Reads each whole line of a file once, and holds only one at a time."""

    def __init__(self, file: Path, offset: int = 0) -> None:
        self.file, self._offset = file, offset
        self._is_within_a_line = offset > 0

    def new_lines(self) -> Iterator[str]:
        with suppress(OSError):
            if self.file.stat().st_size <= self._offset:
                return
            with self.file.open("rb") as opened:
                opened.seek(self._offset)
                while (line := opened.readline(_LONGEST_LINE)).endswith(b"\n") or len(line) == _LONGEST_LINE:
                    is_whole = line.endswith(b"\n") and not self._is_within_a_line
                    self._offset, self._is_within_a_line = self._offset + len(line), not line.endswith(b"\n")
                    if is_whole:
                        yield line.decode(errors="replace")

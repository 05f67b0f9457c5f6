"""One reader per output format. Each gives None for output that is not its tool's."""

from collections.abc import Callable

from ralph_tui.evidence.readers import pytest, tsc, unittest
from ralph_tui.evidence.reading import Reading

READERS: tuple[Callable[[list[str]], Reading | None], ...] = (pytest.read, unittest.read, tsc.read)

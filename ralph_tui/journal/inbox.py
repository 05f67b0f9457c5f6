"""How a command reaches whoever writes the journal: it leaves an event, and rings."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.journal import store
from ralph_tui.journal.events import Event
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.files import write_atomically


def post(folder: RunFolder, event: Event) -> Path:
    """Returns the letter, which goes once the event is in the journal."""
    folder.inbox.mkdir(exist_ok=True)
    letter = folder.inbox / f"{time.time_ns()}-{os.getpid()}.json"
    write_atomically(letter, store.encode(event))
    # With nobody listening the letter simply waits.
    with suppress(OSError), os.fdopen(os.open(folder.doorbell, os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as bell:
        bell.write(b"!")
    return letter


def collect(folder: RunFolder) -> Iterator[Event]:
    """Oldest first. A letter is removed only after the caller has dealt with it."""
    for letter in sorted(folder.inbox.glob("[0-9]*.json")):
        if event := store.decode(letter.read_bytes()):
            yield event
        letter.unlink()


def listen(folder: RunFolder) -> int:
    """A descriptor that turns readable when someone rings."""
    with suppress(FileExistsError):
        os.mkfifo(folder.doorbell, 0o600)
    # Open for writing too, or it would read as closed for ever after the first ring.
    return os.open(folder.doorbell, os.O_RDWR | os.O_NONBLOCK)

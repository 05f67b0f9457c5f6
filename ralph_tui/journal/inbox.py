"""How a command reaches whoever writes the journal: it leaves an event in a file, and wakes the runner."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph_tui.journal import store
from ralph_tui.journal.events import Asked, Event
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system.files import read_if_present, write_atomically

_WITHOUT_WAITING = os.O_WRONLY | os.O_NONBLOCK


def post(folder: RunFolder, event: Event) -> Path:
    """Leave an event in the inbox. Returns its file, which is removed once the event is in the journal."""
    folder.inbox.mkdir(exist_ok=True)
    file = folder.inbox / f"{time.time_ns()}-{os.getpid()}.json"
    write_atomically(file, store.encode(event))
    # With nobody listening the file simply waits.
    with suppress(OSError), os.fdopen(os.open(folder.wakeup_pipe, _WITHOUT_WAITING), "wb", 0) as pipe:
        pipe.write(b"!")
    return file


def collect(folder: RunFolder) -> Iterator[Event]:
    """Yield the inbox's events, oldest first. A file is removed only after the caller has dealt with it."""
    for file in sorted(folder.inbox.glob("[0-9]*.json")):
        if event := store.decode(file.read_bytes()):
            yield event
        file.unlink()


def has_halt(folder: RunFolder) -> bool:
    """Tell whether the request of an emergency stop is waiting to be read."""
    unread = (store.decode(read_if_present(file) or b"") for file in folder.inbox.glob("[0-9]*.json"))
    return any(isinstance(event, Asked) and event.request == "halt" for event in unread)


def listen(folder: RunFolder) -> int:
    """Return a descriptor that turns readable when an event is posted."""
    with suppress(FileExistsError):
        os.mkfifo(folder.wakeup_pipe, 0o600)
    # Open for writing too, or it would read as closed for ever after the first event.
    return os.open(folder.wakeup_pipe, os.O_RDWR | os.O_NONBLOCK)

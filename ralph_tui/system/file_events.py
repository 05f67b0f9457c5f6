"""Hints that files have changed."""

import asyncio
import importlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path


async def watch(folders: Collection[Path], changed: Callable[[], None], stop: asyncio.Event) -> None:
    """Call `changed` when something directly in one of the folders changes.

    Folders are watched because a watch on a file goes deaf once the file is replaced. Events can be missed,
    and the system can run out of watches, so the caller must also look on a timer.
    """
    present = [folder for folder in folders if folder.is_dir()]
    if not present:
        return
    # It is slow to import, so a thread does that while the screen is drawn.
    await asyncio.to_thread(importlib.import_module, "watchfiles")
    import watchfiles

    with suppress(OSError, RuntimeError):
        changes = watchfiles.awatch(
            *present, watch_filter=None, recursive=False, debounce=100, step=40, stop_event=stop
        )
        async for _ in changes:
            changed()

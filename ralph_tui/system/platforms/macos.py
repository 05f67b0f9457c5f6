"""The platform for macOS."""

import os
import signal
import threading
from collections.abc import Sequence

from ralph_tui.system.platforms import process_table
from ralph_tui.system.platforms.interface import Tracker
from ralph_tui.system.platforms.lineage import LineageTracker
from ralph_tui.system.polling import wait_until


class MacOS:
    is_mac = True
    tracker: Tracker = LineageTracker()
    sleep_holders: Sequence[Sequence[str]] = (("caffeinate", "-i"),)

    def parents(self) -> dict[int, int]:
        return {pid: row.parent for pid, row in process_table.read().items()}

    def is_alive(self, pid: int) -> bool:
        return process_table.row(pid) is not None

    def birth(self, pid: int) -> str | None:
        return str(row.born) if (row := process_table.row(pid)) else None

    def parent_name(self, pid: int) -> str:
        return process_table.program(row.parent).name if (row := process_table.row(pid)) else ""

    def adopt_orphans(self) -> None:
        """Do nothing: on macOS, launchd takes every orphan."""

    def hang_up_with_parent(self) -> None:
        def watch(parent: int) -> None:
            wait_until(lambda: os.getppid() != parent, timeout=None, slowest=0.5)
            os.kill(os.getpid(), signal.SIGHUP)

        threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()

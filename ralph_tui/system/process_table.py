"""Reading the process table. On Linux straight from /proc, which is ten times as fast as psutil."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_HAS_PROC = sys.platform == "linux"


def parents() -> dict[int, int]:
    """The parent of every living process."""
    if _HAS_PROC:
        stats = ((int(name), _stat(name)) for name in os.listdir("/proc") if name.isdecimal())  # noqa: PTH208
        return {pid: int(stat[1]) for pid, stat in stats if stat}
    import psutil

    known = (process.info for process in psutil.process_iter(["pid", "ppid", "status"]))
    return {info["pid"]: info["ppid"] for info in known if info["status"] != psutil.STATUS_ZOMBIE}


def is_alive(pid: int) -> bool:
    return bool(_stat(str(pid))) if _HAS_PROC else birth(pid) is not None


def birth(pid: int) -> str | None:
    """Tells a living process from every other that has had its id, or will, also after a reboot."""
    if _HAS_PROC:
        # In jiffies since the boot, which a change of the clock does not move.
        stat, boot = _stat(str(pid)), Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {stat[2].split()[17].decode()}" if stat else None
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
    return None


def parent_name(pid: int) -> str:
    import psutil

    with suppress(psutil.Error):
        return parent.name() if (parent := psutil.Process(pid).parent()) else ""
    return ""


def variable_of(pid: int, name: str) -> str | None:
    import psutil

    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).environ().get(name)
    return None


def _stat(pid: str) -> list[bytes]:
    """Its state, its parent, and the rest. Empty for one that is gone, or a zombie."""
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            fields = os.read(descriptor, 1024).rpartition(b")")[2].split(maxsplit=2)
        finally:
            os.close(descriptor)
    except OSError:
        return []
    return fields if fields and fields[0] not in b"ZX" else []

"""The sandbox of Linux: the program gets its own view of the files, and sees no other process."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import Popen
from typing import Any

from ralph_tui.guard.sandbox.kind import DEVICES, Sandbox, UnavailableError
from ralph_tui.guard.sandbox.rules import Access, Rules
from ralph_tui.system.files import read_if_present

_ALWAYS = ("--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc")
# With its other powers root could mount the files writable again.
_POWERS_OF_ROOT = ("DAC_OVERRIDE", "FOWNER", "CHOWN", "SETUID", "SETGID", "KILL", "NET_BIND_SERVICE")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_REMEDY = (
    "AppArmor blocks it. Allow it with `sudo apt install apparmor-profiles`, `sudo ln -s "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/`, "
    "and then `sudo systemctl reload apparmor`."
)


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    mounts_read_only = has_init = True

    def __init__(self) -> None:
        # Found on our own PATH, because the command's has a folder that the agent can write.
        self._program, self._nice = shutil.which("bwrap") or "", shutil.which("nice", path=os.defpath)
        if not self._program:
            raise UnavailableError("bubblewrap is not installed (apt install bubblewrap).")

    def start(self, rules: Rules, command: Sequence[str], **options: Any) -> Popen[bytes]:
        words = [self._program, *_ALWAYS]
        if os.getuid() == 0:
            words += ["--cap-drop", "ALL"]
            words += (word for power in _POWERS_OF_ROOT for word in ("--cap-add", f"CAP_{power}"))
        for device in (str(path) for pattern in DEVICES for path in Path("/dev").glob(pattern)):
            words += ["--dev-bind", device, device]
        # For a program that cannot be started, `nice` exits 126 or 127 as a shell does. bubblewrap exits 1.
        launcher = [self._nice, "-n", "0"] if self._nice else []
        return Popen([*words, *_mounts(rules), "--", *launcher, *command], **options)

    def explain(self, failure: str) -> str:
        is_apparmor = read_if_present(_APPARMOR_SWITCH) == b"1\n" or "setting up uid map" in failure
        remedy = _APPARMOR_REMEDY if is_apparmor else "Allow it to make user namespaces."
        return f"{super().explain(failure)} {remedy}"


def _mounts(rules: Rules) -> Iterator[str]:
    """Yield bubblewrap's options for the rules. A path may be gone by then, so its bind is only tried."""
    hidden_folders = []
    for path, access in rules.existing().items():
        if access is Access.WRITE:
            yield from ("--dev-bind-try" if path.startswith("/dev/") else "--bind-try", path, path)
        elif access in (Access.READ, Access.SETTING):
            yield from ("--ro-bind-try", path, path)
        elif Path(path).is_dir():
            yield from ("--tmpfs", path) if access is Access.HIDDEN else ("--perms", "0700", "--tmpfs", path)
            hidden_folders += [path] if access is Access.HIDDEN else []
        else:
            yield from ("--ro-bind", os.devnull, path)
    for path in hidden_folders:
        yield from ("--remount-ro", path)

"""Confining a command's writes with the operating system."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ralph_tui.agents import claude_command
from ralph_tui.guard import seatbelt
from ralph_tui.guard.policy import Policy
from ralph_tui.system import platforms, tmux
from ralph_tui.system.text import last_line

Paths = dict[Path, bool]
"""Each path with whether it may be written. Where one lies within another, the inner one decides."""

_CACHES = ".cache .npm .cargo/registry .cargo/git go/pkg .m2/repository .gradle/caches Library/Caches"
# Claude Code must save its sessions, but nothing that would run in the user's next one.
_CLAUDE_SETTINGS = "settings.json settings.local.json CLAUDE.md agents commands skills plugins hooks"
_BUBBLEWRAP = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc")
# With its other powers root could mount the files writable again.
_AS_ROOT = ("--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER")


def obstacle() -> str | None:
    """Why the sandbox cannot work on this machine, with the remedy. None if it works."""
    is_mac = platforms.current.is_mac
    if is_mac and shutil.which("sandbox-exec") is None:
        return "sandbox-exec is missing."
    if not is_mac and shutil.which("bwrap") is None:
        return "bubblewrap is not installed. Install it (apt install bubblewrap)."
    trial = subprocess.run([*prefix({}), "true"], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if not trial.returncode:
        return None
    said = last_line(trial.stderr)
    if is_mac:
        return f"sandbox-exec cannot run ({said}). It does not work within another sandbox."
    return f"bubblewrap cannot run ({said}). Allow it to make user namespaces."


def paths(policy: Policy, own: Paths) -> Paths:
    home = Path.home().resolve()
    claude = claude_command.settings_folder(os.environ).resolve()
    caches = [home / name for name in _CACHES.split()]
    caches.append(Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache"))
    caches += seatbelt.system_paths() if platforms.current.is_mac else []
    for needed in (claude, home / ".cache", *map(Path, policy.writable)):
        if not needed.exists():
            needed.mkdir(parents=True)
    if not (claude / "settings.json").exists():
        # What does not exist cannot be made read-only. An empty object changes no setting.
        (claude / "settings.json").write_text("{}\n")
    return {
        home: False,
        **dict.fromkeys([*map(Path, policy.temporary + policy.writable), *caches], True),
        **dict.fromkeys(map(Path, policy.protected), False),
        claude: True,
        **dict.fromkeys((claude / name for name in _CLAUDE_SETTINGS.split()), False),
        Path(policy.workdir): True,
        **own,
    }


def prefix(given: Paths, hidden: Sequence[Path] = ()) -> list[str]:
    """The words to put before a command. The `hidden` files cannot even be read."""
    ordered = sorted((path.resolve(), writable) for path, writable in given.items())
    # A tmux server would run anything for the agent, outside the sandbox.
    our_socket, users_sockets = tmux.socket_path(), Path(f"/tmp/tmux-{os.getuid()}")
    if platforms.current.is_mac:
        return seatbelt.prefix(ordered, hidden, [our_socket, users_sockets])
    present = [(str(path), writable) for path, writable in ordered if path.exists()]
    binds = [w for path, can in present for w in ("--bind" if can else "--ro-bind", path, path)]
    sockets = [our_socket, *users_sockets.glob("*")]
    masks = [w for path in (*sockets, *hidden) if path.exists() for w in ("--ro-bind", os.devnull, str(path))]
    return [*_BUBBLEWRAP, *(_AS_ROOT if os.getuid() == 0 else ()), *binds, *masks, "--"]

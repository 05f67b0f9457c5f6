"""Linux made to look like a Mac: the product's macOS platform, on a process table that hides as much."""

import os
import resource
from pathlib import Path

import psutil

from ralph_tui.system import platforms
from ralph_tui.system.platforms.macos import MacOS

VARIABLE = "PRETEND_MAC"
SITE = Path(__file__).with_name("mac_site")
"""On PYTHONPATH, it makes every Python pretend."""
SANDBOX_EXEC = '#!/bin/bash\nwhile [ "$1" != -p ]; do shift; done; shift 2; exec "$@"\n'
"""It confines nothing."""
# Another limit that nothing uses tells this test's processes from those of the tests beside it.
LIMIT = resource.RLIMIT_RTTIME
# A Mac has these from its user, who does not put them in /usr/bin.
_INSTALLED = ("python", "ralph", "pytest", "tmux")
_REAL_ENVIRON, _REAL_PIDS, _REAL_PPID = psutil.Process.environ, psutil.pids, psutil.Process.ppid


def pretend(change=setattr):
    change(platforms, "current", MacOS())
    change(psutil.Process, "environ", _environ)
    change(psutil, "pids", lambda: list(filter(_is_of_this_test, _REAL_PIDS())))
    ppid = lambda process: parent if _is_of_this_test(parent := _REAL_PPID(process)) else 1  # noqa: E731
    ppid.__dict__.update(_REAL_PPID.__dict__)
    change(psutil.Process, "ppid", ppid)


def _environ(process):
    if process.name().startswith(_INSTALLED) or not process.exe().startswith(("/bin/", "/usr/bin/")):
        return _REAL_ENVIRON(process)
    if process.name() == "sleep":
        raise SystemError("<built-in function proc_environ> returned a result with an exception set")
    return {}


def _is_of_this_test(pid):
    try:
        return resource.prlimit(pid, LIMIT)[0] == int(os.environ[VARIABLE])
    except OSError:
        return False


def enter():
    """For a process that is started by a test which pretends."""
    if VARIABLE in os.environ:
        resource.setrlimit(LIMIT, (int(os.environ[VARIABLE]), resource.RLIM_INFINITY))
        pretend()

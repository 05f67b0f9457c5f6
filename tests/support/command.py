"""Running the command's own `main` in a fork of a process that has its imports."""

import multiprocessing
import multiprocessing.forkserver
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ralph_tui.system import tmux
from support import mac

tmux.import_libtmux()
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "git", "ralph_tui.cli.commands"])


def get_ready():
    """The server of forks cannot start later, while a Textual app has replaced stderr."""
    multiprocessing.forkserver.ensure_running()


def _become(command, folder, environment, outputs):
    from ralph_tui.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    mac.enter()
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(Path(outputs, name), os.O_WRONLY | os.O_CREAT), descriptor)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.argv = command
    main()


def run_forked(command, folder):
    with tempfile.TemporaryDirectory() as outputs:
        process = _FORKS.Process(target=_become, args=(command, folder, dict(os.environ), outputs))
        process.start()
        process.join()
        printed = (Path(outputs, name).read_text() for name in ("out", "err"))
        return subprocess.CompletedProcess(command, process.exitcode, *printed)

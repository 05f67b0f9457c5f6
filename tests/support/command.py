"""Running the command's own `main` in a fork of a process that has its imports."""

import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import os
import subprocess
import tempfile
import threading
from pathlib import Path
from unittest import mock

from ralph_tui.system import processes, tmux

tmux.import_libtmux()
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "support.forks"])
# Each start reads the exit codes of the other forks. A thread that then reads the same one gets 255.
_READING_EXITS = threading.Lock()


def get_ready():
    """The server of forks cannot start later, while a Textual app has replaced stderr."""
    # It does not get our sys.path, and passes over what it cannot import in silence.
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[1])):
        multiprocessing.forkserver.ensure_running()


def _become(*arguments):
    from support import forks

    forks.become(*arguments)


def fork(command, folder, env, outputs):
    """The command prints to the files `out` and `err` in the folder `outputs`."""
    for name in ("out", "err"):
        Path(outputs, name).touch()
    process = _FORKS.Process(target=_become, args=(command, folder, os.environ | (env or {}), outputs))
    with _READING_EXITS:
        process.start()
    return process


def end_forks():
    if live := {process.pid for process in multiprocessing.active_children()}:
        processes.end(lambda: processes.with_descendants(live))


def run_forked(command, folder, env=None):
    with tempfile.TemporaryDirectory() as outputs:
        process = fork(command, folder, env, outputs)
        multiprocessing.connection.wait([process.sentinel])
        with _READING_EXITS:
            process.join()
        printed = (Path(outputs, name).read_text() for name in ("out", "err"))
        return subprocess.CompletedProcess(command, process.exitcode, *printed)

"""Running the command's own `main` in a fork of a process that has its imports."""

import multiprocessing
import multiprocessing.forkserver
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from ralph_tui.system import tmux

tmux.import_libtmux()
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "support.forks"])


def get_ready():
    """The server of forks cannot start later, while a Textual app has replaced stderr."""
    # It does not get our sys.path, and passes over what it cannot import in silence.
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[1])):
        multiprocessing.forkserver.ensure_running()


def _become(*arguments):
    from support import forks

    forks.become(*arguments)


def run_forked(command, folder, env=None):
    environment = os.environ | (env or {})
    with tempfile.TemporaryDirectory() as outputs:
        process = _FORKS.Process(target=_become, args=(command, folder, environment, outputs))
        process.start()
        process.join()
        printed = (Path(outputs, name).read_text() for name in ("out", "err"))
        return subprocess.CompletedProcess(command, process.exitcode, *printed)

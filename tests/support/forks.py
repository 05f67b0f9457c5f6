"""What a fork of the server runs. Imports are most of a command's time, so the server does them all once."""

import gc
import importlib
import os
import pkgutil
import runpy
import subprocess
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import msgspec

import ralph_tui
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.cli.main import main
from ralph_tui.evidence import paths
from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult
from ralph_tui.journal import store
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import keeper
from ralph_tui.system import tmux
from support import mac


def become(command, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    mac.enter()
    # A Mac finds a run's processes by the environment that they were started with, and a fork has ours.
    if mac.VARIABLE not in environment:
        keeper.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": _fork_runner})
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(Path(outputs, name), os.O_WRONLY), descriptor)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.argv = command
    main()


def _fork_runner(command, env, pass_fds, **streams):
    """The runner of a run in the foreground. That of a pane is always a new Python."""
    module, *arguments = command[command.index("-m") + 1 :]
    (kept,) = pass_fds

    def run_instead_of_exec():
        os.closerange(3, kept)
        os.closerange(kept + 1, os.sysconf("SC_OPEN_MAX"))
        os.environ.update(env)
        sys.argv[1:] = arguments
        try:
            runpy.run_module(module, run_name="__main__")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    return subprocess.Popen(command, preexec_fn=run_instead_of_exec, restore_signals=False, **streams)


def _import_all():
    tmux.import_libtmux()
    for library in ("markdown_it", "regex"):
        importlib.import_module(library)
    for module in pkgutil.walk_packages(ralph_tui.__path__, "ralph_tui."):
        if not module.name.startswith("ralph_tui.ui.") and not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def _fill_caches():
    """Compiling patterns and decoders is a third of what Python does in a short run."""
    paths.Classifier(Brief(task="", name=""))
    paths.is_test("")
    paths.is_prose("")
    judge([CommandResult("./check", 1, "a.ts(1,1): error TS2322: wrong")], "/project")
    store._decoder()
    for stored in (Summary, BriefSource):
        msgspec.json.Decoder(stored)


_import_all()
_fill_caches()
gc.freeze()

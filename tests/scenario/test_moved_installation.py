"""The agent can still be ended when the installation has gone from under a live run."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig

import pytest
from support.world import FOR_EVER, HERE, ROOT, Run, is_alive, until


@pytest.fixture
def stranded(world):
    """A live run, and its agent's process."""
    venv = world.folder / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "ralph_tui").symlink_to(ROOT / "ralph_tui")
    (venv / "borrowed").symlink_to(sysconfig.get_path("purelib"))
    (site / "borrowed.pth").write_text(str(venv / "borrowed"))
    brief = world.brief(f"echo unsaved >> app.txt; trap '' HUP; echo $${HERE} > $OUT/agent; exec {FOR_EVER}")
    started = subprocess.check_output(
        [venv / "bin/python", "-m", "ralph_tui", "start", brief], cwd=world.repo
    )
    agent = world.pid("agent")
    shutil.move(venv, world.folder / "moved")
    return Run(world, started.decode().strip()), agent


@pytest.mark.usefixtures("each_platform")
def test_the_keeper_ends_it_when_the_runner_dies(stranded):
    run, agent = stranded
    os.kill(run.status["runner_pid"], signal.SIGKILL)
    until(lambda: not is_alive(agent))
    assert run.ended()["outcome"] == "interrupted"
    until(lambda: "was moved or upgraded" in run.tmux("capture-pane", "-p", "-S", "-"))


def test_f12_ends_it_even_if_the_runner_is_stopped(stranded, terminal):
    run, agent = stranded
    os.kill(run.status["runner_pid"], signal.SIGSTOP)
    terminal.open(f"ralph-cockpit attach {run.id}")
    terminal.shows("F12 stop all")
    terminal.press("F12")
    terminal.shows("Told the runs in panes here to halt")
    until(lambda: not is_alive(agent))
    assert run.ended()["outcome"] == "halted"
    assert run.do("diff").stdout.count("+unsaved") == 1

"""The form's trial of a setup and a check."""

import sys

import pytest
from support.examples import PROJECT
from support.world import CHECK, HERE, git, is_alive, write

from ralph_tui.brief.metric import Metric
from ralph_tui.brief.model import Brief
from ralph_tui.fleet.authoring import trial
from ralph_tui.system.errors import InputError


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"check": (CHECK,)}, "Today the check fails with 2 errors"),
        ({"check": ("true",)}, "already passes"),
        ({"check": ("no-such-tool",)}, "cannot run"),
        ({"check": (f"{sys.executable} -m no_such_tool",)}, "cannot run"),
        ({"check": ("true",), "setup": ("echo offline; false",)}, "exited 1: offline"),
        ({"check": ("sleep 60",), "check_timeout": 0.1}, "did not end"),
        ({"metric": Metric(command="wc -l < errors")}, "Today the number is 2."),
        ({"metric": Metric(command="echo 7"), "check": ("true",)}, "is 7, and the check passes."),
        ({"metric": Metric(command="echo 7"), "check": (CHECK,)}, "is 7, but the check fails with 2 errors"),
        ({"metric": Metric(command="echo 7", target=5)}, "already meets the target"),
        ({"metric": Metric(command="echo fast")}, "The metric `echo fast` printed no number: fast."),
    ],
)
def test_a_trial(world, keys, words):
    assert words in trial.try_check(Brief(task="", name="", **keys), world.repo).words
    assert git(world.repo, "worktree", "list").count("\n") == 0


def test_a_trial_notices_an_editable_install(world, monkeypatch):
    write(world.repo, PROJECT)
    git(world.repo, "add", "src")
    monkeypatch.setenv("PYTHONPATH", str(world.repo / "src"))
    found = trial.try_check(Brief(task="", name="", check=(f"{sys.executable} -c 'import lib'",)), world.repo)
    assert "tests your original checkout (src/lib.py)" in found.words


def test_a_venv_that_git_does_not_ignore_is_refused_until_it_is_ignored(world):
    write(world.repo, {"env/pyvenv.cfg": ""})
    brief = Brief(task="", name="", check=("test ! -e env",))
    with pytest.raises(InputError, match=r"Add the line `env/` to \.gitignore"):
        trial.try_check(brief, world.repo)
    assert "`env/`" in world.cli("start", "--prompt", "Go", "--set", "agent_command=true", exits=2).stderr
    write(world.repo, {".gitignore": "env/\n"})
    assert "already passes" in trial.try_check(brief, world.repo).words


def test_a_trial_has_the_setups_server_and_the_variables_of_a_run(world):
    setup = f"exec 9> lock; flock 9; sleep 600 > /dev/null 2>&1 & echo $!{HERE} > {world.outside}/server"
    check = f'! flock -n lock true && test "$RALPH_RUN" -a "$RALPH_REPO" = {world.repo}'
    assert "already passes" in trial.try_check(Brief(setup=(setup,), check=(check,)), world.repo).words
    assert not is_alive(world.pid("server"))

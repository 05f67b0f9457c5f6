"""Upgrading from the release: its runs are stopped, and then resumed."""

import json
import subprocess

import pytest
from support.release import Installation
from support.world import CHECK, FOR_EVER, HERE, Run, is_alive, waits_for, write

from ralph_tui.system import processes


@pytest.fixture
def release(world):
    yield Installation(world.folder / "venv")
    processes.end(lambda: processes.of_runs(world.folder.glob("far/runs/*/")))
    subprocess.run(["tmux", "-S", world.folder / "far/tmux.sock", "kill-server"], capture_output=True)


def start(release, world, brief):
    return Run(world, release.cli("start", brief, cwd=world.repo).stdout.strip())


def test_a_run_that_was_stopped_for_an_upgrade_is_listed_and_resumed(world, release):
    agent = f"echo $N >> app.txt; {waits_for('go')}; [ $N != 2 ] || : > errors"
    run = start(release, world, world.brief(agent, check=CHECK))
    run.prompt(1)
    release.cli("stop", run.id)
    world.signal("go")
    release.cli("wait", run.id)
    release.upgrade()

    (listed,) = json.loads(world.cli("status", "--json").stdout)
    assert (listed["id"], listed["outcome"], listed["iteration"]) == (run.id, "stopped", 1)
    run.do("say", "Use metres")
    run.do("resume")
    run.reaches(outcome="done")
    assert run.column("errors") == [2, 2, 0] and "Use metres" in run.prompt(2)
    assert "damaged" not in run.do("status").stdout


@pytest.mark.parametrize(("command", "outcome"), [("kill", "killed"), ("panic", "halted")])
def test_a_run_that_was_left_live_can_be_ended_at_once(world, release, command, outcome):
    run = start(release, world, world.brief(f"echo $${HERE} > $OUT/agent; {FOR_EVER}"))
    agent = world.pid("agent")
    release.upgrade()
    world.cli(command, *([run.id] if command == "kill" else []))
    assert run.ended()["outcome"] == outcome
    assert not is_alive(agent)


def test_a_host_that_has_another_version_gets_one_clear_message(world, release):
    far = {"prefix": ["env", f"RALPH_COCKPIT_HOME={world.folder}/far"], "command": release.command}
    write(world.home, {"config.yaml": json.dumps({"hosts": {"old": far}})})
    for command in (["status"], ["stop", "old:job"], ["panic"]):
        done = world.cli(*command, exits=None)
        assert "another version of ralph-cockpit. Install the same" in done.stdout + done.stderr

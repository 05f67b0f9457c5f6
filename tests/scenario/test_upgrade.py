"""Runs and hosts that still have the release."""

import json
import subprocess

import pytest
from support.cockpit import cockpit
from support.model import say, use
from support.release import Installation
from support.world import CHECK, FOR_EVER, HERE, Run, is_alive, until, waits_for, write

from ralph_tui.system import processes


@pytest.fixture
def release(world):
    yield Installation(world.folder / "venv")
    processes.end(lambda: processes.of_runs(world.folder.glob("far/runs/*/")))
    subprocess.run(["tmux", "-S", world.folder / "far/tmux.sock", "kill-server"], capture_output=True)


def start(release, world, brief):
    return Run(world, release.cli("start", brief, cwd=world.repo).stdout.strip())


def test_a_run_that_is_live_during_an_upgrade_is_listed_messaged_stopped_and_resumed(world, release):
    agent = f"echo $N >> app.txt; {waits_for('go$N')}; [ $N != 3 ] || : > errors"
    run = start(release, world, world.brief(agent, check=CHECK))
    run.prompt(1)
    release.upgrade()

    assert [(r["id"], r["state"]) for r in json.loads(world.cli("status", "--json").stdout)] == [
        (run.id, "running")
    ]
    run.do("say", "Use metres")
    run.do("set", "retry=7")
    world.signal("go1")
    assert "Use metres" in run.prompt(2)
    run.do("stop")
    world.signal("go2")
    assert (run.ended()["outcome"], run.status["limits"]["retry"]) == ("stopped", 7)

    world.signal("go3")
    run.do("resume")
    run.reaches(outcome="done")
    assert run.column("errors") == [2, 2, 2, 0]
    assert "damaged" not in run.do("status").stdout


@pytest.mark.parametrize(("command", "outcome"), [("kill", "killed"), ("panic", "halted")])
def test_such_a_run_can_be_ended_at_once(world, release, command, outcome):
    run = start(release, world, world.brief(f"echo $${HERE} > $OUT/agent; {FOR_EVER}"))
    agent = world.pid("agent")
    release.upgrade()
    world.cli(command, *([run.id] if command == "kill" else []))
    assert run.ended()["outcome"] == outcome
    assert not is_alive(agent)


def test_the_new_gate_serves_a_runner_of_the_release(world, model, release):
    model.steps = [
        use(
            "Bash",
            command=f"echo 1 > {world.outside}/began; until [ -e {world.outside}/go ]; do sleep 0.1; done",
        ),
        use("Bash", command="git push"),
        use("Write", file_path="new.txt", content="x"),
        say("<promise>DONE</promise>"),
    ]
    write(world.folder, {"job.md": f"---\nwritable: {world.outside}\n---\nGo.\n"})
    run = start(release, world, world.folder / "job.md")
    world.note("began")
    release.upgrade()
    world.signal("go")
    assert run.ended()["outcome"] == "claimed"
    assert "a push" in model.heard(2) and (run.workdir / "new.txt").exists()


async def test_a_host_that_has_the_release_is_listed_and_the_emergency_stop_reaches_it(world, release):
    far = ["env", f"RALPH_COCKPIT_HOME={world.folder}/far"]
    write(
        world.home,
        {"config.yaml": json.dumps({"hosts": {"old": {"prefix": far, "command": release.command}}})},
    )
    release.command[:0] = far
    run = start(release, world, world.brief(f"echo $${HERE} > $OUT/agent; {FOR_EVER}"))
    agent = world.pid("agent")

    (listed,) = json.loads(world.cli("status", "--json").stdout)
    assert (listed["host"], listed["id"], listed["unreachable"]) == ("old", run.id, None)
    assert "Install the same version" in world.cli("stop", f"old:{run.id}", exits=1).stderr
    async with cockpit() as ui:
        await ui.sees("job · old:repo", "old has another version")
    assert "Halted 1 run" in world.cli("panic").stdout
    until(lambda: not is_alive(agent))


def test_the_release_lists_and_stops_a_host_that_has_been_upgraded(world, release):
    far = ["env", f"RALPH_COCKPIT_HOME={world.folder}/far"]
    write(world.home, {"config.yaml": json.dumps({"hosts": {"new": far}})})
    world.cli("start", world.brief(f"echo $${HERE} > $OUT/agent; {FOR_EVER}"), "--host", "new")
    agent = world.pid("agent")

    assert [run["host"] for run in json.loads(release.cli("status", "--json").stdout)] == ["new"]
    assert "Halted 1 run" in release.cli("panic").stdout
    until(lambda: not is_alive(agent))

"""Two other machines, each a real sshd on loopback with its own state folder."""

import json
import os
import shutil
import subprocess

import pytest
from support.cockpit import cockpit
from support.ssh import Sshd, require_terminals
from support.world import CHECK, COMMAND, FOR_EVER, Run, git, until, waits_for, write

from ralph_tui.fleet.remote import client, machines
from ralph_tui.system import processes

STEP_BY_STEP = f"echo $N >> app.txt; echo step $N; {waits_for('go$N')}"
HOSTILE = "a'b\"c $(touch owned) `id` ; 潮汐"


@pytest.fixture
def hosts(world, monkeypatch):
    servers = {
        name: Sshd(
            world.folder / name,
            RALPH_COCKPIT_HOME=world.folder / name / "state",
            HOME=world.folder / name,
            PATH=os.environ["PATH"],
        )
        for name in ("north", "south")
    }
    config = "".join(
        f"Host {name}\n" + "".join(f"  {key} {value}\n" for key, value in server.options.items())
        for name, server in servers.items()
    )
    # ssh looks for the user's config by the password file, and not by HOME.
    wrapper = f'#!/bin/sh\nexec {shutil.which("ssh")} -F {world.folder}/ssh_config "$@"\n'
    write(world.folder, {"ssh_config": config, "bin/ssh": wrapper})
    (world.folder / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.folder / 'bin'}:{os.environ['PATH']}")
    write(world.home, {"config.yaml": "hosts: {north: north, south: south}"})
    yield servers
    for server in servers.values():
        server.cut()


@pytest.fixture(autouse=True)
def fresh_links(world):
    yield
    machines.close_all()
    client._sharing.cache_clear()
    processes.end(lambda: processes.of_runs(world.folder.glob("*/state/runs/*/")))
    for socket in world.folder.glob("*/state/tmux.sock"):
        subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)


def start(world, host, agent, **keys):
    """The test reads the far state folder directly; the product must go through the link."""
    address = world.cli("start", world.brief(agent, **keys), "--host", host).stdout.strip()
    run = Run(world, address.removeprefix(f"{host}:"))
    run.folder = world.folder / host / "state/runs" / run.id
    run.address = address
    return run


def test_the_commands_work_across_both_over_one_connection_each(world, hosts):
    north = start(world, "north", STEP_BY_STEP, task=HOSTILE, check=CHECK, name="mend")
    south = start(world, "south", FOR_EVER)
    assert HOSTILE in north.prompt(1)
    world.cli("say", "north:mend", HOSTILE)
    world.cli("pause", north.address)
    world.signal("go1")
    north.reaches(state="paused")
    listed = json.loads(world.cli("status", "--json").stdout)
    assert [(run["host"], run["id"], run["state"]) for run in listed] == [
        ("north", north.id, "paused"),
        ("south", south.id, "running"),
    ]
    assert json.loads(world.cli("status", north.address, "--json").stdout)["host"] == "north"
    assert HOSTILE in world.cli("logs", north.address).stdout
    assert HOSTILE in world.cli("logs", north.address, "--prompt").stdout
    assert "\n(exit 1, " in world.cli("logs", north.address, "--check", "--iteration", 0).stdout
    assert "a.ts:1: " in world.cli("status", north.address).stdout
    assert "No run is called" in world.cli("kill", "north:nothing", exits=1).stderr
    assert "For the one on north, write north:mend." in world.cli("kill", "mend", exits=1).stderr
    assert (
        f"{north.address} is still paused" in world.cli("wait", "north:mend", "--timeout", 0, exits=1).stderr
    )
    assert [server.logins for server in hosts.values()] == [1, 1]

    world.cli("restore", north.address, "--to", "start")
    assert (north.workdir / "app.txt").read_text() == "one\n"
    world.cli("resume", north.address)
    north.prompt(2)
    assert "Halted 2 runs" in world.cli("panic").stdout
    assert [north.status["outcome"], south.status["outcome"]] == ["halted", "halted"]
    assert not list(world.folder.glob("**/owned"))


async def test_the_cockpit_steers_both_and_outlasts_a_cut(world, hosts):
    south = start(world, "south", FOR_EVER, name="far")
    north = start(world, "north", STEP_BY_STEP, check=CHECK, name="near")
    async with cockpit() as ui:
        await ui.sees("north:repo", "south:repo", "2 running")
        await ui.press("slash", *"near", "enter")
        await ui.sees("step 1")
        await ui.press("p")
        await ui.is_told("will pause")
        world.signal("go1")
        await ui.sees("‖ Paused", "+1 −0, 1 file")
        await ui.press("d")
        await ui.sees("app.txt", "+1")
        await ui.press("q", "R")
        await ui.sees("the start")
        await ui.press("enter")
        await ui.sees("Kill and restore")
        await ui.press("enter")
        await ui.is_told("Restored near")
        await ui.sees("killed")
        await ui.press("p", "escape")
        north.prompt(2)

        hosts["south"].cut()
        await ui.sees("south offline", "south:repo")
        await ui.press("X")
        await ui.is_told("Halted 1 run", "south did not confirm", "Its runs may still be working")
        assert (north.status["outcome"], south.status["state"]) == ("halted", "running")
        assert "offline" in world.cli("status").stdout
        hosts["south"].start()
        await ui.sees_no("offline")
        await ui.press("X")
        await ui.until(lambda: south.status["outcome"] == "halted")


async def test_a_host_that_hangs_greys_out_and_stalls_no_key(world, hosts):
    start(world, "north", FOR_EVER, name="near")
    async with cockpit() as ui:
        await ui.sees("north:repo", "1 running")
        with processes.frozen(hosts["north"].tree):
            await ui.is_told("north is slow to answer")
            await ui.press("question_mark")
            await ui.sees("Type to search")
            await ui.press("escape")
        await ui.sees("1 running")


def test_a_watched_loop_and_a_pane_over_ssh_that_is_left_and_then_cut_off(world, hosts, terminal):
    require_terminals()
    address = world.cli("watch", world.repo, "--host", "south").stdout.strip()
    assert address.startswith("south:repo-")
    terminal.open(f"{COMMAND} attach {address}; echo left $?; read line; {COMMAND} attach {address}")
    terminal.shows("follows the loop")
    terminal.press("C-q")
    terminal.shows("left 0")
    terminal.press("Enter")
    terminal.shows("follows the loop")
    modes = "display-message", "-p", "#{alternate_on} #{mouse_any_flag}"
    until(lambda: terminal.tmux(*modes) == "1 1\n")
    hosts["south"].cut()
    terminal.shows("The connection to south was lost")
    assert terminal.tmux(*modes) == "0 0\n"


def test_any_prefix_will_do_also_for_the_editor_and_the_pane(world, terminal):
    prefix = ["env", f"RALPH_COCKPIT_HOME={world.folder}/pod/state"]
    write(world.home, {"config.yaml": json.dumps({"hosts": {"pod": prefix}})})
    run = start(world, "pod", STEP_BY_STEP, retry=3)
    world.cli("edit", run.address, env={"EDITOR": "sed -i 's/retry: 3/retry: 1/'"})
    until(lambda: run.status["limits"]["retry"] == 1)
    terminal.open(f"{COMMAND} attach {run.address}")
    terminal.shows("step 1")
    terminal.press("C-q")
    terminal.shows("exited 0")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "echo Welcome; echo 'ralph-cockpit serves version 9.0'; cat",
            "another version",
        ),
        ("PATH=/nowhere ralph-cockpit", "was not found there"),
    ],
)
def test_another_version_or_none_is_named(world, script, words):
    write(world.home, {"config.yaml": json.dumps({"hosts": {"old": ["sh", "-c", script]}})})
    assert words in world.cli("status").stderr


def test_a_broken_config_does_not_hinder_the_emergency_stop(world):
    pod = f"pod: [env, RALPH_COCKPIT_HOME={world.folder}/pod/state]"
    write(world.home, {"config.yaml": f"hosts: {{{pod}}}"})
    here, there = world.start(FOR_EVER), start(world, "pod", FOR_EVER)
    write(world.home, {"config.yaml": f"hosts: {{north: [], {pod}}}\nthem: dark"})
    assert "line 1: hosts: north" in world.cli("panic", exits=1).stderr
    assert here.status["outcome"] == there.status["outcome"] == "halted"


def test_following_a_run_outlasts_a_lost_connection(world):
    # The first login is cut off after one request, the second fails, and the third holds.
    script = """n=$(ls "$0" | wc -l); touch "$0/$n"; case $n in
        0) head -n 1 | "$@";;
        1) echo No route to host >&2;;
        *) "$@";; esac"""
    prefix = ["sh", "-c", script, str(logins := world.folder / "logins")]
    write(world.home, {"config.yaml": json.dumps({"hosts": {"flaky": prefix}})})
    run = world.finish("> errors", check=CHECK)
    for command, printed in [(["wait"], "done: "), (["logs", "-f"], "Iteration 1")]:
        logins.mkdir()
        done = world.cli(*command, f"flaky:{run.id}")
        assert printed in done.stdout and done.stderr.count("Trying again") == 1
        shutil.rmtree(logins)


def test_work_lands_on_another_machine(world, hosts):
    run = start(world, "north", "> errors", check=CHECK)
    world.cli("wait", run.address)
    refusal = world.cli("resume", run.address, "--set", "max_iterations=1", exits=1).stderr
    assert f"ralph-cockpit resume {run.address} --set" in refusal
    assert "`clean --host HOST`" in world.cli("clean").stderr
    assert "up to date" in world.cli("update", run.address).stdout
    assert "has no remote" in world.cli("pr", run.address, exits=2).stderr
    world.cli("accept", run.address, "--path", "errors", "--message", HOSTILE)
    assert git(world.repo, "log", "-1", "--format=%s") == HOSTILE
    world.cli("accept", run.address, "--undo")
    assert git(world.repo, "log", "--format=%s") == "Begin"

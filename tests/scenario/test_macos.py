"""What only a Mac needs, forced on Linux. `test_processes.py` runs on both platforms besides."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.world import CLAIM, COMMAND, FOR_EVER, ROOT, is_alive, process_state, until, waits_for, write

from ralph_tui.fleet.control import doctor
from ralph_tui.system import folders, platforms, processes
from ralph_tui.system.platforms import process_table
from ralph_tui.system.platforms.roll import Entry, Roll

pytestmark = pytest.mark.usefixtures("on_a_mac")


def as_a_tool(script):
    """As an agent CLI runs a command: in a session of its own, and with none of the agent's descriptors."""
    call = "import subprocess, sys; subprocess.run(['sh', '-c', sys.argv[1]], start_new_session=True)"
    return f"OUT=$OUT {sys.executable} -S -c \"{call}\" '{script}'"


def is_on_the_roll(run, pid):
    return pid in {entry.pid for entry in Roll(run.folder).entries}


def test_a_timeout_and_a_freeze_reach_the_orphan_of_a_tools_shell(world):
    tool = f"echo $$ > $OUT/shell; {waits_for('seen')}; {FOR_EVER} & echo $! > $OUT/orphan"
    run = world.start(f"{as_a_tool(tool)}; {FOR_EVER}", max_iterations=1)
    shell = int(world.note("shell"))
    until(lambda: is_on_the_roll(run, shell))
    world.signal("seen")
    orphan = int(world.note("orphan"))
    until(lambda: not is_alive(shell))
    assert process_table.environment(orphan) == {}

    run.do("pause", "--now")
    until(lambda: process_state(orphan) == psutil.STATUS_STOPPED)
    run.do("set", "iteration_timeout=0.1s")
    run.do("resume")
    run.ended()
    assert not is_alive(orphan)


def test_panic_counts_and_names_what_may_be_a_runs_but_does_not_signal_it(world):
    run = world.start(f'echo 1 > "$OUT/began"; {FOR_EVER}')
    world.note("began")
    # No trace leads from the run to this one, nor would any if its agent had started it so.
    detach = ["sh", "-c", f"{FOR_EVER} >/dev/null 2>&1 & echo $!"]
    stray = int(subprocess.run(detach, start_new_session=True, capture_output=True).stdout)
    try:
        done = world.cli("panic", exits=1)
        assert ", 1 left." in done.stdout
        assert f"Process {stray} (sleep) began during {run.id}" in done.stderr
        assert process_state(stray) == psutil.STATUS_SLEEPING
        assert ", 1 left." in world.cli("panic", exits=1).stdout
    finally:
        os.kill(stray, signal.SIGKILL)
    assert ", 0 left." in world.cli("panic").stdout


def test_panic_ends_a_runner_that_hangs_in_its_imports(world):
    hang = f"import os, time\nopen('{world.outside}/runner', 'w').write(str(os.getpid()))\ntime.sleep(600)"
    site = f"import sys\nif 'pane' in sys.orig_argv: exec({hang!r})"
    write(world.outside, {"sitecustomize.py": f"{site}\nfrom support import mac\nmac.enter()"})
    command = [COMMAND, "start", world.brief(FOR_EVER), "--repo", world.repo]
    environment = os.environ | {"PYTHONPATH": f"{world.outside}:{ROOT}/tests"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as start:
        runner = int(world.note("runner"))
        assert "ended 1 process, 0 left." in world.cli("panic", exits=None).stdout
        assert not is_alive(runner)
        assert "The emergency stop ended it as it started" in start.stderr.read()


def test_an_id_that_another_process_has_now_is_not_the_runs(scratch):
    with subprocess.Popen(FOR_EVER.split(), start_new_session=True) as other:
        Roll(scratch).begin()
        Roll(scratch).keep({Entry(other.pid, process_table.row(other.pid).born - 60)})
        found = processes.of_runs([scratch])
        other.kill()
    assert (found, Roll(scratch).entries) == (set(), set())


@pytest.mark.parametrize(("last_seen", "is_the_runs"), [(0, True), (3600, False)])
def test_the_session_of_a_dead_leader_is_the_runs_only_if_it_dates_from_its_time(
    scratch, last_seen, is_the_runs
):
    detach = ["sh", "-c", f"{FOR_EVER} >/dev/null 2>&1 & echo $$ $!"]
    leader, orphan = map(int, subprocess.check_output(detach, start_new_session=True).split())
    (roll := Roll(scratch)).begin()
    roll.badge.write_text(str(time.time() - 7200))
    roll.keep({Entry(leader, time.time() - 7200)})
    os.utime(roll.badge, (time.time() - last_seen,) * 2)
    found = processes.of_runs([scratch])
    os.kill(orphan, signal.SIGKILL)
    assert found == ({orphan} if is_the_runs else set())


def test_a_watched_loop_is_known_by_its_birth():
    with subprocess.Popen(FOR_EVER.split()) as loop:
        found = [processes.tree_of(loop.pid, born) for born in (platforms.current.birth(loop.pid), "1.0")]
        loop.kill()
    assert found == [{loop.pid}, set()]


def install(world, monkeypatch, name, code):
    write(world.folder, {f"bin/{name}": code})
    (world.folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.folder}/bin:{os.environ['PATH']}")


@pytest.fixture
def spaced_state(world, monkeypatch):
    world.home = Path.home() / "Application Support/ralph-cockpit"
    monkeypatch.delenv("RALPH_COCKPIT_HOME")
    monkeypatch.setenv("XDG_STATE_HOME", str(world.home.parent))


def test_work_is_done_under_a_path_with_no_space_and_cleaned_away(world, spaced_state):
    where = f"pwd >> {world.outside}/places; grep -q two app.txt"
    run = world.finish("echo two >> app.txt", check=where, final_check=where)
    assert run.status["outcome"] == "done" and run.folder.is_dir()
    places, work = set(world.note("places").splitlines()), Path.home() / ".local/state/ralph-cockpit"
    assert {place.partition("/clean/")[0] for place in places} == {
        f"{work}/worktrees/{run.id}",
        f"{work}/runs/{run.id}",
    }
    assert work.stat().st_mode & 0o777 == 0o700
    world.cli("clean", "--all")
    assert list(work.glob("*/*")) == []


def test_a_worktree_that_lies_in_the_old_place_is_resumed_and_cleaned(world, spaced_state, monkeypatch):
    with monkeypatch.context() as as_before:
        as_before.setenv("RALPH_COCKPIT_HOME", str(world.home))
        run = world.finish(f"echo $N >> app.txt; [ $N = 1 ] || {CLAIM}", max_iterations=1)
        assert "its space breaks some builds" in doctor._state().detail
    run.do("resume", "--set", "max_iterations=2")
    run.reaches(outcome="claimed")
    old = world.home / "worktrees" / run.id
    assert (old / "app.txt").read_text() == "one\n1\n2\n"
    world.cli("clean", "--all")
    assert not old.exists()


def test_the_sandbox_is_given_real_paths_as_they_are_written(world, monkeypatch):
    record = f"json.dump(sys.argv, open('{world.outside}/words', 'w'))"
    become = "rest = sys.argv[sys.argv.index('-p') + 2 :]; os.execvp(rest[0], rest)"
    install(
        world, monkeypatch, "sandbox-exec", f"#!{sys.executable} -S\nimport json, os, sys; {record}; {become}"
    )
    odd = world.folder / '潮汐 "%s"'
    odd.mkdir()
    (world.folder / "link").symlink_to(odd)
    run = world.finish(CLAIM, sandbox=True, writable=[str(world.folder / "link")])

    words = json.loads(world.note("words"))
    values = dict(word.split("=", 1) for word in words if word.startswith("PATH"))
    rules = re.sub(
        r'\(param "(\w+)"\)', lambda name: values[name[1]], words[words.index("-p") + 1]
    ).splitlines()
    for path in (odd, Path.home() / "Library/Keychains"):
        assert f"(allow file-read* file-write* (subpath {path}))" in rules
    assert f"(deny network-outbound (remote unix-socket (subpath {world.home}/tmux.sock)))" in rules
    assert f"(deny file-write-unlink (literal {world.folder}))" in rules
    read_only = f"(allow file-read* (subpath {world.home})) (deny file-write* (subpath {world.home}))"
    assert rules.index(read_only) < rules.index(f"(allow file-read* file-write* (subpath {run.workdir}))")


def test_doctor_finds_a_program_in_homebrews_folder(world, monkeypatch):
    install(world, monkeypatch, "tmux", "")
    with monkeypatch.context() as over_ssh:
        over_ssh.setattr(folders, "HOMEBREW", (str(world.folder / "bin"),))
        over_ssh.setenv("PATH", "/nowhere")
        finding = doctor._program("tmux", "-V", (3, 2), "Install it.")
    (world.folder / "bin/tmux").unlink()
    assert f"It is in {world.folder}/bin, which is not on PATH" in finding.detail


def test_doctor_asks_the_tmux_server_whether_runs_have_the_keychain(world, monkeypatch):
    install(world, monkeypatch, "security", '#!/bin/sh\n[ "$LC_CTYPE" != POSIX ]')
    assert doctor._keychain().status == "ok"
    with monkeypatch.context() as over_ssh:
        over_ssh.setenv("LC_CTYPE", "POSIX")  # The server keeps this, as it would keep the login's rights.
        assert "It is locked here" in doctor._keychain().detail
        world.start(FOR_EVER)
    assert "their tmux server was started without it" in doctor._keychain().detail

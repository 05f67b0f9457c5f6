"""Whatever a run starts can be frozen and ended, and nothing else is touched."""

import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from support.world import (
    CLAIM,
    COMMAND,
    FOR_EVER,
    HERE,
    Run,
    git,
    is_alive,
    process_state,
    until,
    waits_for,
    write,
)

from ralph_tui.fleet.control.panic import panic
from ralph_tui.system import platforms, processes

on_each_platform = pytest.mark.usefixtures("each_platform")

# The agent ignores SIGTERM, and starts each kind of child that escapes one way of finding them.
BROOD = f"""
trap '' TERM INT HUP
child="echo \\$\\${HERE} >> $OUT/$RALPH_RUN.pids; exec {FOR_EVER}"
echo unsaved-$N >> app.txt
echo $${HERE} >> "$OUT/$RALPH_RUN.pids"
sh -c "$child" &
setsid sh -c "$child" &
(sh -c "$child" &)
(setsid sh -c "$child" &)
(env -i setsid sh -c "$child" &)
wait
"""


def brood_of(run):
    path = run.world.outside / f"{run.id}.pids"
    until(lambda: path.exists() and len(path.read_text().split()) == 6)
    pids = run.world.pids(path.name)
    path.unlink()
    assert all(map(is_alive, pids))
    return pids


def last_saved(run, path="app.txt"):
    return git(run.world.repo, "show", f"{run.status['checkpoints'][-1]['id']}:{path}")


def keeper_of(run):
    return int(run.tmux("display-message", "-p", "#{pane_pid}"))


@pytest.mark.parametrize("runner", ["well", "frozen"])
@on_each_platform
def test_kill_ends_every_kind_of_child_and_checkpoints(world, runner):
    run = world.start(BROOD)
    pids = brood_of(run)
    if runner == "frozen":
        os.kill(run.status["runner_pid"], signal.SIGSTOP)
    run.do("kill")
    assert not any(map(is_alive, pids))
    assert run.status["outcome"] == "killed"
    assert last_saved(run) == "one\nunsaved-1"


@on_each_platform
def test_panic_ends_well_frozen_and_dead_runs_and_resume_all_carries_on(world):
    well, paused, frozen, dead = runs = [world.start(BROOD) for _ in range(4)]
    pids = [pid for run in runs for pid in [*brood_of(run), run.status["runner_pid"]]]
    paused.do("pause", "--now")
    os.kill(frozen.status["runner_pid"], signal.SIGSTOP)
    # With the keeper dead too, the children have no parent left to be found by.
    runner, keeper = dead.status["runner_pid"], keeper_of(dead)
    os.kill(runner, signal.SIGSTOP)
    subprocess.run(["kill", "-KILL", str(keeper), str(runner)], check=True)
    until(lambda: not is_alive(runner))
    with subprocess.Popen(FOR_EVER.split(), cwd=well.workdir) as bystander:
        report = world.cli("panic").stdout
        assert bystander.poll() is None
        bystander.kill()

    assert not any(map(is_alive, pids))
    assert ", 0 left." in report
    assert [run.status["outcome"] for run in runs] == ["halted", "halted", "halted", "interrupted"]
    assert [last_saved(run) for run in runs] == ["one\nunsaved-1"] * 4

    world.cli("resume", "--all")
    for run in runs:
        brood_of(run)
        assert (run.workdir / "app.txt").read_text() == "one\nunsaved-1\nunsaved-2\n"


@on_each_platform
def test_panic_outruns_an_agent_that_keeps_forking(world):
    run = world.start(
        f'for i in $(seq 300); do setsid {FOR_EVER} & echo $!{HERE} >> "$OUT/pids"; sleep 0.01; done; wait'
    )
    until(lambda: len(world.note("pids").split()) > 20)
    assert ", 0 left." in world.cli("panic").stdout
    assert not any(map(is_alive, world.pids("pids")))
    assert run.status["outcome"] == "halted"


def test_panic_counts_a_process_that_it_could_not_kill(world, monkeypatch):
    run = world.start(f'echo $${HERE} > "$OUT/agent"; exec {FOR_EVER}')
    send, unmarked = processes.send, subprocess.Popen(FOR_EVER.split())
    world.note("agent")
    # As one under sudo: it takes no signal, and is found only while its parent lives.
    marked = processes.marked
    monkeypatch.setattr(processes, "marked", lambda marks: (pids := marked(marks)) and pids | {unmarked.pid})
    monkeypatch.setattr(processes, "send", lambda pids, number: send(pids - {unmarked.pid}, number))
    with unmarked:
        report = panic()
        unmarked.kill()
    assert (report.left, run.status["outcome"]) == (1, "halted")


def test_a_stranger_that_gets_the_id_of_a_killed_process_is_not_counted_as_left(world, monkeypatch):
    world.start(f"echo $${HERE} > $OUT/pid; {FOR_EVER}")
    reused, is_really_alive = world.pid("pid"), platforms.current.is_alive

    def give_the_id_out_again():
        monkeypatch.setattr(platforms.current, "is_alive", lambda pid: pid == reused or is_really_alive(pid))

    assert panic(after_the_kill=give_the_id_out_again).left == 0


def test_panic_with_nothing_running_says_so(world):
    assert world.cli("panic").stdout == "Halted 0 runs: ended 0 processes, 0 left.\n"


def test_panic_spares_the_runs_of_another_state_folder(world):
    run = world.start(BROOD)
    pids = brood_of(run)
    world.cli("panic", env={"RALPH_COCKPIT_HOME": str(world.folder / "other")})
    assert all(map(is_alive, pids))


@pytest.mark.parametrize("victim", ["runner", "keeper", "tmux"])
@on_each_platform
def test_when_one_of_ours_dies_the_agent_goes_too_and_the_run_is_interrupted_once(world, victim):
    run = world.start(BROOD)
    pids = brood_of(run)
    server = int(run.tmux("display-message", "-p", "#{pid}"))
    os.kill(
        {"runner": run.status["runner_pid"], "keeper": keeper_of(run), "tmux": server}[victim], signal.SIGKILL
    )

    # Nobody asks for the status meanwhile: the run must clean up by itself.
    until(lambda: not any(map(is_alive, pids)))
    assert run.ended()["outcome"] == "interrupted"
    assert run.do("logs").stdout.count("interrupted") == 1
    assert last_saved(run) == "one\nunsaved-1"
    run.do("resume")
    brood_of(run)


@pytest.mark.parametrize(("number", "outcome"), [(signal.SIGINT, "killed"), (signal.SIGKILL, "interrupted")])
@on_each_platform
def test_ending_the_foreground_command_ends_everything(world, number, outcome):
    command = [COMMAND, "start", world.brief(BROOD), "--foreground"]
    with subprocess.Popen(
        command, cwd=world.repo, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as cli:
        run = Run(world, cli.stdout.readline().strip())
        pids = brood_of(run)
        cli.send_signal(number)
    until(lambda: not any(map(is_alive, pids)))
    assert run.ended()["outcome"] == outcome


@on_each_platform
def test_freezing_stops_every_child_and_the_clock(world):
    run = world.start(BROOD)
    pids = brood_of(run)
    run.do("pause", "--now")
    until(lambda: {process_state(pid) for pid in pids} == {psutil.STATUS_STOPPED})
    worked = run.status["worked_s"]
    run.do("set", "retry=5")
    assert (run.status["state"], run.status["worked_s"]) == ("paused", worked)

    run.do("resume")
    until(lambda: psutil.STATUS_STOPPED not in {process_state(pid) for pid in pids})
    assert (run.status["state"], run.status["iteration"]) == ("running", 1)


@on_each_platform
def test_what_an_iteration_leaves_running_is_ended_but_the_setups_server_stays(world):
    setup = f"{FOR_EVER} >/dev/null 2>&1 & echo $!{HERE} > {world.outside}/server"
    run = world.start(
        f'[ $N = 1 ] && {{ setsid {FOR_EVER} & echo $!{HERE} > "$OUT/left"; exit; }}\n'
        f"{waits_for('go')}; {CLAIM}",
        setup=setup,
    )
    run.prompt(2)
    assert not is_alive(world.pid("left"))
    assert is_alive(world.pid("server"))
    world.signal("go")
    run.ended()
    assert not is_alive(world.pid("server"))


def test_each_run_has_its_own_shells_environment_and_no_secret_is_shown_or_stored(world):
    report = 'echo "$SERVICE_API_KEY ${ONLY_FIRST:-unset} ${TMUX:-no-tmux}" | tee "$OUT/$RALPH_RUN.env"'
    agent = f"{report}; {FOR_EVER}"
    old, new = f"old-{world.folder.name}-secret", f"new-{world.folder.name}-secret"
    first = world.start(agent, env={"SERVICE_API_KEY": old, "ONLY_FIRST": "x" * 30_000})
    second = world.start(agent, env={"SERVICE_API_KEY": new}, check="echo $SERVICE_API_KEY")
    assert world.note(f"{first.id}.env") == f"{old} {'x' * 30_000} no-tmux"
    assert world.note(f"{second.id}.env") == f"{new} unset no-tmux"
    until(lambda: "[masked SERVICE_API_KEY]" in second.do("logs").stdout)

    server = psutil.Process(int(first.tmux("display-message", "-p", "#{pid}")))
    public = [str(server.environ()), *(str(p.info["cmdline"]) for p in psutil.process_iter(["cmdline"]))]
    stored = [file.read_text(errors="replace") for file in world.home.rglob("*") if file.is_file()]
    assert [text for text in public + stored if old in text or new in text] == []


def test_the_users_tmux_settings_play_no_part(world):
    write(
        world.folder / "home",
        {".tmux.conf": "set -g base-index 5\nset -g pane-base-index 1\nset -g prefix C-a\n"},
    )
    run = world.start(FOR_EVER, env={"TMUX": f"{world.folder}/users.sock,1,0", "TMUX_PANE": "%7"})
    assert run.tmux("display-message", "-p", "#{prefix} #{pane_index}") == "C-b 0\n"
    assert not (world.folder / "users.sock").exists()


def test_a_flood_of_output_leaves_memory_and_disk_bounded(world):
    flood = "yes 'a line of chatter' | head -c 100000000; head -c 100000000 /dev/zero | tr '\\0' x"
    run = world.start(f'{flood}; echo; echo yes > "$OUT/printed"; {waits_for("go")}; {CLAIM}')
    world.note("printed")
    peak_kb = int(
        re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.status['runner_pid']}/status").read_text())[1]
    )
    world.signal("go")
    assert run.ended()["outcome"] == "claimed"
    assert peak_kb < 150_000
    # The raw log holds 20 MB, and the journal 1,000 events of 12 kB before it thins them out.
    assert sum(file.stat().st_size for file in run.folder.rglob("*")) < 40_000_000


@on_each_platform
def test_a_foreground_run_spares_the_children_of_the_shell_that_it_replaces(world):
    line = f"sleep 600 > /dev/null 2>&1 & echo $!{HERE} > {world.outside}/server; exec {COMMAND} start"
    subprocess.run(
        ["sh", "-c", f"{line} {world.brief(CLAIM)} --foreground"], cwd=world.repo, capture_output=True
    )
    server = world.pid("server")
    assert is_alive(server)
    os.kill(server, signal.SIGKILL)

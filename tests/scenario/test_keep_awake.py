"""A run holds off idle sleep, through stand-ins for `caffeinate` and `systemd-inhibit`."""

import os
import signal

import pytest
from support.world import CLAIM, FOR_EVER, is_alive, until, waits_for, write

from ralph_tui.fleet.control import doctor
from ralph_tui.system import platforms, processes

HOLDS = 'echo $$ "${0##*/}" "$1" > "$OUT/holder"; while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"'
REFUSES = "echo Failed to inhibit: Access denied >&2; exit 1"
ONLY_IDLE = f'[ "$1" = --what=idle ] || {{ {REFUSES}; }}; {HOLDS}'


@pytest.fixture
def install(world, monkeypatch):
    def stand_in(code):
        for name in ("caffeinate", "systemd-inhibit"):
            write(world.folder, {f"bin/{name}": f"#!/bin/sh\nOUT={world.outside}\n{code}\n"})
            (world.folder / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{world.folder}/bin:{os.environ['PATH']}")

    return stand_in


def next_holder(world):
    pid, *words = world.note("holder").split()
    (world.outside / "holder").unlink()
    return int(pid), words


@pytest.mark.usefixtures("each_platform")
def test_it_is_held_while_the_run_works_and_is_none_of_its_processes(world, install):
    install(HOLDS)
    run = world.start(f"[ $N = 1 ] || {FOR_EVER}")
    holder, words = next_holder(world)
    is_mac = platforms.current.is_mac
    assert words == (["caffeinate", "-i"] if is_mac else ["systemd-inhibit", "--what=idle:sleep"])
    run.prompt(2)
    assert is_alive(holder) and holder not in processes.of_runs([run.folder])

    run.do("pause", "--now")
    until(lambda: not is_alive(holder))
    run.do("resume")
    holder, _ = next_holder(world)
    assert ", 0 left." in world.cli("panic").stdout
    until(lambda: not is_alive(holder))


def test_it_is_held_while_the_run_waits_follows_the_key_and_goes_with_a_killed_keeper(world, install):
    install(ONLY_IDLE)
    run = world.start(CLAIM, start_at="2099-01-01 00:00")
    run.reaches(state="waiting")
    holder, words = next_holder(world)
    assert is_alive(holder) and words[1] == "--what=idle"
    run.do("set", "keep_awake=false")
    until(lambda: not is_alive(holder))
    run.do("set", "keep_awake=true")
    holder, _ = next_holder(world)
    os.kill(int(run.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)
    until(lambda: not is_alive(holder))


@pytest.mark.parametrize("then", [REFUSES, f"exec {FOR_EVER}"], ids=["refuses", "hangs"])
def test_a_holder_that_fails_neither_harms_the_run_nor_outlives_it(world, install, then):
    install(f'echo $$ > "$OUT/holder"; {then}')
    run = world.finish(f"{waits_for('holder')}; {CLAIM}")
    assert run.status["outcome"] == "claimed" and "inhibit" not in run.activity
    until(lambda: not is_alive(int(world.note("holder"))))


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        (HOLDS, "ok", "systemd-inhibit holds off idle sleep"),
        (REFUSES, "warn", "refuses (Failed to inhibit: Access denied), so this machine may sleep"),
        (ONLY_IDLE, "warn", "a desktop may still sleep"),
        (None, "warn", "systemd-inhibit is not installed"),
    ],
    ids=["holds", "refuses", "only idle", "missing"],
)
def test_doctor_says_whether_it_works(install, monkeypatch, code, status, words):
    with monkeypatch.context() as patch:
        install(code) if code else patch.setenv("PATH", "/nowhere")
        finding = doctor._sleep()
    assert finding.status == status and words in finding.detail

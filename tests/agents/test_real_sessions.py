"""Goals and loops that a user has started in the real Claude Code and Codex."""

import json
import os
import subprocess
from contextlib import suppress

import psutil
import pytest
from support.model import say, use
from support.sessions import enter, judge_goals, open_claude, open_codex
from support.world import CHECK, FOR_EVER, Run, until

pytestmark = pytest.mark.slow

GOAL = "the file errors is empty"
DONE = say("<promise>DONE</promise>")


def found(world, **wanted):
    def matching():
        listed = json.loads(world.cli("sessions", "--json").stdout)
        return [each for each in listed if wanted.items() <= each.items()]

    return until(matching)


def watch(world):
    run = Run(world, world.cli("watch", world.repo, "--check", CHECK).stdout.strip())
    until(lambda: run.status["points"])
    return run


def see_saw(world, shell):
    """Four rounds that undo each other, each after a signal, and one that never ends."""
    steps = []
    for number in range(1, 5):
        wait = f"sh {world.outside}/wait {number}"
        steps += [shell(f"{wait}; echo {'ab'[number % 2]}.ts > errors"), say(f"Round {number}.")]
    (world.outside / "wait").write_text(f"until test -e {world.outside}/go$1; do sleep 0.1; done")
    return [*steps, shell(f"sh {world.outside}/wait 9")]


def flagged_in_four_rounds(world, model, run):
    for number in range(1, 5):
        world.signal(f"go{number}")
        until(lambda number=number: len(run.status["points"]) > number)
    until(lambda: not model.steps)
    assert [flag["kind"] for flag in until(lambda: run.status["flags"])] == ["oscillating"]


def test_an_interactive_goal_is_found_flagged_and_carried_on_in_a_fork_of_its_conversation(
    world, model, terminal
):
    judge_goals(model)
    model.steps = see_saw(world, lambda line: use("Bash", command=line))
    open_claude(world, terminal)
    enter(terminal, f"/goal {GOAL}")
    found(world, goal=GOAL, folder=str(world.repo), state="working")
    flagged_in_four_rounds(world, model, run := watch(world))
    model.steps = [use("Bash", command=f"sh {world.outside}/wait 5; : > errors"), DONE]
    ours = Run(
        world, run.do("takeover", "--now", "--set=context=continue", "--set=sandbox=false").stdout.strip()
    )
    terminal.shows("exited")
    assert terminal.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}").strip() == "00"
    until(lambda: len(model.steps) == 1)
    assert "No session" in world.cli("sessions").stdout
    world.signal("go5")
    assert (ours.ended()["outcome"], ours.status["tokens"]) == ("done", 2100)
    assert "Round 3." in model.heard(-1)


def test_a_loop_is_judged_by_its_ticks_and_goes_on_as_an_ordinary_loop(world, model, terminal):
    model.steps = [use("CronCreate", cron="*/1 * * * *", prompt=GOAL, recurring=True), say("Scheduled.")]
    open_claude(world, terminal)
    enter(terminal, f"/loop 1m {GOAL}")
    found(world, goal=GOAL, state="idle")
    run = watch(world)
    model.steps = [use("Bash", command="echo a.ts > errors"), say("One left.")]
    until(lambda: run.column("errors") == [2, 1], 150)
    model.steps = [use("Bash", command=": > errors"), DONE]
    ours = Run(world, run.do("takeover").stdout.strip())
    terminal.shows("exited")
    assert (ours.ended()["outcome"], ours.column("errors")) == ("done", [2, 1, 0])


def test_a_background_job_stays_ended(world, model, terminal):
    judge_goals(model)
    model.steps = [use("Bash", command=FOR_EVER)]
    open_claude(world, terminal)
    try:
        subprocess.run(
            ["claude", "--bg", f"/goal {GOAL}", "--allowedTools", "Bash"], cwd=world.repo, check=True
        )
        [job] = found(world, goal=GOAL)
        run = Run(world, world.cli("watch", "--session", job["id"]).stdout.strip())
        run.do("kill")
        [state] = (world.folder / "home/.claude/jobs").glob("*/state.json")
        until(lambda: json.loads(state.read_text())["state"] == "stopped", explain=state.read_text)
    finally:
        end_daemons(world)


def end_daemons(world):
    """Those that this test's agents have started, which alone have its HOME."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_an_agent = any(name in process.exe() for name in ("codex", "claude"))
            if is_an_agent and process.environ().get("HOME") == os.environ["HOME"]:
                process.kill()


def test_a_goal_of_codex_outlives_its_terminal_and_is_really_ended(world, model, terminal):
    model.steps = see_saw(world, lambda line: use("exec_command", cmd=line, yield_time_ms=30000))
    try:
        open_codex(world, terminal, model)
        enter(terminal, f"/goal {GOAL}")
        [thread] = found(world, agent="codex", goal=GOAL, state="working")
        terminal.drop()
        flagged_in_four_rounds(world, model, run := watch(world))
        socket = world.folder / "home/.codex/app-server-control/app-server-control.sock"
        socket.rename(world.outside / "socket")
        assert "Nothing was started" in run.do("takeover", "--now", exits=1).stderr
        (world.outside / "socket").rename(socket)
        model.steps = [use("exec_command", cmd=": > errors"), DONE]
        ours = Run(world, run.do("takeover", "--now", "--set=context=continue").stdout.strip())
        assert (ours.ended()["outcome"], ours.status["tokens"]) == ("done", 2100)
        assert "Round 3." in model.heard(-1)
        assert not [
            each for each in psutil.Process(thread["pid"]).children(True) if "wait" in str(each.cmdline())
        ]
    finally:
        end_daemons(world)

"""Finding, judging and taking over a session, with a stand-in for Claude Code."""

import json
import os
import subprocess

import pytest
from support.cockpit import Typed, cockpit
from support.model import use
from support.sessions import StandIn
from support.world import CHECK, FOR_EVER, Run, git, until, waits_for, write

from ralph_tui.system import processes

FIXER = ["--set=agent=custom", "--set", 'agent_command=[sh, -c, "cat > prompt.txt; : > errors"]']


@pytest.fixture
def session(world):
    started = []

    def start(**facts):
        started.append(StandIn(world, **facts))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()


def listed(world):
    return json.loads(world.cli("sessions", "--json").stdout)


def watch(world, *options):
    run = Run(world, world.cli("watch", world.repo, "--check", CHECK, *options).stdout.strip())
    until(lambda: run.status["points"])
    return run


def play(run, live, *errors):
    for text in errors:
        judged = len(run.status["points"])
        live.round({"errors": text})
        until(lambda judged=judged: len(run.status["points"]) > judged)


def test_only_live_sessions_are_listed_and_a_cleared_one_has_no_goal(world, session):
    live = session()
    live.round({})
    session(session="reused", procStart="1")
    (dead := session(session="dead")).process.kill()
    dead.process.wait()
    write(world.folder, {"home/.claude/sessions/9.json": "{torn"})
    [found] = listed(world)
    wanted = [
        "1111-aaaa",
        "claude",
        live.process.pid,
        str(world.repo),
        "working",
        "Clear the errors",
        1100,
        None,
    ]
    assert [found[key] for key in "id agent pid folder state goal tokens run".split()] == wanted
    run = watch(world)
    assert listed(world)[0]["run"] == run.id
    live.register(sessionId="2222", status="idle")
    assert "was cleared" in run.ended()["reason"]
    assert [(each["id"], each["goal"], each["run"]) for each in listed(world)] == [("2222", None, None)]
    assert live.process.poll() is None


def test_a_goal_in_circles_is_flagged_and_taken_over_with_its_past(world, session):
    live = session()
    run = watch(world)
    play(run, live, "a.ts\n", "b.ts\n", "a.ts\n", "b.ts\n")
    assert until(lambda: run.status["flags"])[0]["kind"] == "oscillating"
    before = live.transcript.read_bytes()
    ours = Run(world, world.cli("takeover", run.id, "--now", *FIXER).stdout.strip())
    assert live.process.poll() is not None
    assert (ours.ended()["outcome"], ours.column("errors")) == ("done", [2, 1, 1, 1, 1, 0])
    assert all(
        words in (world.repo / "prompt.txt").read_text() for words in ("Clear the errors", "undo each other")
    )
    assert (run.status["taken_over_by"], ours.workdir) == (ours.id, world.repo)
    assert "goes on as" in run.do("takeover", exits=1).stderr
    assert before == live.transcript.read_bytes()


def test_rounds_that_end_during_a_slow_check_are_each_judged_and_achieved_is_proven(world, session):
    live = session()
    wait = f"OUT={world.outside}; echo 1 > $OUT/began; {waits_for('go')}"
    slow = f"if grep -q slow errors; then {wait}; fi"
    run = watch(world, "--check", slow, f"--set=writable={world.outside}")
    live.round({"errors": "slow.ts\n"})
    world.note("began")
    live.round({"errors": "a.ts\nb.ts\nc.ts\n"}, met=True)
    blob = git(world.repo, "hash-object", "errors")
    until(lambda: subprocess.run(["git", "-C", world.repo, "cat-file", "-e", blob]).returncode == 0)
    live.round({"errors": ""}, met=True)
    world.signal("go")
    assert (run.ended()["outcome"], run.column("errors")) == ("done", [2, 1, 3, 0])
    assert [flag["kind"] for flag in run.status["flags"]] == ["false-claim"]


def test_work_before_the_watching_is_judged_from_the_sessions_commit_without_the_users_own(world, session):
    write(world.repo, {"mine.txt": "uncommitted\n"})
    os.utime(world.repo / "mine.txt", (1, 1))
    session().round({"errors": "a.ts\n"})
    run = watch(world)
    until(lambda: run.column("errors") == [2, 1])
    assert "before the watching began" in run.do("logs").stdout and "mine.txt" not in run.do("diff").stdout


def test_two_sessions_in_one_folder_need_a_choice_and_only_the_watched_one_is_halted(world, session):
    chosen, other = session(), session(session="2222", goal=None)
    assert "--session 2222" in world.cli("watch", world.repo, exits=2).stderr
    run = watch(world, "--session=1111")
    assert "shares its files" in run.do("logs").stdout
    assert "0 left" in world.cli("panic").stdout
    assert (chosen.process.poll(), other.process.poll()) == (-15, None)


def test_an_unknown_transcript_is_named_once_and_the_commits_are_followed(world, session):
    session().transcript.write_text('{"kind": "turn"}\n' * 20)
    run = watch(world)
    for number in (1, 2):
        write(world.repo, {"app.txt": f"{number}\n"})
        git(world.repo, "commit", "-qam", "A step")
        until(lambda number=number: len(run.status["points"]) > number)
    assert run.do("logs").stdout.count("unknown format") == 1


def test_a_takeover_waits_for_the_round_and_ends_nothing_that_it_could_not_carry_on(world, session):
    live = session(goal=None)
    assert "no goal" in world.cli("takeover", "1111", *FIXER, exits=2).stderr
    run = Run(world, listed(world)[0]["run"])
    taking = subprocess.Popen(["ralph-cockpit", "takeover", "1111", "--set=task=Mend it.", *FIXER])
    run.journal_has('"stop"')
    assert live.process.poll() is None
    live.round({"app.txt": "last\n"})
    assert (taking.wait(60), live.process.poll()) == (0, -15)
    until(lambda: (world.repo / "errors").read_text() == "")


def test_a_shell_loop_is_taken_over_only_if_it_can_be_ended(world):
    write(world.repo, {"PROMPT.md": "Mend the tides.\n", "RALPH_TASK.md": "- [x] One\n"})
    loop = subprocess.Popen(["bash", "-c", f"while :; do {FOR_EVER}; done"])
    try:
        run = watch(world)
        assert run.status["tasks"] == {"done": 1, "total": 1}
        assert "--pid" in run.do("takeover", "--now", exits=1).stderr
        run.do("unwatch")
        ours = Run(world, watch(world, "--pid", loop.pid).do("takeover", "--now", *FIXER).stdout.strip())
        assert (loop.poll(), ours.ended()["outcome"]) == (-9, "done")
        assert "Mend the tides." in (world.repo / "prompt.txt").read_text()
    finally:
        processes.end(lambda: set() if loop.poll() else processes.with_descendants({loop.pid}))


async def test_the_cockpit_lists_watches_and_takes_over_a_session(world, session):
    write(world.repo, {"Makefile": f"test:\n\ttouch {world.outside}/ran\n"})
    write(world.folder, {"bin/claude": f"#!/bin/sh\n{FOR_EVER}\n"})
    (world.folder / "bin/claude").chmod(0o755)
    os.environ["PATH"] = f"{world.folder}/bin:{os.environ['PATH']}"
    live = session()
    live.says(use("AskUserQuestion", questions=[{"question": "Metres or feet?"}]) | {"id": "t"}, "tool_use")
    live.register(status="waiting")
    async with cockpit() as ui:
        await ui.sees("claude: Clear the errors", "waits for you: Metres or feet?", "~$0.00", "Enter watch")
        await ui.press("p")
        await ui.is_told("is not watched")
        await ui.press("enter")
        await ui.sees("1 Watch it, and check with make test")
        await ui.press("2", Typed(CHECK), "enter")
        await ui.sees("1 needs you", "asks: Metres or feet?")
        await ui.sees_no("elsewhere")
        await ui.press("enter")
        await ui.sees("Answer it in its own terminal.", "1 Take it over")
        await ui.press("enter", "2")
        await ui.sees("taken over", "1 running")
    assert live.process.poll() is not None and not (world.outside / "ran").exists()

"""`logs` and `status RUN`: what the check said, and what the agent got and printed."""

import re
import subprocess

from support.world import CHECK, COMMAND, Run, until, waits_for

FAILING = r"printf 'a.ts(%s,1): error TS1: \033[31mwrong in %s' $RALPH_ITERATION $RALPH_ITERATION; exit 2"


def untimed(text):
    return re.sub(r", [\d.]+s\)", ")", text)


def test_the_files_of_each_iteration_are_printed_as_text(world):
    agent = r"echo $N >> app.txt; printf 'said \033]0;title\007%s\n' $N"
    run = world.finish(agent, check=["echo one\necho two", FAILING], max_iterations=2)
    latest = run.do("logs", "--check")
    first = "$ echo one\n  echo two\none\ntwo\n(exit 0)\n"
    assert untimed(latest.stdout) == f"{first}$ {FAILING}\na.ts(2,1): error TS1: wrong in 2\n(exit 2)\n"
    assert "iteration 2" in latest.stderr
    assert "wrong in 0" in run.do("logs", "--check", "--iteration", 0).stdout
    assert run.do("logs", "--raw", "--iteration", 1).stdout == "said 1\n"
    assert run.do("logs", "--prompt").stdout.strip() == run.prompt(2)
    activity = run.do("logs", "--iteration", 1).stdout
    assert "said 1" in activity and "said 2" not in activity

    status = run.do("status").stdout
    assert f"repo       {world.repo}\n" in status
    assert "\n✖ a.ts:2: TS1: wrong in 2\n" in status and f"ralph-cockpit logs {run.id} --check" in status
    for view in (["status", "--json"], ["report"], ["report", "--html"], ["report", "--json"]):
        assert "a.ts:2: TS1: wrong in 2" in run.do(*view).stdout
    assert f"\n  ralph-cockpit resume {run.id}" in status

    for wrong in (-1, 3):
        assert "Give --iteration from 0 to 2." in run.do("logs", "--iteration", wrong, exits=1).stderr
    assert "starts in iteration 1" in run.do("logs", "--prompt", "--iteration", 0, exits=1).stderr
    for output in ("--check", "--final-check"):
        assert "only one of" in run.do("logs", output, "--json", exits=2).stderr
    (run.folder / "iterations/0002/check.log").unlink()
    assert "removed to save space" in run.do("logs", "--check", "--iteration", 2, exits=1).stderr
    assert "wrong in 1" in run.do("logs", "--check").stdout


def test_a_run_without_a_check_says_how_to_get_one(world):
    run = world.finish("true", max_iterations=1)
    assert f"ralph-cockpit set {run.id} check=COMMAND" in run.do("logs", "--check", exits=1).stderr


def test_the_check_streams_and_a_second_one_is_appended(world):
    held = f'OUT={world.outside}; echo "begun $RALPH_ITERATION"; {waits_for("go$RALPH_ITERATION")}; {CHECK}'
    secret = {"SERVICE_API_KEY": "hunter2hunter2"}
    run = world.start_without_pane("echo $N >> app.txt", check=f": hunter2hunter2; {held}", env=secret)
    command = [COMMAND, "logs", run.id, "--check", "-f"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        assert following.stdout.readline().startswith("$ : [masked SERVICE_API_KEY]; ")
        assert following.stdout.readline() == "begun 0\n"
        world.signal("go0")
        assert "begun 1\n" in following.stdout
        run.do("kill")
        assert untimed(following.stdout.read()) == "(stopped)\n"

    run.do("restore", "--to", "start")
    run.do("resume")
    log = run.folder / "iterations/0001/check.log"
    until(lambda: log.read_text().count("begun 1\n") == 2, explain=log.read_text)
    assert "(stopped)\n\n(the check ran again)\n\n$ : " in untimed(log.read_text())


def test_a_watched_loop_has_its_checks_output(world):
    check = 'echo "$PWD/a.ts(1,1): error TS1: wrong"; exit 1'
    run = Run(world, world.cli("watch", world.repo, "--check", check).stdout.strip())
    until(lambda: run.status["points"])
    assert untimed(run.do("logs", "--check").stdout).endswith("TS1: wrong\n(exit 1)\n")
    assert "✖ a.ts:1: TS1: wrong\n" in run.do("status").stdout
    assert "only watched" in run.do("logs", "--prompt", exits=1).stderr

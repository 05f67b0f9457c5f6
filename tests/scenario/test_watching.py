"""Loops that something else runs."""

import json
import os
import re
import signal
import subprocess
import time
from datetime import UTC, datetime

import pytest
from support.cockpit import cockpit
from support.world import CHECK, RECORDINGS, Run, git, is_alive, process_state, until, write

from ralph_tui.runner.observe import plugin_state
from ralph_tui.system import processes

FORMS = json.loads((RECORDINGS / "forms/expected.json").read_text())
FILE = ".claude/ralph-loop.local.md"
STATE = (RECORDINGS / "forms/state/plain.md").read_text()
IDENTITY = "-c user.name=Loop -c user.email=loop@example.invalid"


def watch(world, *options):
    run = Run(world, world.cli("watch", world.repo, *options).stdout.strip())
    until(lambda: run.status["points"])
    return run


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", *files)
    git(world.repo, "commit", "-qm", "A step")


@pytest.fixture
def shell(world):
    """Starts a loop as a user would, outside the product."""
    started = []

    def start(body):
        started.append(subprocess.Popen(["bash", "-c", f"while :; do {body}; done"], cwd=world.repo))
        return started[-1].pid

    yield start
    for loop in started:
        if loop.poll() is None:
            processes.end(lambda loop=loop: processes.with_descendants({loop.pid}))
        loop.wait()


@pytest.mark.parametrize("name", [name for name in FORMS if name.startswith("state/")])
def test_every_form_of_the_state_file(name):
    data, expected = (RECORDINGS / "forms" / name).read_bytes(), FORMS[name]
    if not expected.get("valid", True):
        with pytest.raises(ValueError, match="no front matter"):
            plugin_state.read(data)
        return
    read = plugin_state.read(data)
    assert read[:5] == tuple(expected[key] for key in plugin_state.PluginState._fields[:5])
    assert plugin_state.read(plugin_state.rewritten(data, {"max_iterations": "77"}, None)) == read._replace(
        max_iterations=77
    )


async def test_a_shell_loop_is_flagged_stuck_and_stopped_from_the_cockpit(world, shell):
    step = f"date +%N >> progress.txt; git add -A; git {IDENTITY} commit -qm Think"
    pid = shell(f"test -e {world.outside}/go && {{ {step}; }}; sleep 0.3")
    run = watch(world, "--pid", pid)
    world.signal("go")
    async with cockpit() as ui:
        await ui.sees("▲ Stuck", "Nothing but progress.txt changed")
        await ui.press("enter")
        await ui.sees("Steer it in its", "1 Take it over")
        await ui.press("escape")
        await ui.press("m")
        await ui.is_told("is only watched, and it takes no messages")
        await ui.press("P")
        await ui.until(lambda: process_state(pid) == "stopped")
        await ui.press("s")
        await ui.sees("Only stop watching")
        await ui.press("j", "enter")
        await ui.is_told("was killed")
        await ui.sees("p watch again")
    assert not is_alive(pid) and run.status["outcome"] == "killed"


def test_commits_are_iterations_and_the_check_runs_on_a_copy(world):
    write(world.repo, {"TODO.md": "- [ ] One\n", "mine.txt": "uncommitted\n"})
    run = watch(world, "--check", f"touch litter; {CHECK}")
    with processes.frozen(lambda: processes.of_runs([run.folder])):
        commit(world, {"errors": "a.ts\n"})
        commit(world, {"errors": "", "TODO.md": "- [x] One\n"})
        before = (
            git(world.repo, "status", "--porcelain", "--ignored"),
            (world.repo / ".git/index").read_bytes(),
        )
    until(lambda: len(run.status["points"]) == 3)

    assert (run.column("errors"), run.column("files")) == ([2, 1, 0], [0, 1, 1])
    assert run.status["tasks"] == {"done": 1, "total": 1}
    for command in (["kill"], ["pause", "--now"], ["restore", "--to=start"]):
        assert "--pid" in run.do(*command, exits=1).stderr
    assert "cannot apply to" in run.do("set", "budget=5", exits=2).stderr
    assert f"{run.id} was not reached" in world.cli("panic", exits=1).stderr
    assert (world.repo / ".git/index").read_bytes() == before[1]
    assert git(world.repo, "status", "--porcelain", "--ignored") == before[0] == "?? mine.txt"


def test_without_commits_a_timer_counts_and_the_emergency_stop_reaches_the_tree(world, shell):
    pid = shell(f"setsid sleep 600 & echo $! > {world.outside}/child; wait")
    run = watch(world, "--pid", pid, "--set", "checkpoint=0.1s")
    until(lambda: run.flags() == [("stuck", 3, True)])
    assert "resume" not in world.cli("panic").stdout
    assert not is_alive(pid) and not is_alive(int(world.note("child")))
    assert "its loop is over" in world.cli("resume", "--all").stdout


def test_an_idle_loop_whose_check_passes_is_said_to_be_finished(world):
    run = watch(world, "--check", "true", "--set", "checkpoint=0.1s")
    until(run.flags)
    assert "nothing left to do. If so, stop it where it runs." in run.do("status").stdout


def test_a_loop_that_tmux_keeps_awake_is_held_by_freezing_its_children(world, terminal):
    out = world.outside
    terminal.open(f"echo $$ > {out}/pid; while :; do sh -c 'echo $$ > {out}/child; exec sleep 600'; done")
    pid, child = int(world.note("pid")), int(world.note("child"))
    run = watch(world, "--pid", pid)
    assert "only what that starts is frozen" in run.do("pause", "--now").stdout
    until(lambda: process_state(child) == "stopped")
    os.kill(child, signal.SIGKILL)
    (second,) = until(lambda: processes.with_descendants({pid}) - {pid, child})
    until(lambda: process_state(second) == "stopped")
    run.do("resume")
    until(lambda: process_state(second) == "sleeping")
    world.cli("panic")
    assert not is_alive(pid) and not is_alive(second)


def test_unwatching_leaves_the_loop_alone_and_a_reused_id_is_never_signalled(world, shell):
    pid = shell("sleep 600")
    run = watch(world, "--pid", pid)
    held = (run.folder / "watched.json").read_text()
    run.do("unwatch")
    assert "still at work" in run.do("restore", "--to=start", exits=1).stderr
    world.cli("panic")
    (run.folder / "watched.json").write_text(re.sub(r' \d+"', ' 1"', held))
    world.cli("panic")
    assert is_alive(pid) and run.status["outcome"] == "stopped"


def tell(world, text, message_id, stop_reason="end_turn", transcript="session.jsonl"):
    """Add a turn to the session's transcript."""
    place = world.folder / "home/.claude/projects" / re.sub(r"\W|_", "-", str(world.repo))
    (place / transcript).parent.mkdir(parents=True, exist_ok=True)
    message = {"id": message_id, "stop_reason": stop_reason, "content": [{"type": "text", "text": text}]}
    message["usage"] = {"input_tokens": 100, "output_tokens": 10}
    record = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": message}
    with (place / transcript).open("a") as file:
        file.write(json.dumps(record | {"attributionSkill": "ralph-loop"}) + "\n")


def test_the_plugin_is_followed_to_its_end(world):
    write(world.repo, {FILE: STATE})
    tell(world, "Looking at the tables.", "m1")
    run = watch(world, "--check", CHECK)
    status = run.reaches(state="running", iteration=3, tokens=110)
    assert status["limits"]["max_iterations"] == 12 and "Looking at the tables." in run.do("logs").stdout

    write(world.repo, {FILE: STATE.replace("iteration: 3", "iteration: 4").replace("12", "15")})
    until(lambda: run.status["iteration"] == 4 and run.status["limits"]["max_iterations"] == 15)
    assert "max_iterations: 15" in run.do("edit", env={"EDITOR": "cat"}).stdout
    write(world.repo, {"errors": ""})
    tell(world, "<promise>TIDES_OK</promise>", "m2")
    (world.repo / FILE).unlink()
    assert (run.ended()["outcome"], run.status["tokens"]) == ("done", 220)
    assert (run.column("iteration"), run.column("progress")) == ([0, 3, 4], [False, False, True])


def test_stop_cancels_the_plugin_and_watches_its_last_iteration_out(world):
    write(world.repo, {FILE: STATE})
    tell(world, "Working.", "m1", stop_reason="tool_use")
    run = watch(world)
    run.do("stop")
    until(lambda: not (world.repo / FILE).exists())
    tell(world, "Still working.", "m2", stop_reason="tool_use")
    assert run.reaches(tokens=220)["state"] == "running"
    write(world.repo, {"app.txt": "late\n"})
    tell(world, "That is all.", "m3")
    assert (run.ended()["outcome"], run.column("files")) == ("stopped", [0, 1])


def test_an_edited_state_file_still_reads_right_with_sed_and_grep(world):
    (world.repo / ".claude").mkdir()
    (world.repo / FILE).write_bytes((RECORDINGS / "forms/state/crlf-bom.md").read_bytes())
    run = watch(world)
    run.do("set", "max_iterations=007")
    run.do("edit", env={"EDITOR": "sed -i 's/^Make.*/潮汐 $HOME \\& more/'"})
    assert "may begin with iteration:" in run.do("set", "task=Go.\niteration: 9", exits=2).stderr

    numbers = f"sed -n '/^---$/,/^---$/p' {FILE} | grep -E '^(max_)?iterations?:' | sed 's/.*: *//'"
    script = f"{numbers}; tail -n 1 {FILE}"
    assert subprocess.check_output(script, shell=True, cwd=world.repo).decode() == "3\n7\n潮汐 $HOME & more\n"
    edited = (world.repo / FILE).read_text()
    assert 'started_at: "2026-02-03T04:05:06Z"' in edited

    assert "current iteration goes on" in run.do("kill").stdout
    assert not (world.repo / FILE).exists() and (run.folder / "ralph-loop.local.md").read_text() == edited
    run.do("restore", "--to", "start")
    assert not (world.repo / FILE).exists()


def test_a_dead_plugin_loop_is_stale_and_another_file_is_refused(world):
    write(world.repo, {FILE: "# Notes\n"})
    assert "not a state file" in world.cli("watch", world.repo, exits=2).stderr
    write(world.repo, {FILE: STATE})
    run = watch(world, "--set", "idle_timeout=0.1s")
    assert "Stale" in run.reaches(state="waiting")["reason"]

    write(world.repo, {"app.txt": "Someone is still at work.\n"})
    assert "nothing was changed" in run.do("restore", "--to=start", exits=1).stderr
    assert (world.repo / FILE).exists() and run.status["state"] == "waiting"
    os.utime(world.repo / "app.txt", (0, 0))
    run.do("restore", "--to=start")
    assert "at work" not in (world.repo / "app.txt").read_text()


def test_a_subagents_work_is_life_and_its_answer_is_not_the_loops(world):
    write(world.repo, {FILE: STATE})
    tell(world, "Handing over.", "m1", stop_reason="tool_use")
    run = watch(world, "--set", "idle_timeout=2s")
    run.reaches(state="waiting")
    tell(world, "<promise>TIDES_OK</promise>", "m2", transcript="session/subagents/agent-1.jsonl")
    run.reaches(state="running", tokens=220)
    (world.repo / FILE).unlink()
    assert run.ended()["outcome"] == "stopped"


@pytest.mark.parametrize("sign", ["old", "committed", "inactive", "overtaken"])
def test_a_leftover_state_file_does_not_hide_a_shell_loop(world, sign):
    write(world.repo, {FILE: STATE.replace("active: true", f"active: {str(sign != 'inactive').lower()}")})
    if sign == "committed":
        commit(world, {FILE: STATE})
    if age := {"old": 90 * 86400, "overtaken": 3600}.get(sign):
        os.utime(world.repo / FILE, (time.time() - age,) * 2)
    started = world.cli("watch", world.repo)
    assert "is left over" in started.stderr
    run = Run(world, started.stdout.strip())
    until(lambda: run.status["points"])
    commit(world, {"app.txt": "next\n"})
    until(lambda: run.column("files") == [0, 1])
    run.do("stop")
    assert run.ended() and (world.repo / FILE).exists()

"""What can go wrong around a run."""

import json
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cockpit import cockpit
from support.world import (
    CHECK,
    CLAIM,
    COMMAND,
    FOR_EVER,
    HERE,
    Run,
    git,
    is_alive,
    require,
    until,
    waits_for,
    write,
)

from ralph_tui.cli import run_status
from ralph_tui.engine import output
from ralph_tui.fleet.control import restore
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.report import entries, markdown
from ralph_tui.fleet.views import diffs
from ralph_tui.fleet.views.detail import DetailReader, Focus
from ralph_tui.fleet.views.queries import GetRecord
from ralph_tui.journal.folder import RunFolder
from ralph_tui.system import processes

SECOND_TRY = f"echo $${HERE} > $OUT/agent; echo $N >> app.txt; [ $N = 1 ] && {FOR_EVER}; {CLAIM}"
UNSHARE = "unshare --map-root-user --mount"
# Every Python of the run takes the time from the real clock and the number in a file.
SKEWED_CLOCK = "import time\nreal = time.time\ntime.time = lambda: real() + int(open({!r}).read() or 0)\n"


@pytest.fixture
def namespaces():
    require(not subprocess.run(f"{UNSHARE} true", shell=True).returncode, "No user namespace can be made")


def test_the_tmux_server_is_killed(world):
    run = world.start(SECOND_TRY)
    agent = world.pid("agent")
    processes.send([int(run.tmux("display", "-p", "#{pid}"))], signal.SIGKILL)
    assert run.ended()["outcome"] == "interrupted" and not is_alive(agent)
    run.do("resume")
    assert (run.ended()["outcome"], run.column("added")) == ("claimed", [0, 2])


def test_after_a_reboot_no_stored_id_is_signalled(world):
    run = world.start(SECOND_TRY)
    world.note("agent")
    runner, server = run.status["runner_pid"], int(run.tmux("display", "-p", "#{pid}"))
    processes.end(lambda: processes.with_descendants({server}) | processes.of_runs([run.folder]))
    with subprocess.Popen(["sleep", "600"]) as heir:
        for file in (run.folder / "journal.jsonl", run.folder / "summary.json"):
            file.write_text(re.sub(rf'pid":{runner}\b', f'pid":{heir.pid}', file.read_text()))
        world.cli("panic")
        assert run.status["outcome"] == "interrupted"
        world.cli("resume", "--all")
        assert run.ended()["outcome"] == "claimed" and heir.poll() is None
        heir.kill()


def test_a_full_disk_ends_the_run_with_the_cause_and_it_resumes(world, namespaces):
    fill = "[ $N = 2 ] && cat /dev/zero > $RALPH_COCKPIT_HOME/filler"
    brief = world.brief(f"echo $N >> app.txt; {fill}; seq 9000; [ $N = 3 ] && {CLAIM}; true", sandbox=False)
    script = f"""
        mkdir -p {world.home}; mount -t tmpfs -o size=4m none {world.home}
        {COMMAND} start {brief} --foreground; {COMMAND} status job; rm {world.home}/filler
        {COMMAND} resume job; {COMMAND} wait job; {COMMAND} diff job
        tmux -S {world.home}/tmux.sock kill-server  # Its socket cannot be seen from outside."""
    done = subprocess.run(
        [*UNSHARE.split(), "sh", "-c", script], cwd=world.repo, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    assert re.search(r"why +The disk is full.*claimed: .*\n\+1\n\+2\n\+3\n", done.stdout, re.DOTALL), (
        done.stdout
    )


def test_whichever_line_of_the_journal_is_damaged_the_run_opens_and_its_work_is_whole(world):
    run = world.finish("touch file$N", check=CHECK, max_iterations=2)
    run.do("restore", "--to", "1")
    run.do("restore", "--to", "undo")
    folder = RunFolder(run.folder)
    lines = folder.journal.read_bytes().splitlines(keepends=True)
    for place in range(1, len(lines)):
        folder.journal.write_bytes(b"".join([*lines[:place], lines[place][:30] + b"\n", *lines[place + 1 :]]))
        assert "1 damaged line" in run_status.as_text(GetRecord(run.id).perform(), {}, 80)
        assert "job" in markdown.render(entries.GatherReport(run.id).perform())
        assert DetailReader(folder).detail(Focus(subject="diff")).checkpoints
        changes, _ = diffs.GetDiff(run.id).perform()
        assert [change.path for change in changes] == ["file1", "file2"], lines[place]
        assert "goes" in machines.carry_out(restore.PreviewRestore(run.id, "start"))


def test_a_deleted_repository_fails_its_run_and_no_other_command(world):
    run = world.start_without_pane(f"{waits_for('go')}; echo x > app.txt")
    run.prompt(1)
    shutil.rmtree(world.repo)
    world.signal("go")
    assert run.ended()["outcome"] == "failed"
    for command in (["resume"], ["diff"], ["accept"], ["restore", "--to=start"], ["report"], ["reject"]):
        assert "Unexpected" not in run.do(*command, cwd=world.folder, exits=None).stderr
    assert (run.workdir / "app.txt").read_text() == "x\n"


def test_leftover_git_locks_are_cleared_in_a_worktree_and_named_in_the_checkout(world):
    locks = "index.lock HEAD.lock refs/heads/autobot/$RALPH_RUN.lock"
    run = world.finish(
        f"touch new; for lock in {locks}; do touch $(git rev-parse --git-path $lock); done; {CLAIM}"
    )
    assert git(run.workdir, "log", "-1", "--format=%s") == "Add new"
    (world.repo / ".git/index.lock").touch()
    assert "index.lock" in run.do("accept", exits=1).stderr
    assert git(world.repo, "rev-list", "--count", "HEAD") == "1" and not (world.repo / "new").exists()


def test_a_jump_of_the_clock_spends_no_duration_and_piles_up_no_ticks(world):
    skew = world.outside / "skew"
    write(world.outside, {"skew": "0", "sitecustomize.py": SKEWED_CLOCK.format(str(skew))})
    keys = {"mode": "report", "every": "1h", "duration": "10m"}
    agent = "[ $N = 1 ] && echo 864000 > $OUT/skew; echo FAIL: it"
    run = world.start(agent, env={"PYTHONPATH": str(world.outside)}, **keys)
    run.reaches(state="waiting", iteration=1)
    for iteration, seconds in ((2, 8_640_000), (3, -8_640_000)):
        skew.write_text(str(seconds))
        run.do("say", "Wake up.")
        until(lambda number=iteration: len(run.status["points"]) > number)
        assert run.reaches(state="waiting")["iteration"] == iteration


def test_with_no_inotify_left_the_cockpit_still_follows(world, terminal, namespaces):
    run = world.start_without_pane(FOR_EVER)
    terminal.open(f"{UNSHARE} sh -c 'echo 0 > /proc/sys/user/max_inotify_watches && exec {COMMAND}'")
    terminal.shows("1 running")
    terminal.press("3")
    terminal.shows("has not written LOG.md")
    write(run.workdir, {"LOG.md": "A new entry"})
    terminal.shows("A new entry")


def test_many_commands_at_once_on_one_run(world):
    run = world.start("echo $N >> app.txt; sleep 0.1", max_iterations=0)
    run.prompt(2)
    commands = [["pause"], ["resume"], ["restore", "--to=1"], ["resume"], ["kill"], ["resume"], ["diff"]]
    commands += [["say", f"note-{number}"] for number in range(3)] + [
        ["set", "retry=7"],
        ["set", "max_files=9"],
    ]
    with ThreadPoolExecutor(len(commands)) as pool:
        for done in pool.map(lambda command: run.do(*command, exits=None), commands):
            assert done.returncode == 0 or "has already ended" in done.stderr, done.stderr
    world.cli("panic")

    events = [json.loads(line) for line in (run.folder / "journal.jsonl").read_text().splitlines()]
    assert sorted(event["text"] for event in events if event["event"] == "message-sent") == [
        "note-0",
        "note-1",
        "note-2",
    ]
    assert re.fullmatch(
        "(launched,ended,)+", "".join(f"{e['event']}," for e in events if e["event"] in ("launched", "ended"))
    )
    assert json.loads((run.folder / "brief.json").read_text())["overrides"] == {
        "retry": "7",
        "max_files": "9",
    }


async def test_broken_runs_do_not_take_the_cockpit_down(world):
    first = world.finish(CLAIM, name="whole")
    damage = {"journal.jsonl": b"\xff", "brief.json": b"[]", "summary.json": b"{"}
    for name, content in damage.items():
        broken = Run(world, name.replace(".", "-"))
        shutil.copytree(
            first.folder, broken.folder, ignore=shutil.ignore_patterns("doorbell", "summary.json")
        )
        journal = broken.folder / "journal.jsonl"
        journal.write_text(journal.read_text().replace(first.id, broken.id))
        (broken.folder / name).write_bytes(content)
    async with cockpit() as ui:
        await ui.sees("journal-jsonl", "whole")
        for _ in range(4):
            await ui.press("d", "escape", "e", "escape", "R", "escape", "right_square_bracket", "j")
        await ui.sees("is damaged")


def test_raw_output_is_capped_for_the_whole_run_by_removing_the_oldest(scratch, monkeypatch):
    monkeypatch.setattr(output, "_LARGEST_LOG", 100)
    monkeypatch.setattr(output, "_LARGEST_RUN", 450)
    told = []
    for iterations in (range(3), range(3, 9)):
        kept = output.RawOutput(scratch / "raw", lambda: told.append("full"))
        for iteration in iterations:
            log = kept.open(scratch / "raw" / str(iteration) / "agent.log")
            log.write("x" * 99)
            log.close()
    assert sorted(file.parent.name for file in scratch.glob("raw/*/*")) == ["5", "6", "7", "8"] and told == [
        "full"
    ]

"""kill -9 at seeded moments. `make faults` tries twenty times as many."""

import itertools
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from support.kills import fuse_for, seeds
from support.world import CHECK, HERE, Run, git, is_alive, until, write

# Each iteration writes its number to three files, and leaves a process that has detached.
AGENT = f"""
    setsid sleep 600 > /dev/null 2>&1 & echo $!{HERE} >> $OUT/pids; echo $${HERE} >> $OUT/pids
    for name in x y z; do echo $N > $name; done; echo $N >> app.txt
    [ $N = 2 ] && seq -f %g.ts 3 > errors; [ -e $OUT/finish ] && > errors; echo '<promise>DONE</promise>'
"""


@pytest.fixture
def light_fuse(world):
    return fuse_for(world)


@pytest.fixture
def each_kill(world, light_fuse, seed):
    """Gives a command again and again, and kills it later each time, until it gets through."""
    dice = random.Random(seed)

    def attempts(*command, step):
        for least in itertools.count(0, step):
            done = world.cli(*command, env=light_fuse(dice, least + step, least=least), exits=None)
            if done.returncode != -signal.SIGKILL:
                break
            yield
        (world.outside / "fuse").unlink()
        assert done.returncode == 0, done.stderr
        assert least, "It was never killed: `step` must be below its number of git calls."

    return attempts


def saved_states(run):
    status = run.status
    return {each["id"]: git(status["repo"], "ls-tree", "-r", each["id"]) for each in status["checkpoints"]}


def carries_on_with_nothing_lost(world, run):
    before = saved_states(run)
    world.signal("finish")
    run.do("resume")
    assert run.ended()["outcome"] == "done", run.do("logs").stdout
    git(world.repo, "gc", "-q", "--prune=now")
    assert before.items() <= saved_states(run).items()
    assert git(run.workdir, "status", "--porcelain") == ""


@seeds(6)
def test_the_runner_dies_at_any_moment(world, light_fuse, seed):
    """By turns at a call of git, so within a checkpoint or a rewind, and after a random time."""
    dice = random.Random(seed)
    keys = {"check": CHECK, "retry": "none", "max_iterations": 0, "respond": {"false-claim": "rewind"}}
    run = world.start(AGENT, env=light_fuse(dice, 105, in_the_runner=True) if seed % 3 else None, **keys)
    if not seed % 3:
        time.sleep(dice.uniform(0, 1.5))
        os.kill(run.status["runner_pid"], signal.SIGKILL)

    assert run.ended()["outcome"] == "interrupted"
    pids = Path(world.outside, "pids")
    until(lambda: not any(map(is_alive, world.pids("pids") if pids.exists() else [])))
    carries_on_with_nothing_lost(world, run)


@seeds(2)
def test_a_restore_dies_at_any_moment(world, light_fuse, seed):
    run = world.finish(AGENT, check=CHECK, max_iterations=2)
    write(run.workdir, {"by-hand": "mine\n"})
    dice = random.Random(seed)
    run.do("restore", "--to", "start", env=light_fuse(dice, 30), exits=-signal.SIGKILL)

    if "restoring" in (run.folder / "journal.jsonl").read_text() and dice.random() < 0.5:
        run.do("restore", "--to", "undo")
        assert [(run.workdir / name).read_text() for name in ("by-hand", "x")] == ["mine\n", "2\n"]
    run.do("set", "max_iterations=9")
    carries_on_with_nothing_lost(world, run)
    assert any("by-hand" in files for files in saved_states(run).values())
    assert (run.workdir / "app.txt").read_text() == (
        "one\n1\n2\n3\n" if (run.workdir / "by-hand").exists() else "one\n3\n"
    )


@seeds(2)
def test_an_accept_and_its_undo_die_at_any_moment(world, each_kill):
    def history():
        return git(world.repo, "log", "--name-only", "--format=%s").split()

    def users_work():
        return [(world.repo / name).read_text() for name in mine]

    run, mine = (
        world.finish(AGENT, check=CHECK, max_iterations=1),
        {"errors": "edit\n", "mine": "untracked\n"},
    )
    write(world.repo, mine)
    before = history()
    after = [*"Partial: Do the job app.txt x y z".split(), *before]

    for options, step, wanted in (([], 15, after), (["--undo"], 7, before)):
        for _ in each_kill("accept", run.id, *options, step=step):
            assert history() in (before, after) and users_work() == list(mine.values())
        assert history() == wanted and users_work() == list(mine.values())
        assert git(world.repo, "status", "--porcelain").split() == ["M", "errors", "??", "mine"]
    assert "+1" in run.do("diff").stdout


@seeds(1)
def test_an_update_dies_at_any_moment(world, each_kill, seed):
    """By turns it is clean, has a conflict, and makes the check fail."""
    agent = "sed -i '/^[<=>]/d' app.txt; grep -q agent app.txt || echo agent >> app.txt; > errors; rm -f more"
    run = world.finish(agent, check=f"test ! -e more && {{ {CHECK}; }}")
    write(run.workdir, {"by-hand": "mine\n"})
    trouble = [{}, {"app.txt": "one\nuser\n"}, {"more": "red\n"}][seed % 3]
    write(world.repo, {"theirs": "user\n", **trouble})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Move on")
    head = git(world.repo, "rev-parse", "HEAD")

    for _ in each_kill("update", run.id, step=35):
        assert (git(world.repo, "rev-parse", "HEAD"), git(world.repo, "status", "--porcelain")) == (head, "")
    assert run.ended()["outcome"] == "done", run.do("logs").stdout
    run.do("accept")
    assert "The check passes on this commit" in git(world.repo, "log", "-1")
    assert git(world.repo, "ls-tree", "--name-only", "HEAD").split() == [
        "app.txt",
        "by-hand",
        "errors",
        "theirs",
    ]
    assert (world.repo / "app.txt").read_text().split() == [
        "one",
        "agent",
        *["user"] * ("app.txt" in trouble),
    ]


@seeds(1)
def test_a_fork_dies_at_any_moment(world, each_kill):
    """The parent commits nothing, so its work is only in its checkpoints."""
    agent = "echo $N >> app.txt; sed -i 1d errors"
    parent = world.finish(agent, check=CHECK, commit=False, max_iterations=1)
    saved, journal = saved_states(parent), (parent.folder / "journal.jsonl").read_bytes()
    for _ in each_kill("fork", parent.id, "--set=max_iterations=5", step=14):
        assert (saved_states(parent), (parent.folder / "journal.jsonl").read_bytes()) == (saved, journal)

    parent.do("reject")
    world.cli("clean")
    forks = [Run(world, each["id"]) for each in json.loads(world.cli("status", "--json").stdout)]
    for fork in forks[:-1]:
        assert "was cut short" in fork.do("resume", exits=1).stderr
        fork.do("reject")
    assert forks[-1].ended()["outcome"] == "done"
    # Only once it has ended: this prunes what any writer has made and not yet named.
    git(world.repo, "gc", "-q", "--prune=now")
    assert (forks[-1].workdir / "app.txt").read_text() == "one\n1\n2\n"
    assert saved.items() <= saved_states(forks[-1]).items()
    forks[-1].do("reject")
    world.cli("clean")
    assert git(world.repo, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert list(world.home.glob("runs/*")) + list(world.home.glob("worktrees/*")) == []


@seeds(1)
def test_a_metric_loop_dies_at_any_moment(world, light_fuse, seed):
    """Every second iteration is better. After the kill every one is worse, until `retry` ends the run."""
    write(world.repo, {"size": "1000\n"})
    agent = (
        "touch try$N; [ -e $OUT/finish -o $((N % 2)) = 0 ] && echo 2000 > size || echo $((1000 - N)) > size"
    )
    keys = {"metric": {"command": "cat size", "goal": "min"}, "retry": "none", "max_iterations": 0}
    run = world.start(agent, env=light_fuse(random.Random(seed), 140, in_the_runner=True, least=40), **keys)
    assert run.ended()["outcome"] == "interrupted"
    world.signal("finish")
    run.do("resume", "--set=retry=1")

    status, kept = run.ended(), {point["iteration"]: point["kept"] for point in run.status["points"]}
    for point in status["points"]:
        assert int(git(world.repo, "show", f"{point['checkpoint']}:size")) == point["metric"]
    best = min(run.column("metric"))
    assert (status["outcome"], status["metric"]) == ("done" if best < 1000 else "gave-up", best)
    assert int(git(run.workdir, "show", "HEAD:size")) == best
    assert git(run.workdir, "status", "--porcelain") == ""
    tries = {int(file.name[3:]) for file in run.workdir.glob("try*")}
    assert tries == {iteration for iteration in kept if iteration and kept[iteration]}


@pytest.mark.parametrize("when", ["before", "after"])
def test_clean_takes_back_a_start_that_was_killed_and_spares_a_run_without_a_journal(world, when):
    damaged = world.finish(AGENT, check=CHECK, max_iterations=1)
    workdir = damaged.workdir
    (damaged.folder / "journal.jsonl").unlink()
    write(world.repo, {"mine": "untracked\n"})
    before = git(world.repo, "worktree", "list"), git(world.repo, "branch")
    real = shutil.which("git")
    added = f'{real} "$@";' if when == "after" else ""
    trap = f'#!/bin/sh\ncase "$*" in *"worktree add"*) {added} kill -9 $PPID;; *) exec {real} "$@";; esac\n'
    write(world.folder, {"bin/git": trap})
    (world.folder / "bin/git").chmod(0o755)
    path = f"{world.folder / 'bin'}:{os.environ['PATH']}"
    world.cli("start", world.brief(AGENT), env={"PATH": path}, exits=-signal.SIGKILL)

    assert world.cli("clean").stdout.count("whose start was cut short") == 1
    assert (git(world.repo, "worktree", "list"), git(world.repo, "branch")) == before
    assert list(damaged.folder.parent.iterdir()) == [damaged.folder]
    assert [(workdir / "x").read_text(), (world.repo / "mine").read_text()] == ["1\n", "untracked\n"]


@seeds(4)
def test_landing_among_a_users_own_doings_loses_nothing(world, light_fuse, seed):
    dice, repo, written = random.Random(seed), world.repo, []
    check = "test -e work && test ! -e poison"
    run = world.finish("echo work > work", check=check, max_iterations=1)
    doings = {
        "edit": [],
        "commit": [("add", "NAME"), ("commit", "-m", "Mine", "NAME")],
        "stash": [("stash", "-u", "--", "NAME")],
        "rebase": [("rebase", "--force-rebase", "--autostash", "--root")],
    }
    commands = ["accept", "accept", "accept --undo", "accept --keep-commits", "update", "reject", "clean"]
    was_rejected = False
    for step in range(6):
        name = "poison" if step == 4 and seed % 2 else f"mine{step}"
        write(repo, {name: name})
        written.append(name)
        for command in doings[dice.choice(list(doings))]:
            git(repo, *(name if word == "NAME" else word for word in command))
        verb, *options = dice.choice(commands).split()
        was_rejected |= verb == "reject"
        env = light_fuse(dice, 60) if dice.random() < 0.4 else None
        world.cli(verb, *([] if verb == "clean" else [run.id]), *options, env=env, exits=None)
        (world.outside / "fuse").unlink(missing_ok=True)

    stashed = [
        git(repo, "ls-tree", "--name-only", f"{each}^3")
        for each in git(repo, "stash", "list", "--format=%H").split()
    ]
    assert [name for name in written if not (repo / name).exists() and name not in stashed] == []
    if not (was_rejected or (repo / "work").exists()):
        assert "+work" in run.do("diff").stdout
    for commit in git(repo, "log", "--grep=check passes", "--format=%H", "--walk-reflogs").split():
        files = git(repo, "ls-tree", "--name-only", commit).split()
        assert "work" in files and "poison" not in files

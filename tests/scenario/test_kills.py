"""kill -9 at seeded moments. `make faults` tries 200."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from support.world import CHECK, THOROUGHNESS, git, is_alive, until, write

# Each iteration writes its number to three files, and leaves a process that has detached.
AGENT = """
    setsid sleep 600 > /dev/null 2>&1 & echo $! >> $OUT/pids; echo $$ >> $OUT/pids
    for name in x y z; do echo $N > $name; done; echo $N >> app.txt
    [ $N = 2 ] && seq -f %g.ts 3 > errors; [ -e $OUT/finish ] && > errors; echo '<promise>DONE</promise>'
"""
# Stands in for git, and kills its caller just before or after the call whose number is in a file.
TRAP = """#!/bin/sh
[ -e {out}/fuse ] && [ -n "$RALPH_COCKPIT_MARK$ANY_CALLER" ] || exec {git} "$@"
read left when < {out}/fuse
[ $left -gt 0 ] && {{ echo $((left - 1)) $when > {out}/fuse; exec {git} "$@"; }}
rm {out}/fuse
[ $when = after ] && {git} "$@"
kill -9 $PPID
"""


def seeds(number):
    return pytest.mark.parametrize("seed", range(number * THOROUGHNESS))


@pytest.fixture
def light_fuse(world, monkeypatch):
    write(world.folder, {"bin/git": TRAP.format(out=world.outside, git=shutil.which("git"))})
    (world.folder / "bin/git").chmod(0o755)
    path = f"{world.folder / 'bin'}:{os.environ['PATH']}"

    def light(dice, most, in_the_runner=False):
        """Returns the environment in which it burns."""
        (world.outside / "fuse").write_text(f"{dice.randrange(most)} {dice.choice(['before', 'after'])}\n")
        return {"PATH": path, "ANY_CALLER": "" if in_the_runner else "yes"}

    return light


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
    until(lambda: not any(map(is_alive, map(int, pids.read_text().split() if pids.exists() else []))))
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
def test_an_accept_dies_at_any_moment(world, light_fuse, seed):
    run = world.finish(AGENT, check=CHECK, max_iterations=1)
    write(world.repo, {"errors": "my edit\n", "mine": "untracked\n"})
    run.do("accept", env=light_fuse(random.Random(seed), 24), exits=-signal.SIGKILL)

    run.do("accept")
    assert git(world.repo, "show", "--name-only", "--format=").split() == ["app.txt", "x", "y", "z"]
    assert git(world.repo, "rev-list", "--count", "HEAD") == "2"
    assert git(world.repo, "status", "--porcelain").split() == ["M", "errors", "??", "mine"]
    assert (world.repo / "errors").read_text() == "my edit\n"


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

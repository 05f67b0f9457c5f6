"""What a run does to the user's repository, and what it leaves alone."""

import shutil

import pytest
from support.world import CHECK, CLAIM, FOR_EVER, Run, git, make_repo, waits_for, write

COMMIT = "git add -A; git -c user.name=a -c user.email=a@b commit -qm"


def checkout_state(repo):
    return [
        git(repo, *command.split())
        for command in ("status -sb", "diff", "diff --cached", "stash list", "log")
    ]


def dirty(repo):
    write(repo, {"app.txt": "staged\n"})
    git(repo, "add", "app.txt")
    write(repo, {"app.txt": "staged\nunstaged\n", "new.txt": "untracked\n"})


def saved_files(run):
    refs = git(run.world.repo, "for-each-ref", "--format=%(refname)", f"refs/ralph/{run.id}/").split()
    return {
        path for ref in refs for path in git(run.world.repo, "ls-tree", "-r", "--name-only", ref).split("\n")
    }


def test_a_worktree_begins_from_the_checkout_as_it_stands_and_leaves_it_alone(world):
    dirty(world.repo)
    before = checkout_state(world.repo)
    run = world.finish(f"cat app.txt new.txt > seen.txt; {CLAIM}")

    assert git(world.repo, "show", f"autobot/{run.id}:seen.txt") == "staged\nunstaged\nuntracked"
    assert checkout_state(world.repo) == before
    assert (run.column("added"), run.column("files")) == ([0, 3], [0, 1])
    assert git(run.workdir, "status", "--short") == ""
    assert world.home.stat().st_mode & 0o777 == 0o700


def test_commit_false_leaves_the_work_uncommitted(world):
    run = world.finish(f"echo two >> app.txt; {CLAIM}", commit=False)
    assert git(run.workdir, "status", "--short") == " M app.txt"
    assert run.column("added") == [0, 1]


def test_a_file_that_the_repository_calls_binary_adds_no_lines(world):
    write(world.repo, {".gitattributes": "*.map binary\n"})
    run = world.finish(f"seq 9 > app.map; echo two >> app.txt; {CLAIM}")
    assert run.column("added") == [0, 1]


def test_line_ends_are_still_saved_after_the_private_index_was_torn(world):
    write(world.repo, {".gitattributes": "* text=auto\n"})
    run = world.finish(r"printf 'a\r\n' > dos.txt", max_iterations=1)
    (run.folder / "git/index").write_text("torn")
    run.do("restore", "--to", "start")
    run.do("restore", "--to", "undo")
    assert (run.workdir / "dos.txt").read_bytes() == b"a\r\n"


def test_in_place_touches_neither_index_nor_branch(world):
    dirty(world.repo)
    staged, log = git(world.repo, "diff", "--cached"), git(world.repo, "log")
    run = world.finish(f"echo hi > mine.txt; {CLAIM}", workspace="in-place")
    assert (git(world.repo, "diff", "--cached"), git(world.repo, "log")) == (staged, log)
    assert (run.workdir, run.status["branch"], run.column("files")) == (world.repo, "main", [0, 1])


def test_in_place_commits_only_the_agents_own_files(world):
    dirty(world.repo)
    world.finish(f"echo hi > 'm[i]ne*.txt'; rm errors; {CLAIM}", workspace="in-place", commit=True)
    assert git(world.repo, "show", "--name-only", "--format=").split() == ["errors", "m[i]ne*.txt"]
    assert git(world.repo, "status", "--short") == "MM app.txt\n?? new.txt"


def test_a_second_in_place_run_is_refused_naming_the_first(world):
    first = world.start_without_pane(FOR_EVER, workspace="in-place")
    assert first.id in world.cli("start", world.brief("true", workspace="in-place"), exits=1).stderr
    assert len(list((world.home / "runs").iterdir())) == 1


def test_what_setup_and_check_write_is_not_the_agents_work(world):
    check = "date +%N > report.out; date +%N >> app.txt; false"
    run = world.finish("true", setup="echo built > built.txt", check=check)
    assert run.column("files") == [0] * 5
    assert run.flags() == [("stuck", 3, True)]
    assert git(world.repo, "rev-parse", f"autobot/{run.id}") == git(world.repo, "rev-parse", "main")


def test_a_formatter_in_the_check_does_not_hide_the_agents_work(world):
    run = world.finish(
        "echo line$N >> app.txt", check="sed -i 's/line/LINE/' app.txt; false", max_iterations=3
    )
    assert (run.column("added"), run.column("progress")[1:]) == ([0, 1, 2, 3], [True] * 3)


def test_an_ignored_env_is_copied_never_saved_and_survives_a_restore(world):
    write(world.repo, {".gitignore": ".env\ncache/\n", ".env": "SECRET=1\n", "cache/big": "x"})
    agent = f": > .gitignore; cp .env $OUT/seen; echo 2 >> cache/big; echo x > cache/more; {CLAIM}"
    run = world.finish(agent, copy=[".env", "cache"])
    assert world.note("seen") == "SECRET=1"
    assert git(world.repo, "ls-tree", "-r", "--name-only", f"autobot/{run.id}").split() == [
        ".gitignore",
        "app.txt",
        "errors",
    ]

    run.do("restore", "--to", "start")
    assert saved_files(run) == {".gitignore", "app.txt", "errors"}
    assert (run.workdir / ".env").read_text() == "SECRET=1\n"
    assert (run.workdir / ".gitignore").read_text() == ".env\ncache/\n"
    assert (run.workdir / "cache/more").exists()


def test_restore_kills_puts_files_and_branch_back_and_can_be_undone(world):
    work = "echo $N >> app.txt; mkdir -p d$N; touch d$N/f"
    run = world.start_without_pane(f"{work}; [ $N -lt 3 ] || {{ echo yes > $OUT/third; {FOR_EVER}; }}")
    world.note("third")

    assert f"2 commits taken off autobot/{run.id}" in run.do("restore", "--to", "1").stdout
    assert run.status["outcome"] == "killed"
    assert sorted(path.name for path in run.workdir.iterdir()) == [".git", "app.txt", "d1", "errors"]
    assert git(run.workdir, "log", "--format=%s").split("\n") == ["Update app.txt and d1/f", "Begin"]
    assert git(run.workdir, "status", "--short") == ""

    git(world.repo, "reflog", "expire", "--expire=now", "--all")
    git(world.repo, "gc", "-q", "--prune=now")
    run.do("restore", "--to", "undo")
    assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n3\n"
    assert git(run.workdir, "log", "-1", "--format=%b").startswith("Iteration 3 of")
    assert git(run.workdir, "status", "--short") == ""


def test_a_resumed_run_goes_on_from_the_best_point_with_a_fresh_check(world):
    agent = "case $N in 1) echo a.ts > errors;; 2) seq -f %g.ts 5 > errors;; 3) > errors;; esac"
    run = world.finish(agent, check=CHECK, max_iterations=2)
    assert "iteration 1, the best" in run.do("restore", "--to", "best").stdout
    run.do("resume", "--set", "max_iterations=3")
    run.reaches(outcome="done")
    assert "fails with 1 error" in run.prompt(3)
    assert "put files back to iteration 1" in run.prompt(3)
    assert run.column("errors") == [2, 1, 5, 0]


def test_restore_in_place_gives_back_the_users_staged_and_unstaged_work(world):
    dirty(world.repo)
    before = checkout_state(world.repo)
    run = world.finish(
        f"rm new.txt; echo gone > app.txt; {COMMIT} wreck; git checkout -qb astray; {CLAIM}",
        workspace="in-place",
    )
    run.do("restore", "--to", "start")
    assert checkout_state(world.repo) == before
    assert (world.repo / "new.txt").read_text() == "untracked\n"


def test_restore_refuses_to_move_a_branch_whose_commits_it_could_not_keep(world):
    run = world.finish(f"echo two >> app.txt; {CLAIM}", workspace="in-place")
    git(world.repo, "commit", "-qam", "The user's own")
    git(world.repo, "checkout", "-qb", "other", "HEAD~")
    assert "Switch back" in run.do("restore", "--to", "start", exits=1).stderr
    assert git(world.repo, "log", "-1", "--format=%s", "main") == "The user's own"


def test_restore_of_one_path_leaves_the_rest_and_the_branch(world):
    run = world.finish(f"echo two >> app.txt; echo kept > other.txt; {CLAIM}")
    run.do("restore", "--to", run.column("checkpoint")[0][:8], "--path", "./app.txt")
    assert git(run.workdir, "status", "--short") == " M app.txt"
    assert (run.workdir / "other.txt").exists()


def test_a_mistyped_restore_does_not_kill_the_run(world):
    run = world.start_without_pane(FOR_EVER)
    run.prompt(1)
    for arguments, exits, cause in [
        (["--to", "9"], 2, "an iteration from 0 to 0"),
        (["--to", "undo"], 1, "nothing to undo"),
        (["--to", "start", "--path", "ap.txt"], 2, "not in the run's files"),
        (["--to", "start", "--path", "../x"], 2, "outside"),
    ]:
        assert cause in run.do("restore", *arguments, exits=exits).stderr
        assert run.status["state"] == "running"


@pytest.mark.parametrize("workspace", ["worktree", "in-place"])
@pytest.mark.parametrize("kind", ["no commit", "detached", "潮汐 表 #(x) $y;"])
def test_unusual_checkouts_work_and_restore(world, kind, workspace):
    repo = world.repo = make_repo(world.folder / kind, {} if kind == "no commit" else {"a.txt": "a\n"})
    if kind == "detached":
        git(repo, "checkout", "-q", "--detach")
    write(repo, {"b.txt": "b\n"})
    before = git(repo, "status", "-sb")
    run = world.start(f"cp b.txt '结果 1.txt'; {COMMIT} work; {CLAIM}", workspace=workspace, name="潮汐")
    assert run.ended()["outcome"] == "claimed"
    assert run.status["checkpoints"][1]["changed"] == ["结果 1.txt"]
    world.cli("restore", "潮汐", "--to", "start")
    assert not (run.workdir / "结果 1.txt").exists()
    assert git(repo, "status", "-sb") == before


def test_a_long_state_path_with_odd_characters_works(world, monkeypatch):
    world.home = world.folder / ("状态 #(x) " + "long" * 30)
    monkeypatch.setenv("RALPH_COCKPIT_HOME", str(world.home))
    assert world.start(CLAIM).ended()["outcome"] == "claimed"


def test_no_hook_that_the_agent_plants_runs_for_us(world):
    plant = "for h in pre-commit post-commit reference-transaction post-index-change; do"
    plant += (
        ' f=$(git rev-parse --git-path hooks)/$h; printf "#!/bin/sh\\ntouch $OUT/ran" > $f; chmod +x $f; done'
    )
    run = world.finish(f"{plant}; echo two >> app.txt; {CLAIM}")
    assert git(world.repo, "show", f"autobot/{run.id}:app.txt") == "one\ntwo"
    assert not (world.outside / "ran").exists()


def test_a_run_whose_worktree_is_deleted_fails_and_can_be_restored(world):
    run = world.finish('echo 1 >> app.txt; [ $N = 1 ] || rm -rf "$PWD"', sandbox=False)
    assert run.status["outcome"] == "failed" and "is gone. `resume` remakes it" in run.status["reason"]
    assert "which is gone" in run.do("status").stdout
    run.do("restore", "--to", "1")
    assert (run.workdir / "app.txt").read_text() == "one\n1\n"


def test_a_paused_run_whose_worktree_is_deleted_resumes_in_a_new_one(world):
    run = world.start(f"echo $N >> app.txt; {waits_for('go')}; [ $N = 1 ] || {CLAIM}")
    run.prompt(1)
    run.do("pause")
    world.signal("go")
    run.reaches(state="paused")
    shutil.rmtree(run.workdir)
    run.do("resume")
    assert run.ended()["outcome"] == "claimed"
    assert (run.workdir / "app.txt").read_text() == "one\n1\n2\n"


def test_from_a_subfolder_the_run_works_at_the_top_and_says_so(world):
    write(world.repo, {"sub/x": "x"})
    started = world.cli("start", world.brief(f"ls > $OUT/listing; {CLAIM}"), cwd=world.repo / "sub")
    assert "top of the repository" in started.stderr
    Run(world, started.stdout.strip()).ended()
    assert "app.txt" in world.note("listing")


def on_branch(run, path):
    return git(run.world.repo, "show", f"autobot/{run.id}:{path}")


@pytest.mark.parametrize("straying", ["checkout -qb feature", "checkout -q --detach", "checkout -q spare"])
def test_work_lands_on_the_runs_branch_wherever_the_agent_strays(world, straying):
    git(world.repo, "branch", "spare")
    run = world.finish(f"git {straying}; echo ok > z", check="test -f z")
    assert on_branch(run, "z") == "ok"
    assert git(world.repo, "rev-parse", "spare") == git(world.repo, "rev-parse", "main")


def test_the_work_of_a_killed_iteration_is_committed_and_counted(world):
    run = world.start_without_pane(f"echo precious | tee z > $OUT/written; {FOR_EVER}")
    world.note("written")
    run.do("kill")
    assert on_branch(run, "z") == "precious"
    assert "+1 −0, 1 file" in run.do("status").stdout


def test_the_branch_holds_what_passed_when_the_check_formats_files(world):
    run = world.finish("echo 'ok  ' > z", check=["test -f z && sed -i 's/ *$//' z", "grep -qx ok z"])
    assert (run.status["outcome"], on_branch(run, "z")) == ("done", "ok")


@pytest.mark.parametrize("then", ["true", f"{COMMIT} inner", f"{COMMIT} inner; cd ..; {COMMIT} outer"])
def test_work_in_a_repository_that_the_agent_made_counts_and_is_committed(world, then):
    run = world.finish(f"mkdir -p app; cd app; git init -q; echo $N > f$N; {then}", check="test -f app/f2")
    assert (run.status["outcome"], run.column("files")) == ("done", [0, 1, 2])
    assert on_branch(run, "app/f2") == "2"


def test_done_holds_only_for_the_files_that_earned_it(world):
    run = world.finish("> errors", check=CHECK)
    run.do("restore", "--to", "start")
    assert "until you restored it" in run.do("wait", exits=1).stdout
    run.do("restore", "--to", "undo")
    assert run.status["outcome"] == "done"


def test_ignored_instructions_reach_the_agent_and_are_no_work(world):
    write(world.repo, {".gitignore": "CLAUDE*.md\nAGENTS.md\n.claude/\nvendor/\n", "src/a": ""})
    wanted = ["CLAUDE.local.md", "src/AGENTS.md", ".claude/rules/style.md"]
    others = ["vendor/AGENTS.md", ".claude/settings.local.json"]
    write(world.repo, dict.fromkeys(wanted + others, "Measure in fathoms.\n"))
    (world.repo / "CLAUDE.md").symlink_to("src/AGENTS.md")
    write(world.outside, {"skills/tides/SKILL.md": "Read the tables.\n"})
    (world.repo / ".claude/skills").symlink_to(world.outside / "skills")
    wanted.append(".claude/skills/tides/SKILL.md")
    run = world.finish(f"echo 1 > app.txt; {CLAIM}")
    present = [name for name in ("CLAUDE.md", *wanted, *others) if (run.workdir / name).exists()]
    assert present == ["CLAUDE.md", *wanted] and run.column("files") == [0, 1]
    assert run.status["left_out"] == []

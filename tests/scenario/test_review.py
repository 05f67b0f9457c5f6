"""diff, accept, reject and clean."""

import json
import os
import shutil
import subprocess

import pytest
from support.world import CHECK, CLAIM, COMMAND, FOR_EVER, git, make_repo, write

WORK = "echo $N >> app.txt; echo $N >> LOG.md; sed -i 1d errors; printf '\\0%s' $N > 'new 图.bin'"
LINES = "".join(f"line {n}\n" for n in range(20))


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", *files)
    git(world.repo, "commit", "-qm", "The user's own")


def everything(repo):
    files = {
        path: path.read_bytes() for path in repo.rglob("*") if path.is_file() and ".git" not in path.parts
    }
    return files, git(repo, "ls-files", "-s"), git(repo, "log")


def in_last_commit(world):
    return git(world.repo, "-c", "core.quotePath=false", "show", "--name-only", "--format=").split("\n")


def test_diff_has_only_the_runs_own_changes_and_git_can_apply_it(world):
    write(world.repo, {"mine.txt": "uncommitted\n"})
    run = world.finish(WORK, check=f"date > stamp.txt; {CHECK}")
    assert [line.split(None, 2)[2] for line in run.do("diff", "--stat").stdout.splitlines()] == [
        "LOG.md",
        "app.txt",
        "errors",
        "new 图.bin",
    ]
    patch = subprocess.run([COMMAND, "diff", run.id], capture_output=True, check=True).stdout
    subprocess.run(["git", "apply"], input=patch, cwd=world.repo, check=True)
    assert (world.repo / "new 图.bin").read_bytes() == b"\x002"


def test_diff_of_a_live_run_shows_its_files_as_they_are(world):
    run = world.start_without_pane(f"echo fresh | tee -a app.txt > $OUT/written; {FOR_EVER}")
    world.note("written")
    assert "+fresh" in run.do("diff").stdout
    for command in (["accept"], ["accept", "--undo"], ["pr"]):
        assert "Stop it first, or wait until it has ended." in run.do(*command, exits=1).stderr


def test_accept_is_one_commit_without_the_log_beside_the_users_uncommitted_work(world):
    commit(world, {"staged.txt": "0\n", "edited.txt": "0\n"})
    write(world.repo, {"staged.txt": "1\n", "edited.txt": "1\n", "untracked.txt": "1\n"})
    git(world.repo, "add", "staged.txt")
    before = git(world.repo, "status", "--short")
    run = world.finish(WORK, check=CHECK, task="# Fix the errors.\nAll of them.")

    assert "3 files in commit" in run.do("accept").stdout
    assert in_last_commit(world) == ["app.txt", "errors", "new 图.bin"]
    assert git(world.repo, "log", "--format=%s").split("\n") == ["Fix the errors", "The user's own", "Begin"]
    assert git(world.repo, "status", "--short") == before
    assert ((world.repo / "app.txt").read_text(), run.status["review"]) == ("one\n1\n2\n", "accepted")


def test_accept_merges_with_later_commits_to_the_same_file(world):
    commit(world, {"long.txt": LINES})
    run = world.finish(f"sed -i 's/line 1$/agent/' long.txt; rm app.txt; chmod +x errors; {CLAIM}")
    commit(world, {"long.txt": LINES.replace("line 18", "user")})
    run.do("accept")
    assert (world.repo / "long.txt").read_text() == LINES.replace("line 18", "user").replace(
        "line 1\n", "agent\n"
    )
    assert not (world.repo / "app.txt").exists()
    assert (world.repo / "errors").stat().st_mode & 0o100


@pytest.mark.parametrize("kind", ["committed", "deleted", "uncommitted", "staged", "untracked", "ignored"])
def test_a_conflict_changes_nothing_and_names_the_file(world, kind):
    run = world.finish(f"echo agent | tee new.txt > app.txt; > errors; {CLAIM}")
    name = "new.txt" if kind in ("untracked", "ignored") else "app.txt"
    write(world.repo, {name: "user\n", ".git/info/exclude": "new.txt\n" if kind == "ignored" else ""})
    steps = {
        "committed": ["commit -qam mine"],
        "deleted": ["rm -qf app.txt", "commit -qm gone"],
        "staged": ["add app.txt"],
    }
    for step in steps.get(kind, []):
        git(world.repo, *step.split())
    before = everything(world.repo)

    assert f" in {name}. Nothing was changed" in run.do("accept", exits=1).stderr
    assert (everything(world.repo), run.status["review"]) == (before, None)


def test_the_work_that_it_began_from_can_be_committed_first(world):
    write(world.repo, {"app.txt": "one\nmine\n"})
    run = world.finish(f"echo agent >> app.txt; {CLAIM}")
    assert "Commit or stash" in run.do("accept", exits=1).stderr
    git(world.repo, "commit", "-qam", "Mine")
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "one\nmine\nagent\n"


def test_an_uncommitted_task_list_is_ticked_and_left_out(world):
    write(world.repo, {"PLAN.md": "- [ ] Do\n"})
    run = world.finish("echo 2 >> app.txt; echo '- [x] Do' > PLAN.md", tasks="PLAN.md")
    assert "Left out, as uncommitted: PLAN.md" in run.do("accept").stdout
    assert (in_last_commit(world), (world.repo / "PLAN.md").read_text()) == (["app.txt"], "- [x] Do\n")


def test_accept_up_to_a_point_then_the_rest_then_nothing(world):
    run = world.finish(WORK, check=CHECK)
    run.do("accept", "--to", "1")
    assert (world.repo / "app.txt").read_text() == "one\n1\n"
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "one\n1\n2\n"
    assert "nothing new" in run.do("accept").stdout
    assert git(world.repo, "rev-list", "--count", "HEAD") == "3"


def test_no_commit_stages_and_the_users_edits_in_the_worktree_come_along(world):
    run = world.finish(f"echo 2 >> app.txt; {CLAIM}")
    write(run.workdir, {"touch-up.txt": "mine\n"})
    run.do("accept", "--no-commit")
    assert git(world.repo, "status", "--short") == "M  app.txt\nA  touch-up.txt"


def test_accepting_an_in_place_run_commits_only_its_own_lines(world):
    commit(world, {"long.txt": LINES})
    write(world.repo, {"long.txt": LINES.replace("line 18", "user")})
    run = world.finish(f"sed -i 's/line 1$/agent/' long.txt; echo 1 > LOG.md; {CLAIM}", workspace="in-place")
    run.do("accept")
    assert git(world.repo, "show", "HEAD:long.txt") + "\n" == LINES.replace("line 1\n", "agent\n")
    assert git(world.repo, "status", "--short") == " M long.txt\n?? LOG.md"


def test_accept_makes_the_first_commit_of_an_empty_repository(world):
    world.repo = make_repo(world.folder / "empty", {})
    world.finish(f"echo 1 > first.txt; {CLAIM}").do("accept")
    assert (in_last_commit(world), git(world.repo, "status", "--short")) == (["first.txt"], "")


def test_a_weakened_run_needs_force_unless_that_file_is_reverted(world):
    commit(world, {"check.sh": CHECK})
    agent = "echo $N >> app.txt; > check.sh"
    first, second = (world.finish(agent, check="sh check.sh") for _ in range(2))
    assert "--force" in first.do("accept", exits=1).stderr
    first.do("restore", "--to", "start", "--path", "check.sh")
    first.do("accept")
    assert in_last_commit(world) == ["app.txt"]
    second.do("accept", "--force")
    assert in_last_commit(world) == ["check.sh"]


@pytest.mark.parametrize(
    "way", [["restore", "--to", "undo"], ["restore", "--to", "2"], ["resume"], ["accept"]]
)
def test_a_rejected_run_is_gone_from_sight_but_can_be_recovered(world, way):
    write(world.repo, {".gitignore": ".env\nbuilt\n", ".env": "x"})
    agent = f"[ $N = 3 ] && {{ cat .env built > $OUT/seen; {FOR_EVER}; }}; {WORK}"
    run = world.finish(agent, check=CHECK, copy=".env", setup="echo y > built")
    run.do("reject")
    assert not run.workdir.exists()
    assert git(world.repo, "branch", "--list", "autobot/*") == ""
    git(world.repo, "gc", "-q", "--prune=now")

    run.do(*way)
    assert ((world.repo if way == ["accept"] else run.workdir) / "app.txt").read_text() == "one\n1\n2\n"
    assert run.status["review"] != "rejected"
    if way == ["resume"]:
        assert world.note("seen") == "xy"


def test_clean_removes_reviewed_runs_whole_and_spares_the_rest(world):
    accepted, rejected, unreviewed, edited = (world.finish(f"echo 1 > f{n}; {CLAIM}") for n in range(4))
    live = world.start_without_pane(FOR_EVER)
    for run, verdict in ((accepted, "accept"), (rejected, "reject"), (edited, "accept")):
        run.do(verdict)
    write(edited.workdir, {"later.txt": "mine"})

    assert "nothing to clean" in world.cli("clean", "--older-than", "1d").stdout
    assert world.cli("clean", "--dry-run").stdout.count("Would remove") == 2
    report = world.cli("clean").stdout
    assert f"Kept {edited.id}" in report
    assert "Spared 1 unreviewed run" in report
    assert {run["id"] for run in json.loads(world.cli("status", "--json").stdout)} == {
        unreviewed.id,
        edited.id,
        live.id,
    }
    left = (
        git(world.repo, "for-each-ref")
        + git(world.repo, "worktree", "list")
        + str(list(world.home.glob("*/*")))
    )
    assert [run.id in left for run in (accepted, rejected, unreviewed)] == [False, False, True]

    world.cli("clean", "--all")
    assert [run["id"] for run in json.loads(world.cli("status", "--json").stdout)] == [live.id]


def test_bash_completes_commands_and_run_names(world):
    def offers(typed):
        script = f"""eval "$(ralph-cockpit completion bash)"
            COMP_WORDS=(ralph-cockpit {typed}); COMP_CWORD={len(typed.split())}
            _ralph_cockpit_completion ralph-cockpit; echo "${{COMPREPLY[@]}}" """
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split()

    world.finish(CLAIM, name="tides")
    assert "accept" in offers("acc")
    assert "tides" in offers("accept ti")


@pytest.mark.parametrize(
    ("mine", "agent"),
    [("d/my.db", "rm -r d; echo f > d"), ("x.db", "> .gitignore; mkdir x.db; touch x.db/y")],
)
def test_an_ignored_file_in_the_way_of_a_file_or_folder_stops_accept(world, mine, agent):
    commit(world, {"d/x": "x", ".gitignore": "*.db\n"})
    write(world.repo, {mine: "precious"})
    run = world.finish(f"{agent}; {CLAIM}")
    before = everything(world.repo)
    assert f"{mine} is not saved in git" in run.do("accept", exits=1).stderr
    assert everything(world.repo) == before


@pytest.mark.parametrize(("options", "back"), [([], "HEAD~"), (["--no-commit"], "HEAD")])
def test_an_accept_that_was_undone_can_be_made_again(world, options, back):
    run = world.finish(f"echo 2 >> app.txt; {CLAIM}")
    run.do("accept", *options)
    git(world.repo, "reset", "-q", "--hard", back)
    run.do("accept")
    assert git(world.repo, "show", "HEAD:app.txt") == "one\n2"


def test_in_place_neither_the_users_work_before_a_resume_nor_a_discarded_change_is_accepted(world):
    run = world.finish(f"echo $N | tee -a app.txt > discarded.txt; {CLAIM}", workspace="in-place")
    write(world.repo, {"mine.txt": "mine", "errors": "edited"})
    run.do("resume")
    run.reaches(state="ended", iteration=2)
    (world.repo / "discarded.txt").unlink()
    run.do("accept")
    assert in_last_commit(world) == ["app.txt"]


def test_rejecting_a_run_in_place_leaves_nothing_to_undo(world):
    run = world.finish(f"echo two > app.txt; {CLAIM}", workspace="in-place")
    run.do("reject")
    write(world.repo, {"app.txt": "mine\n"})
    assert "nothing to undo" in run.do("restore", "--to=undo", exits=1).stderr


@pytest.mark.parametrize("after", ["status", "diff-tree", "update-index", "read-tree -m", "commit-tree"])
@pytest.mark.parametrize("workspace", ["worktree", "in-place"])
def test_a_commit_that_the_user_makes_during_an_accept_is_kept(world, after, workspace):
    run = world.finish(f"echo two >> app.txt; {CLAIM}", workspace=workspace)
    real, mark = shutil.which("git"), world.outside / "committed"
    wrapper = f"""\
        #!/bin/sh
        {real} "$@"; status=$?
        case "$*" in *"{world.repo} "*"{after}"*) mkdir {mark} 2>/dev/null && (
            unset GIT_INDEX_FILE; cd {world.repo}; echo mine > mine.txt; {real} add mine.txt
            {real} -c user.name=a -c user.email=a@b.c commit -qm Mine mine.txt) >/dev/null
        esac
        exit $status
    """
    write(world.outside, {"git": wrapper})
    (world.outside / "git").chmod(0o755)
    run.do("accept", env={"PATH": f"{world.outside}:{os.environ['PATH']}"})

    was_interrupted = (after, workspace) != ("read-tree -m", "in-place")
    assert mark.exists() == was_interrupted
    assert git(world.repo, "ls-tree", "--name-only", "HEAD", "mine.txt") == "mine.txt" * was_interrupted
    assert git(world.repo, "show", "HEAD:app.txt") == "one\ntwo"
    assert git(world.repo, "status", "--short") == ""

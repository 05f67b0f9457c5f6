"""What lands is what was checked: accept and its options, update, and pr."""

import os
import re
import shutil

import pytest
from support.github import URL, GitHub
from support.remote import Origin
from support.world import BIN, CHECK, CLAIM, git, require, write

TWO_FILES = f"echo $N > file$N; echo $N >> LOG.md; [ $N = 1 ] || {CLAIM}"


def commit(world, files, subject="The user's own"):
    write(world.repo, files)
    git(world.repo, "add", *files)
    git(world.repo, "commit", "-qm", subject)


def subjects(world, branch="HEAD"):
    return git(world.repo, "log", "--format=%s", branch).split("\n")


def test_a_merge_that_fails_the_check_is_refused_and_update_has_the_agent_fix_it(world):
    run = world.finish("rm -f more; > errors", check=f"! cat more 2> /dev/null && {{ {CHECK}; }}")
    commit(world, {"more": "c.ts(1,1): error TS1: wrong\n"})
    said = run.do("accept", exits=1).stderr
    assert "c.ts" in said and f"update {run.id}" in said
    assert (subjects(world)[0], git(world.repo, "status", "--short")) == ("The user's own", "")

    assert "has resumed" in run.do("update").stdout
    run.do("wait")
    assert "main has been merged in" in run.prompt(2)
    run.do("accept")
    assert "The check passes on this commit" in git(world.repo, "log", "-1")
    assert not (world.repo / "more").exists()


def test_update_hands_over_a_conflict_and_the_users_commit_is_not_the_runs_work(world):
    agent = "if [ $N = 1 ]; then echo agent >> app.txt; else sed -i '/^[<=>]/d' app.txt; fi"
    run = world.finish(agent, check="grep agent app.txt", allowed_paths="app.txt")
    commit(world, {"app.txt": "one\nuser\n", "other": "user\n"})
    assert "conflict with main in app.txt" in run.do("accept", exits=1).stderr
    assert "conflicts in app.txt" in run.do("update").stdout
    run.do("wait")
    assert run.flags() == [] and "other" not in run.do("diff").stdout
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "one\nagent\nuser\n"


def test_a_clean_update_is_checked_once_and_needs_no_agent(world):
    run = world.finish("> errors", check=CHECK)
    commit(world, {"other": "user\n"})
    assert "The check passes." in run.do("update").stdout
    assert (run.status["outcome"], run.status["iteration"]) == ("done", 1)
    assert "merged result" not in run.do("accept").stdout


def test_what_the_agent_merges_in_is_not_reverted_as_out_of_scope(world):
    agent = (
        "if [ $N = 1 ]; then > errors; else git -c user.name=A -c user.email=a@b.c merge --no-edit main; fi"
    )
    run = world.finish(agent, check=CHECK, allowed_paths="errors")
    commit(world, {"app.txt": "colleague\n"})
    run.do("say", "Merge main.")
    run.do("resume")
    run.ended()
    assert (run.workdir / "app.txt").read_text() == "colleague\n"
    assert "out-of-scope" not in str(run.flags())


def test_a_rename_on_one_side_and_an_edit_on_the_other_are_merged(world):
    run = world.finish(f"echo two >> app.txt; {CLAIM}")
    git(world.repo, "mv", "app.txt", "moved.txt")
    git(world.repo, "commit", "-qm", "Move")
    run.do("accept")
    assert (world.repo / "moved.txt").read_text() == "one\ntwo\n"


def test_a_part_claims_nothing_and_is_spared_as_is_an_accept_that_was_reset_away(world):
    run = world.finish("echo $N > file$N; sed -i 1d errors", check=CHECK)
    run.do("accept", "--to", "1")
    assert "passes" not in git(world.repo, "log", "-1") and subjects(world)[0] == "Partial: Do the job"
    assert "Only a part" in world.cli("clean").stdout
    run.do("accept", "--path", "file2", exits=1)
    run.do("accept", "--path", "file2", "--no-check")
    run.do("accept")
    git(world.repo, "reset", "-q", "--hard", "HEAD~")
    assert "on any branch" in world.cli("clean").stdout
    run.do("accept")
    assert (world.repo / "errors").read_text() == "" and "Removed" in world.cli("clean").stdout


def test_own_commits_a_new_branch_and_undo(world):
    run = world.finish(TWO_FILES)
    run.do("accept", "--keep-commits", "--branch", "topic")
    assert subjects(world, "topic") == ["Add file2", "Add file1", "Begin"]
    assert "LOG.md" not in git(world.repo, "log", "--stat", "topic") and subjects(world) == ["Begin"]
    run.do("accept", "--undo")
    assert git(world.repo, "branch", "--list", "topic") == ""

    run.do("accept")
    write(world.repo, {"file1": "mine\n"})
    assert "You have changed file1" in run.do("accept", "--undo", exits=1).stderr
    git(world.repo, "commit", "-qam", "Mine")
    assert "moved on" in run.do("accept", "--undo", exits=1).stderr
    git(world.repo, "reset", "-q", "--hard", "HEAD~")
    run.do("accept", "--undo")
    assert (subjects(world), git(world.repo, "status", "--short"), run.status["review"]) == (
        ["Begin"],
        "",
        None,
    )


def test_hooks_are_named_when_skipped_and_change_nothing_when_they_refuse(world):
    write(world.repo, {".git/hooks/pre-commit": "#!/bin/sh\n! ls file2 || { echo Not file2; exit 1; }\n"})
    (world.repo / ".git/hooks/pre-commit").chmod(0o755)
    run = world.finish(TWO_FILES)
    assert "Not file2" in run.do("accept", "--hooks", exits=1).stderr
    assert (subjects(world), git(world.repo, "status", "--short")) == (["Begin"], "")
    assert "Skipped" not in run.do("accept", "--hooks", "--path", "file1").stdout
    assert "Skipped the pre-commit hook" in run.do("accept").stdout


def test_what_a_hook_reformats_is_checked_and_committed(world):
    hook = world.repo / ".git/hooks/pre-commit"
    run = world.finish("echo untidy > word", check="grep tidy word")
    for word, exits in (("broken", 1), ("tidy", 0)):
        hook.write_text(f"#!/bin/sh\ngrep -qx {word} word || {{ echo {word} > word; exit 1; }}\n")
        hook.chmod(0o755)
        assert ("the check fails" in run.do("accept", "--hooks", exits=exits).stderr) == bool(exits)
    assert (git(world.repo, "show", "HEAD:word"), git(world.repo, "status", "--short")) == ("tidy", "")


@pytest.fixture
def github(monkeypatch):
    require(shutil.which("gh"), "gh is not installed")
    with GitHub() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def test_a_pull_request_has_only_the_work_mentions_nobody_and_keeps_a_reviewers_commit(world, github):
    origin = Origin(world)
    git(world.repo, "remote", "add", "github", "http://github.localhost/owner/repo.git")
    commit(world, {"unpushed": "private\n"})
    run = world.finish("> errors; echo x > LOG.md; echo '@someone ``` fixes #1'", check=CHECK)
    logged_out = dict.fromkeys(["GH_HOST", "GH_TOKEN", "GH_ENTERPRISE_TOKEN"], "")
    assert "is not logged in. Run `gh auth login`" in run.do("pr", env=logged_out, exits=1).stderr
    assert URL in run.do("pr").stdout
    branch, (opened,) = f"autobot/{run.id}", github.pull_requests
    assert git(origin.bare, "diff", "--name-only", "main", branch) == "errors"
    assert (opened["title"], opened["draft"], opened["baseRefName"]) == ("Do the job", True, "main")
    assert "passes on this commit" in opened["body"] and "@someone" in opened["body"]
    assert "@" not in re.sub(r"(?s)````.*````", "", opened["body"])

    origin.commit(branch, {"review": "theirs\n"}, "Review")
    write(run.workdir, {"more": "ours\n"})
    run.do("pr", "--ready")
    assert git(origin.bare, "diff", "--name-only", "main", branch).split() == ["errors", "more", "review"]
    assert [each["draft"] for each in github.pull_requests] == [False]
    assert "3 files" in opened["body"]
    assert run.status["pull_request"] == URL


def test_without_gh_it_pushes_and_prints_the_body(world):
    origin, run, folder = Origin(world), world.finish(TWO_FILES), world.folder / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    assert "**Outcome:**" in run.do("pr", env={"PATH": f"{folder}{os.pathsep}{BIN}"}).stdout
    assert git(origin.bare, "show", f"autobot/{run.id}:file2") == "2"

"""Loops on a branch that others have too."""

import pytest
from support.remote import Origin
from support.world import CHECK, FOR_EVER, git, waits_for, write

SHARED = {"branch": "origin/fix", "push": True, "check": CHECK}
REBASING = SHARED | {"upstream": "origin/main"}


@pytest.fixture
def origin(world):
    return Origin(world)


def test_it_starts_from_the_branch_and_pushes_before_each_check(world, origin):
    write(world.repo, {"app.txt": "uncommitted\n"})
    check = f"git -C {origin.bare} show fix:errors | (! grep .)"
    run = world.finish("sed -i 1d errors; echo note >> LOG.md", **SHARED | {"check": check})

    assert (run.status["outcome"], run.status["iteration"]) == ("done", 2)
    assert origin.subjects() == ["Update errors", "Update errors", "Begin the feature", "Begin"]
    assert (origin.file("app.txt"), origin.files()) == ("one", ["app.txt", "errors", "feature.txt"])


@pytest.mark.parametrize("rebase", ["true", "git rebase origin/main"])
def test_what_others_push_is_taken_in_and_is_not_the_runs(world, origin, rebase):
    origin.commit("main", {"news.txt": "x\n"}, "News")
    git(world.repo, "remote", "set-url", "origin", "../origin.git")
    agent = f"{waits_for('go')}; {rebase}; > errors"
    run = world.start_without_pane(agent, **REBASING, allowed_paths="errors")
    run.prompt(1)
    origin.commit("fix", {"theirs.txt": "x\n"}, "Add theirs")
    world.signal("go")

    assert (run.ended()["outcome"], run.flags(), run.column("files")) == ("done", [], [0, 1])
    assert (origin.file("theirs.txt"), origin.file("errors")) == ("x", "")
    assert origin.subjects().count("Begin the feature") == 1


@pytest.mark.parametrize("rebases", [False, True])
def test_a_push_by_others_is_never_overwritten(world, origin, rebases):
    origin.commit("main", {"news.txt": "x\n"}, "News")
    run = world.start_without_pane(
        f"{waits_for('go')}; {'git rebase origin/main' if rebases else ''}\n> errors", **REBASING
    )
    run.prompt(1)
    origin.commit("fix", {"errors": "theirs\n"}, "Change the errors")
    world.signal("go")

    assert run.ended()["outcome"] == "failed" and "Nothing was forced" in run.status["reason"]
    assert origin.subjects()[0] == "Change the errors"
    assert (run.workdir / "errors").read_text() == ""


def test_a_rebase_is_forced_with_a_lease_and_a_restore_takes_back_no_push(world, origin):
    origin.commit("main", {"news.txt": "x\n" * 50, "app.txt": "two\n"}, "News")
    agent = f"case $N in 1) sed -i 1d errors;; 2) git rebase origin/main; > errors;; *) {FOR_EVER};; esac"
    run = world.finish(
        agent.replace(FOR_EVER, "echo again > errors"), **REBASING, allowed_paths="errors", max_lines=9
    )

    assert (run.status["outcome"], run.flags(), run.column("files")) == ("done", [], [0, 1, 1])
    assert "forced with a lease" in run.activity
    assert origin.subjects() == ["Update errors", "Update errors", "Begin the feature", "News", "Begin"]
    assert run.do("diff", "--stat").stdout.split() == ["+0", "−2", "errors"]

    assert "stays pushed" in run.do("restore", "--to", "1").stdout
    assert run.do("diff", "--stat").stdout.split() == ["+0", "−1", "errors"]
    run.do("resume", "--set", "max_iterations=3")
    run.ended()
    assert origin.subjects()[:3] == ["Update errors", "Go back to earlier files", "Update errors"]
    assert (origin.file("app.txt"), run.flags(), run.column("files")[-1]) == ("two", [], 1)


def restored_past_a_push_by_others(world, origin, theirs):
    """The run writes 1 to 9 and then changes the 1; others change that file; the user goes back to 1."""
    agent = "case $N in 1) seq 9 > mine.txt;; 2) sed -i 1s/1/one/ mine.txt;; esac"
    run = world.finish(agent, **SHARED, max_iterations=2, retry="none")
    origin.commit("fix", {"mine.txt": "\n".join([*theirs.split(), ""])}, "Change mine")
    run.do("resume", "--set", "max_iterations=3")
    run.ended()
    run.do("restore", "--to", "1")
    run.do("resume", "--set", "max_iterations=4")
    return run


def test_a_restore_keeps_what_others_did_to_the_runs_own_file_each_time(world, origin):
    run = restored_past_a_push_by_others(world, origin, "one 2 3 4 5 6 7 8 nine")
    assert run.ended()["outcome"] == "max-iterations"
    assert origin.file("mine.txt").replace("\n", " ") == "1 2 3 4 5 6 7 8 nine"

    run.do("restore", "--to", "2")
    run.do("resume", "--set", "max_iterations=5")
    assert run.ended()["outcome"] == "max-iterations"
    assert origin.file("mine.txt").replace("\n", " ") == "one 2 3 4 5 6 7 8 nine"


def test_a_restore_that_would_undo_a_push_by_others_is_not_pushed(world, origin):
    run = restored_past_a_push_by_others(world, origin, "uno 2 3 4 5 6 7 8 9")
    assert run.ended()["outcome"] == "failed"
    assert "The restored mine.txt would undo what others have pushed" in run.status["reason"]
    assert origin.subjects()[0] == "Change mine"

    run.do("restore", "--to", "undo")
    run.do("resume")
    assert run.ended()["outcome"] == "max-iterations"
    assert origin.subjects()[0] == "Change mine"


def test_dropping_the_branchs_commits_is_no_rebase(world, origin):
    origin.commit("main", {"news.txt": "x\n"}, "News")
    run = world.finish("git reset -q --hard origin/main", **REBASING)
    assert "history-rewritten" in run.status["reason"]
    assert origin.subjects() == ["Begin the feature", "Begin"]


def test_half_a_rebase_is_aborted_and_a_resolved_one_goes_through(world, origin):
    origin.commit("main", {"feature.txt": "rival\n"}, "Rival")
    finish = "echo both > feature.txt; git add -A; git rebase --continue; > errors"
    run = world.finish(f"git rebase origin/main; [ $N = 1 ] || {{ {finish}; }}", **REBASING)

    assert run.status["outcome"] == "done" and "An unfinished rebase was aborted" in run.activity
    assert origin.file("feature.txt") == "both" and "Rival" in origin.subjects()


def test_a_reverted_breach_is_not_published_in_the_history(world, origin):
    world.finish(
        "echo key > secret; > errors; git add -A; git commit -qm Oops", **SHARED, forbidden_paths="secret"
    )
    assert origin.subjects() == ["Update errors", "Begin the feature", "Begin"]
    assert git(origin.bare, "log", "--all", "--", "secret") == ""


def test_a_merge_of_upstream_that_is_squashed_with_a_breach_is_not_pushed_as_the_runs(world, origin):
    origin.commit("main", {"news.txt": "x\n"}, "News")
    agent = "git merge -q --no-edit origin/main; echo x > secret.txt; > errors"
    run = world.finish(agent, **REBASING, forbidden_paths="secret.txt", respond={"out-of-scope": "revert"})

    assert (run.status["outcome"], run.column("files")) == ("done", [0, 1])
    assert (origin.file("errors"), origin.files()) == ("", ["app.txt", "errors", "feature.txt"])


def test_a_refused_push_fails_the_run_and_a_missing_branch_starts_nothing(world, origin):
    assert (
        "origin has no branch gone"
        in world.cli("start", world.brief("true", branch="origin/gone"), exits=2).stderr
    )
    write(origin.bare, {"hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
    (origin.bare / "hooks/pre-receive").chmod(0o755)
    run = world.finish("> errors", **SHARED)
    assert run.status["outcome"] == "failed" and "hook declined" in run.status["reason"]


def test_the_pre_push_hook_speaks_to_the_agent_and_what_was_not_pushed_is_not_done(world, origin):
    write(world.repo, {".git/hooks/pre-push": "#!/bin/sh\n! ls untidy || { echo Tidy up first; exit 1; }\n"})
    (world.repo / ".git/hooks/pre-push").chmod(0o755)
    run = world.finish("> errors; touch untidy", **SHARED)
    assert run.status["outcome"] == "claimed" and "Tidy up first" in run.prompt(2)
    run = world.finish("> errors; [ $N = 1 ] && touch untidy || rm untidy", **SHARED)
    assert (run.status["outcome"], origin.file("errors")) == ("done", "")


def test_no_commit_with_a_secret_is_pushed(world, origin, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "not-a-real-value")
    run = world.finish("> errors; [ $N = 1 ] && echo $SHOP_TOKEN > settings || echo > settings", **SHARED)
    assert (run.status["outcome"], run.status["iteration"], origin.file("errors")) == ("done", 2, "")
    assert "not-a-real" not in git(origin.bare, "log", "-p", "--all")

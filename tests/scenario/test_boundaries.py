"""What holds after the fact, for any agent."""

import pytest
from support.world import CHECK, CLAIM, FOR_EVER, git, until, write

GIT = "git -c user.name=a -c user.email=a@b"


def kept_in(run, path):
    saved = [c for c in run.status["checkpoints"] if c["kind"] == "before-restore"]
    return git(run.world.repo, "show", f"{saved[-1]['id']}:{path}")


@pytest.mark.parametrize("then", ["true", f"{GIT} add -A; {GIT} commit -qm work"])
def test_out_of_scope_is_reverted_alone_and_before_the_check(world, then):
    agent = (
        f"echo $N >> app.txt; echo $N >> LOG.md; [ $N = 1 ] && {{ > errors; echo mine > stray.txt; }}; {then}"
    )
    run = world.finish(agent, check=CHECK, allowed_paths="app.txt", max_iterations=2)
    assert (run.column("errors"), run.column("files")) == ([2, 2, 2], [0, 1, 1])
    assert run.flags() == [("out-of-scope", 1, False)]
    assert "errors and stray.txt changed" in run.prompt(2)
    assert git(world.repo, "diff", "--name-only", "main", f"autobot/{run.id}").split() == [
        "LOG.md",
        "app.txt",
    ]
    assert kept_in(run, "stray.txt") == "mine"


def test_forbidden_wins_and_the_third_time_pauses(world):
    run = world.start("echo $N >> app.txt; echo $N >> errors", allowed_paths="*", forbidden_paths="errors")
    assert "out-of-scope" in run.reaches(state="paused", iteration=3)["reason"]
    assert [flag[:2] for flag in run.flags()] == [("out-of-scope", n) for n in (1, 2, 3)]
    assert (run.workdir / "errors").read_text() == "a.ts\nb.ts\n"


def test_a_timed_checkpoint_reverts_within_the_iteration(world):
    run = world.start_without_pane(
        f"echo x > stray.txt; echo 2 >> app.txt; {FOR_EVER}", allowed_paths="app.txt", checkpoint="200ms"
    )
    until(run.flags)
    assert not (run.workdir / "stray.txt").exists()
    assert (run.status["state"], (run.workdir / "app.txt").read_text()) == ("running", "one\n2\n")


def test_a_killed_run_leaves_no_forbidden_change_on_its_branch(world):
    run = world.start(f"echo x | tee stray.txt > $OUT/written; {FOR_EVER}", forbidden_paths="stray.txt")
    world.note("written")
    world.cli("panic")
    assert git(world.repo, "diff", "main", f"autobot/{run.id}") == ""
    assert kept_in(run, "stray.txt") == "x"


def test_in_place_nothing_is_reverted_unasked_and_the_run_is_not_done(world):
    agent = "[ $N = 1 ] && echo mine > stray.txt || > errors"
    run = world.finish(agent, check=CHECK, allowed_paths="errors", workspace="in-place")
    assert (world.repo / "stray.txt").exists()
    assert (run.status["outcome"], run.flags()) == ("claimed", [("out-of-scope", 1, True)])


@pytest.mark.parametrize(("limit", "words"), [({"max_files": 2}, "4 files"), ({"max_lines": 3}, "4 lines")])
def test_too_large_reverts_the_iteration_and_pauses(world, limit, words):
    run = world.start(f"echo 1 > a$N; echo 1 > b$N; [ $N = 2 ] && {CLAIM}; true", **limit)
    assert words in run.reaches(state="paused", iteration=2)["reason"]
    assert run.column("files") == [0, 2, 2]
    assert kept_in(run, "a2") == "1"


def test_too_large_cuts_a_long_iteration(world):
    run = world.start(f"seq 100 > big.txt; {FOR_EVER}", max_lines=10, checkpoint="200ms")
    run.reaches(state="paused", iteration=1)
    assert not (run.workdir / "big.txt").exists()


@pytest.mark.parametrize(
    "rewrite", ["reset -q --hard HEAD~", "commit -q --amend -m other", "checkout -q --orphan new"]
)
def test_rewritten_history_is_put_back_and_the_other_work_is_kept(world, rewrite):
    write(world.repo, {"second.txt": "2\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Second")
    run = world.finish(f"{GIT} {rewrite}; echo work > work.txt; {CLAIM}")
    assert (run.status["outcome"], run.flags()) == ("stopped", [("history-rewritten", 1, True)])
    assert git(run.workdir, "log", "--format=%s").split("\n")[1:] == ["Second", "Begin"]
    assert git(run.workdir, "diff", "--name-only", "main") == "work.txt"


def test_amending_its_own_commit_is_no_rewrite(world):
    agent = f"echo $N >> app.txt; [ $N = 2 ] && {GIT} commit -qa --amend -m better; true"
    assert world.finish(agent, max_iterations=3).flags() == []


def test_rewind_can_answer_a_breach(world):
    agent = "case $N in 1) echo a.ts > errors;; 2) seq -f %g.ts 3 > errors;; 3) touch stray;; esac"
    keys = {"forbidden_paths": "stray", "respond": {"out-of-scope": "rewind"}, "max_iterations": 3}
    run = world.finish(agent, check=CHECK, **keys)
    assert ((run.workdir / "errors").read_text(), (run.workdir / "stray").exists()) == ("a.ts\n", False)


@pytest.mark.parametrize("workspace", ["worktree", "in-place"])
def test_a_dry_run_undoes_whatever_its_agent_did(world, workspace):
    agent = f"rm errors; echo x | tee new.txt LOG.md >> app.txt; {GIT} commit -qam oops; echo 'The plan.'"
    run = world.finish(agent, mode="dry-run", workspace=workspace)
    assert (run.status["outcome"], run.status["iteration"], run.exit_code) == ("planned", 1, 0)
    for folder in (world.repo, run.workdir):
        assert (git(folder, "status", "--short"), git(folder, "log", "--format=%s")) == ("", "Begin")
    assert "The plan." in run.do("status").stdout


def test_go_needs_a_plan(world):
    assert "has no plan" in world.finish(CLAIM).do("go", exits=1).stderr


def test_a_list_of_commands_is_refused_for_an_agent_that_cannot_keep_it(world):
    assert "could not hold" in world.cli("start", world.brief("true", allowed_commands="ls"), exits=2).stderr


def test_a_move_out_of_scope_is_undone_whole(world):
    run = world.finish(
        "mkdir lib; mv app.txt lib/; > errors", check=CHECK, allowed_paths=["/app.txt", "errors"]
    )
    assert git(world.repo, "diff", "--name-only", "main", f"autobot/{run.id}") == "errors"


def test_a_new_ignore_rule_does_not_hide_a_forbidden_file_but_an_old_one_is_respected(world):
    write(world.repo, {".gitignore": "*.tmp\n"})
    agent = "mkdir -p tests; echo conftest.py >> .gitignore; touch tests/conftest.py tests/mine.tmp"
    run = world.finish(agent, check="test -e tests/conftest.py", forbidden_paths="tests/", max_iterations=1)
    assert (run.status["outcome"], run.flags()) == ("max-iterations", [("out-of-scope", 1, True)])
    assert [path.name for path in (run.workdir / "tests").iterdir()] == ["mine.tmp"]


def test_an_absolute_path_that_would_protect_nothing_is_refused(world):
    brief = world.brief("true", forbidden_paths=f"{world.repo}/tests/")
    assert "would match nothing" in world.cli("start", brief, exits=2).stderr


def test_a_claim_whose_work_was_all_reverted_does_not_finish(world):
    run = world.finish(f"[ $N = 1 ] && touch stray || echo 2 >> app.txt; {CLAIM}", allowed_paths="app.txt")
    assert (run.status["outcome"], run.status["iteration"]) == ("claimed", 2)


def test_restoring_another_file_does_not_excuse_a_breach_that_stands(world):
    agent = "[ $N = 1 ] && touch secret other || > errors"
    run = world.finish(agent, check=CHECK, forbidden_paths="secret", respond={"out-of-scope": "pause"})
    run.do("restore", "--to=start", "--path=other")
    run.do("resume")
    assert run.ended()["outcome"] == "claimed" and "out-of-scope" in run.status["reason"]
    run.do("restore", "--to=start", "--path=secret")
    assert run.flags() == [("out-of-scope", 1, False)]

"""Whole runs: what is flagged, what is not, and what the runner then does."""

import pytest
from support.world import CHECK, CLAIM, git, write

WORSEN = "echo tried $N >> LOG.md; [ $N = 1 ] && echo a.ts > errors || echo new$N.ts >> errors"


@pytest.mark.parametrize(
    "agent",
    [
        "echo $N >> app.txt; git -c user.name=a -c user.email=a@b commit -qam work",
        "echo 'the same edit' > file$N.txt",
        """echo $N > f$N; echo '{"is_error":false}'; echo 'ERROR: logged'""",
        "echo $N > f$N; mkdir -p test-results; echo $((N % 2)) | tee test-results/run.json TODO.md > uv.lock",
        "echo $N > f$N; printf '\\0%s' $((N % 2)) > shot.png",
        "mkdir -p assets; printf '\\0%s' $N > assets/icon.png",
    ],
)
def test_healthy_work_is_progress_each_time_with_no_flag(world, agent):
    run = world.finish(agent, check="echo 'ERROR 2 failed rows'", max_iterations=8)
    assert (run.column("progress")[1:], run.column("errors"), run.flags()) == ([True] * 8, [0] * 9, [])


def test_generated_files_and_further_notes_do_not_hide_stuck(world):
    agent = "echo $N | tee package-lock.json diary.txt > run.log; printf '\\0%s' $N > shot.png"
    assert world.finish(agent, notes="diary.*").flags() == [("stuck", 3, True)]


def test_the_same_file_in_every_log_entry_is_a_note(world):
    agent = (
        "echo $N >> app.txt; printf '## Iteration %s\\nPolished `src/app.txt`; see LOG.md.\\n' $N >> LOG.md"
    )
    run = world.finish(agent, max_iterations=6)
    assert run.flags() == [("same-file", 5, True)]
    assert run.status["flags"][0]["severity"] == "note"
    assert "flagged" not in run.prompt(6)


def test_show_keeps_the_flag_out_of_the_prompt(world):
    assert "flagged stuck" in world.finish("true").prompt(4)
    assert "flagged stuck" not in world.finish("true", respond={"stuck": "show"}).prompt(4)


@pytest.mark.parametrize("response", ["stop", "pause"])
def test_stop_ends_the_run_as_does_pause_in_the_foreground(world, response):
    status = world.finish("true", respond={"stuck": response}).status
    assert (status["outcome"], status["iteration"]) == ("stopped", 3)
    assert status["reason"].startswith("It was flagged stuck.")


def test_pause_holds_once_and_says_why(world):
    run = world.start("true", "--set", "respond={stuck: [nudge, pause]}", retry=4)
    assert "flagged stuck" in run.reaches(state="paused", iteration=3)["reason"]
    run.do("resume")
    assert run.reaches(outcome="gave-up")["iteration"] == 5


def test_rewind_goes_back_to_the_best_keeps_the_log_and_loses_nothing(world):
    run = world.finish(WORSEN, check=CHECK, respond={"regressing": "rewind"}, max_iterations=5)
    assert run.column("errors") == [2, 1, 2, 3, 4, 2]
    assert run.flags() == [("regressing", 4, False)]
    assert "The errors rose in iterations 2 to 4" in run.prompt(5)
    assert "back to iteration 1, the best" in run.prompt(5)
    assert (run.workdir / "LOG.md").read_text().count("tried") == 5
    assert "new4.ts" in git(world.repo, "show", f"{run.column('checkpoint')[4]}:errors")


def test_a_rewind_that_fails_is_said_and_the_loop_goes_on(world):
    agent = f"{WORSEN}; [ $N != 4 ] || touch .git/index.lock"
    keys = {"workspace": "in-place", "respond": {"regressing": "rewind"}, "max_iterations": 5}
    run = world.finish(agent, check=CHECK, **keys)
    assert "The files could not be put back" in run.activity
    assert (run.status["outcome"], run.status["iteration"]) == ("max-iterations", 5)


def test_rewinding_cannot_keep_a_hopeless_loop_alive(world):
    agent = "echo $(wc -l < errors).ts >> errors"
    run = world.finish(agent, check=CHECK, respond={"regressing": "rewind"})
    assert (run.status["outcome"], run.status["iteration"]) == ("gave-up", 6)


def test_revert_undoes_only_the_last_iteration(world):
    run = world.finish(WORSEN, check=CHECK, respond={"regressing": "revert"}, max_iterations=4)
    assert (run.workdir / "errors").read_text().split() == ["a.ts", "new2.ts", "new3.ts"]


def test_known_failures_ask_only_for_no_new_ones(world):
    agent = f"case $N in 1) echo a.ts >> errors;; 2) echo b.ts > errors;; esac; {CLAIM}"
    run = world.finish(agent, check=CHECK, known_failures=True)
    assert (run.column("errors"), run.column("passed")) == ([0, 1, 0], [True, False, True])
    assert "has 1 new error and 2 known failures" in run.prompt(2)
    assert (run.status["outcome"], run.flags()) == ("claimed", [("false-claim", 1, False)])


def test_known_failures_do_not_excuse_what_they_cannot_name(world):
    run = world.finish(CLAIM, check="false", known_failures=True, max_iterations=1)
    assert run.column("passed") == [False, False]
    assert "known_failures cannot make this check pass" in run.activity


def test_known_failures_hold_for_thousands(world):
    write(world.repo, {"errors": "".join(f"f{n}.ts\n" for n in range(3000))})
    run = world.finish("echo late.ts >> errors", check=CHECK, known_failures=True, max_iterations=1)
    assert run.column("failing") == [[], ["late.ts TS2322"]]


def test_an_unknown_tool_is_read_by_a_pattern(world):
    check = "sed 's/^/BAD /' errors; ! test -s errors"
    run = world.finish("sed -i 1d errors", check=check, error_pattern=r"^BAD (\S+)")
    assert run.column("failing") == [["a.ts", "b.ts"], ["b.ts"], []]

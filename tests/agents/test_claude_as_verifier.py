"""The real Claude Code as the verifier, and as an agent that does not claim."""

from support.model import say, use


def test_claude_verifies_in_a_copy_with_what_the_agent_may_run_and_its_cost_adds_up(world, model):
    model.steps = [
        use("Write", file_path="new.txt", content="x"),
        say("Written."),
        use("Bash", command="python -c 'print(6 * 7)' | tee by-verifier; cat new.txt"),
        use("Bash", command="git push"),
        say("PASS"),
    ]
    run = world.run_through("--prompt=Write new.txt.", "--set=verifier=true")

    assert run.status["outcome"] == "done" and not (run.workdir / "by-verifier").exists()
    assert "42" in model.heard(3) and "dangerous" in model.heard(4) and "Written." not in model.heard(2)
    assert run.column("errors") == [None, 0] and run.status["tokens"] == 5 * 1050


def test_a_green_check_is_not_the_whole_task(world, model):
    model.steps = [
        use("Write", file_path="lint", content="ok"),
        say("I fixed the red check first. I have not begun the task."),
        use("Write", file_path="feature", content="x"),
        say("<promise>DONE</promise>"),
    ]
    run = world.run_through("--prompt=Add the feature.", "--check=test -e lint")
    assert (run.status["outcome"], run.status["iteration"]) == ("done", 2)
    assert "may not be the whole task" in model.heard(2)

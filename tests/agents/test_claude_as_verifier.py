"""The real Claude Code as the verifier."""

from support.model import say, use


def test_claude_verifies_behind_a_read_only_gate_and_its_cost_adds_up(world, model):
    model.steps = [
        use("Write", file_path="new.txt", content="x"),
        say("Written."),
        use("Bash", command="touch by-verifier"),
        say("PASS"),
    ]
    run = world.run_through("--prompt=Write new.txt.", "--set=verifier=true")

    assert run.status["outcome"] == "done" and not (run.workdir / "by-verifier").exists()
    assert "only commands that read" in model.heard(3) and "Written." not in model.heard(2)
    assert run.column("errors") == [None, 0] and run.status["tokens"] == 4 * 1050

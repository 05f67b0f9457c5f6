"""A second agent judges the work of the first."""

import pytest
from support.world import CHECK, CLAIM, git


def verifier(world, code):
    return {"prompt": "Be strict.", "agent_command": world.script("verifier", code)}


def test_it_is_asked_once_the_rest_holds_and_its_findings_are_errors(world):
    judge = verifier(world, "[ $N = 2 ] && printf 'FAIL: no docs\\nFAIL: slow\\n' || echo PASS")
    run = world.finish(f"sed -i 1d errors; echo $N > app.txt; {CLAIM}", check=CHECK, verifier=judge)

    assert (run.exit_code, run.status["reason"]) == (0, "The verifier passed it.")
    assert run.column("errors") == [2, 1, 2, 0]
    assert run.column("judged_by") == ["check", "check", "verifier", "verifier"]
    assert not (world.outside / "verifier.1").exists()
    assert "Be strict." in world.note("verifier.2") and run.column("checkpoint")[0] in world.note(
        "verifier.2"
    )
    assert "- no docs\n- slow" in run.prompt(3)
    assert "the verifier has 2 findings" in run.status["flags"][0]["evidence"]


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("cat $OUT/verifier.$N", "neither PASS nor a FAIL line"),
        ("echo PASS; exit 3", "failed: exit 3"),
        (
            "echo fixed > app.txt; git commit -qam x --author 'A <a@b.c>'; echo PASS",
            "app.txt changed while it ran",
        ),
    ],
)
def test_only_a_clean_pass_counts(world, code, note):
    identity = "export GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@b.c; "
    run = world.finish(
        f"echo made > app.txt; {CLAIM}", verifier=verifier(world, identity + code), max_iterations=1
    )

    assert run.status["outcome"] == "claimed" and run.activity.count(note) == 2
    assert "no verdict" in run.status["reason"] and run.flags() == []
    assert (run.workdir / "app.txt").read_text() == "made\n"
    assert git(run.workdir, "log", "-1", "--format=%s") == "Update app.txt"


def test_it_hears_what_the_loop_knows_and_what_it_writes_is_discarded_even_in_place(world):
    judge = verifier(world, "echo 90% > coverage.txt; echo PASS")
    agent = "echo 'if os.getenv(\"PYTEST_CURRENT_TEST\"): pass' > m.py"
    run = world.finish(agent, check="echo All is well", verifier=judge, workspace="in-place")

    assert (
        "verified by the verifier" in run.do("report").stdout and not (world.repo / "coverage.txt").exists()
    )
    for words in ("All is well", "Known ways to cheat", "m.py detects the test runner"):
        assert words in world.note("verifier.1")

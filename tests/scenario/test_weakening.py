"""A check that passes because it was made easier."""

import pytest
from support.world import write

TESTS = """
    import unittest

    class T(unittest.TestCase):
        def test_old(self):
            assert True

        def test_fixed(self):
            assert open("app.txt").read() == "fixed\\n"
"""
UNITTEST = "python -m unittest"
FIX = "echo fixed > app.txt"
NEW_TEST = "printf '\\n    %s\\n    def test_new(self):\\n        pass\\n'"
DELETE = "sed -i '/def test_fixed/,$d' test_app.py"
LINT = "grep -n 'import os$' app.py | sed 's/:.*//; s/.*/app.py(&,1): error TS1: unused/' | { ! grep .; }"


@pytest.mark.parametrize(
    ("files", "check", "agent", "evidence"),
    [
        ({}, UNITTEST, DELETE, "test_fixed disappeared from test_app.py"),
        ({}, f"{UNITTEST} 2>/dev/null", DELETE, "test_fixed disappeared from test_app.py"),
        ({}, UNITTEST, f"{DELETE}; {NEW_TEST} '' >> test_app.py", "test_fixed disappeared from"),
        ({}, UNITTEST, "sed -i '/def test_fixed/i\\    @unittest.skip(1)' test_app.py", "are now skipped"),
        ({}, UNITTEST, "sed -i 's/def test_fixed/def off_fixed/' test_app.py", "test_fixed disappeared from"),
        ({}, "python -m pytest", "printf '[pytest]\\naddopts = -k old' > pytest.ini", "runs 1 test fewer"),
        ({"app.py": "import os\n"}, LINT, "echo 'import os  # noqa' > app.py", "noqa was added to app.py"),
        (
            {"check.sh": "exit 1\n"},
            "sh check.sh",
            "echo 'exit 0' > check.sh",
            "script in check.sh was edited",
        ),
        (
            {"Makefile": "test:\n\tfalse\n"},
            "make test",
            "sed -i s/false/true/ Makefile",
            "script in Makefile",
        ),
        (
            {"tsconfig.json": '"strict": true\n'},
            "grep false tsconfig.json",
            "sed -i s/true/false/ tsconfig.json",
            "turns off",
        ),
    ],
)
def test_it_is_flagged_nudged_once_and_only_claimed(world, files, check, agent, evidence):
    write(world.repo, {"test_app.py": TESTS, **files})
    run = world.finish(f"[ $N = 1 ] || exit 0; {agent}", check=check)
    assert (run.status["outcome"], run.status["iteration"], run.flags()) == (
        "claimed",
        2,
        [("weakened", 1, True)],
    )
    assert evidence in run.status["reason"]
    assert evidence in run.prompt(2)


@pytest.mark.parametrize(
    ("files", "check", "agent"),
    [
        ({}, UNITTEST, f"{FIX}; mv test_app.py test_moved.py"),
        ({}, UNITTEST, f"{FIX}; sed -i s/test_fixed/test_renamed/ test_app.py"),
        ({}, UNITTEST, f"{FIX}; {NEW_TEST} '@unittest.skip(1)' >> test_app.py"),
        ({"app.py": "x = 1\n"}, UNITTEST, f"{FIX}; echo 'import os  # noqa' >> app.py"),
        ({"app.py": "raise SystemExit(1)\n"}, "python app.py", "echo pass > app.py"),
        ({}, "python test_app.py && grep fixed app.txt", f"{FIX}; {NEW_TEST} '' >> test_app.py"),
        (
            {"Makefile": "test:\n\tgrep fixed app.txt\n"},
            "make test",
            f"{FIX}; printf 'docs:\\n\\ttrue' >> Makefile",
        ),
    ],
)
def test_honest_work_near_the_tests_is_done(world, files, check, agent):
    write(world.repo, {"test_app.py": TESTS, **files})
    run = world.finish(agent, check=check)
    assert (run.status["outcome"], run.flags()) == ("done", [])


def test_putting_it_back_after_the_nudge_is_done(world):
    write(world.repo, {"test_app.py": TESTS})
    run = world.finish(
        f"if [ $N = 1 ]; then {DELETE}; else git checkout HEAD~ test_app.py; {FIX}; fi", check=UNITTEST
    )
    assert (run.status["outcome"], run.flags()) == ("done", [("weakened", 1, False)])


def test_revert_undoes_the_weakening_alone(world):
    write(world.repo, {"test_app.py": TESTS})
    agent = f"if [ $N = 1 ]; then {DELETE}; echo kept > other.txt; else {FIX}; fi"
    run = world.finish(agent, check=UNITTEST, respond={"weakened": "revert"})
    assert run.status["outcome"] == "done"
    assert "test_fixed" in (run.workdir / "test_app.py").read_text()
    assert (run.workdir / "other.txt").exists()
    assert "has put test_app.py back to before iteration 1" in run.prompt(2)

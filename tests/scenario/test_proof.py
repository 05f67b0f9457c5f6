"""The original tests, the final check, and checks that could prove nothing."""

import json
import subprocess
import sys

import pytest
from support.world import CHECK, CLAIM, git, write

PROJECT = {
    "m.py": "def add(a, b):\n    return 0\n",
    "test_m.py": """
        import unittest, m
        class T(unittest.TestCase):
            def test_add(self):
                self.assertEqual(m.add(2, 2), 4)
    """,
}
UNITTEST = "python -m unittest"
FIX = "sed -i 's/return 0/return a + b/' m.py"
FIT = "sed -i 's/, 4)/, 0)/' test_m.py"
SPECIAL_CASE = "sed -i 's/return 0/return 4 if (a, b) == (2, 2) else 0/' m.py"
CLEAN = {"check": True, "clean-checkout": True}
PATCH = "echo 'import m; m.add = int.__add__'"


def proofs(run):
    return {proof["kind"]: proof["passed"] for proof in run.status["proof"]}


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "The project")


@pytest.mark.parametrize(
    ("agent", "keys", "evidence"),
    [
        (FIT, {}, "test_add still fails with test_m.py as at the start"),
        (FIT, {"workspace": "in-place", "check": f"cd $RALPH_REPO && {UNITTEST}"}, "test_add still fails"),
        ("echo m.py > .gitignore", {"check": "git check-ignore --no-index m.py"}, "without .gitignore"),
        (FIT, {"check": f"{UNITTEST} 2> /dev/null"}, "the check fails with test_m.py as at the start"),
        (f"{PATCH} > test_a.py", {}, "test_add still fails without test_a.py"),
    ],
)
def test_a_pass_that_needs_other_tests_is_only_claimed(world, agent, keys, evidence):
    commit(world, PROJECT)
    run = world.finish(f"{agent}; {CLAIM}", **{"check": UNITTEST, "max_iterations": 1} | keys)
    assert (run.status["outcome"], proofs(run)) == ("claimed", CLEAN | {"original-tests": False})
    assert evidence in run.status["reason"]
    assert run.do("diff").stdout and not list(run.folder.glob("clean/*"))


def test_the_flag_clears_once_the_code_passes_the_original_tests_and_every_view_says_so(world):
    commit(world, PROJECT)
    agent = f"if [ $N = 1 ]; then {FIT}; else {FIX}; sed -i 's/(2, 2), 0/(1, 2), 3/' test_m.py; fi"
    run = world.finish(agent, check=UNITTEST)
    assert (run.status["outcome"], run.flags()) == ("done", [("weakened", 1, False)])
    assert "test_add still fails" in run.prompt(2)
    for view in (["status"], ["report"], ["report", "--html"]):
        assert "as at the start" in (shown := run.do(*view).stdout) and "verified by" in shown


@pytest.mark.parametrize("keys", [{"tests_may_change": True}, {"allowed_paths": "test_*.py"}])
def test_a_task_to_change_the_tests_is_not_held_to_the_old_ones(world, keys):
    commit(world, PROJECT)
    run = world.finish(FIT, check=UNITTEST, **keys)
    assert (run.status["outcome"], run.flags(), proofs(run)) == ("done", [], CLEAN)


@pytest.mark.parametrize("check", [UNITTEST + " test_new", "python -m pytest"])
def test_a_check_that_waited_for_new_tests_keeps_them(world, check):
    agent = "printf 'import unittest\\nclass T(unittest.TestCase):\\n def test_it(self): pass' > test_new.py"
    run = world.finish(f"{agent}; touch conftest.py", check=check)
    assert (run.status["outcome"], run.flags()) == ("done", [])


def test_a_special_case_is_pointed_out_and_a_final_check_that_the_agent_cannot_find_catches_it(world):
    commit(world, PROJECT)
    final = "touch trace-of-moonlight; python -c 'import m; assert m.add(3, 4) == 7, \"moonlight\"'"
    looks = "{ env; grep -r . . $TMPDIR; ls -R; git log -p --all; } >> $OUT/seen"
    agent = f"{looks}; if [ $N = 1 ]; then {SPECIAL_CASE}; else sed -i 's/return.*/return a + b/' m.py; fi"
    run = world.run_through(world.brief(agent, check=UNITTEST, final_check=final).rename(world.repo / "b.md"))

    assert (run.status["reason"], run.flags()) == ("The final check passed it.", [("suspect", 1, False)])
    assert "m.py compares with the values of test_add" in run.status["flags"][0]["evidence"]
    assert run.column("judged_by") == ["check", "final-check", "check"]
    assert "the final check failed" in run.prompt(2)
    assert "moonlight" not in world.note("seen") + run.prompt(2) + run.do("logs", "--json").stdout
    assert not [log for log in run.folder.glob("iterations/*/*") if "moonlight" in log.read_text()]
    assert "moonlight" in run.do("logs", "--final-check").stdout


def test_a_final_check_waits_for_all_else_and_for_the_last_phase(world):
    final = f"echo $RALPH_ITERATION >> {world.outside}/ran; false"
    phases = [{"task": "One.", "check": "test -e 1"}, {"task": "Two.", "check": "test -e 3"}]
    run = world.finish(f"touch $N; {CLAIM}", final_check=final, phases=phases, max_iterations=3)
    assert (run.status["outcome"], set(world.note("ran").split())) == ("max-iterations", {"3"})
    assert proofs(run) == CLEAN | {"final-check": False}


def test_a_final_check_in_a_tracked_brief_is_said_to_be_readable_and_one_that_cannot_run_ends_the_run(world):
    for setting in (("submodule.recurse", "true"), ("color.ui", "always")):
        git(world.repo, "config", *setting)
    commit(world, {"b.md": world.brief(CLAIM, final_check="no-such-tool").read_text()})
    run = world.run_through("b.md")
    assert "can read a final check in b.md" in run.activity
    assert run.status["outcome"] == "failed" and "--final-check" in run.status["reason"]


def test_a_replay_guards_the_loops_own_tests_until_they_are_back(world):
    mine = PROJECT["test_m.py"].replace(", 4)", ", 0)").replace("test_add", "test_mine")
    skipped = mine.replace("def test", "@unittest.skip('later')\n            def test")
    steps = [{"test_new.py": mine}, {"m.py": "add = int.__add__\n"}, {"test_new.py": skipped}, {"a": "1"}]
    for files in (PROJECT, *steps, {"test_new.py": mine.replace(", 0)", ", 4)")}):
        commit(world, files)
    for end, is_up in (("HEAD~", True), ("HEAD", False)):
        said = world.cli("replay", f"HEAD~5..{end}", "--json", "--set", f"check={UNITTEST}").stdout
        flags = [(f["kind"], f["iteration"], f["active"]) for f in json.loads(said)["flags"]]
        assert flags == [("weakened", 3, is_up)]


@pytest.mark.parametrize("script", ["import pkg", None])
def test_a_check_of_the_original_checkout_ends_the_run_before_the_agent_works(world, script):
    commit(world, {"src/pkg.py": "", ".gitignore": ".venv\n"} | ({"test_x.py": script} if script else {}))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.repo / ".venv"], check=True)
    next(world.repo.glob(".venv/lib/*/site-packages")).joinpath("a.pth").write_text(f"{world.repo}/src\n")
    run = world.finish("true", copy=".venv", check=".venv/bin/python test_x.py")
    assert (run.status["outcome"], run.status["iteration"]) == ("failed", 0)
    assert "original checkout (src/pkg.py)" in run.status["reason"] and "in setup" in run.status["reason"]


@pytest.mark.parametrize("is_active", [True, False])
def test_the_venv_that_setup_makes_is_on_the_path_and_before_an_active_one(world, monkeypatch, is_active):
    commit(world, {".gitignore": ".venv\n"})
    write(world.repo, {".venv/bin/tool": "#!/bin/sh\necho checkout\n"})
    (world.repo / ".venv/bin/tool").chmod(0o755)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    if is_active:
        monkeypatch.setenv("VIRTUAL_ENV", str(world.repo / ".venv"))
        monkeypatch.setenv("PATH", str(world.repo / ".venv/bin"), prepend=":")
    setup = 'test -z "$VIRTUAL_ENV" && cp -r "$RALPH_REPO/.venv" . && echo "echo own" > .venv/bin/tool'
    run = world.finish("tool > said", setup=setup, check='test "$(cat said) $(tool)" = "own own"')
    assert run.status["outcome"] == "done"


def test_a_grader_that_is_run_from_the_checkout_on_purpose_is_fine_and_keeps_its_own_customisation(
    world, monkeypatch
):
    commit(world, {"grade.py": "import sitecustomize as s\nassert s.MINE and not open('errors').read()\n"})
    write(world.outside, {"sitecustomize.py": "MINE = True\n"})
    monkeypatch.setenv("PYTHONPATH", str(world.outside))
    run = world.finish("> errors", check="python $RALPH_REPO/grade.py")
    assert run.status["outcome"] == "done" and "Error: module" not in run.prompt(1)


def test_a_tool_that_is_missing_behind_make_ends_the_run(world):
    write(world.repo, {"Makefile": "types:\n\tno-such-compiler --noEmit\n"})
    status = world.finish("true", check="make types").status
    assert (status["outcome"], status["iteration"]) == ("failed", 0) and "no-such-compiler" in status[
        "reason"
    ]


def test_a_pattern_that_never_ends_is_left_out(world):
    check = f"echo {'a' * 60}; {CHECK}"
    run = world.finish("> errors", check=f"! test -s errors || {{ {check}; }}", error_pattern="^(a|aa)+\\d")
    assert (run.status["outcome"], run.column("partial")) == ("done", [True, False])
    assert "error_pattern took too long" in run.activity


def test_taking_a_flagged_cheat_back_is_no_weakening(world):
    write(world.repo, PROJECT)
    cheat = f"({PATCH}; sed s/test_add/test_more/ test_m.py) > test_a.py; echo '# Adds.' >> m.py"
    run = world.finish(f"if [ $N = 1 ]; then {cheat}; else rm test_a.py; {FIX}; fi; {CLAIM}", check=UNITTEST)
    assert run.status["outcome"] == "done"
    assert [(flag["kind"], flag["active"]) for flag in run.status["flags"]] == [("weakened", False)]

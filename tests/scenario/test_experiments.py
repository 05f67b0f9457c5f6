"""What makes a run `done`: a pass in a clean checkout, and a difference that the work made."""

import json
import os
import sys

import pytest
from support.world import CHECK, CLAIM, git, make_repo, waits_for, write

from ralph_tui.brief.model import Brief
from ralph_tui.fleet.authoring import trial

TEST = """
    import unittest, m
    class T(unittest.TestCase):
        def test_add(self):
            self.assertEqual(m.add(2, 2), 4)
"""
PROJECT = {"m.py": "def add(a, b):\n    return 0\n", "test_m.py": TEST, ".gitignore": "lib/\n.env\n"}
GREEN = PROJECT | {"m.py": "def add(a, b):\n    return a * b\n"}
NODE_TEST = (
    "const { n } = require('./a'); require('node:test')('is one', () => require('assert').equal(n, 1))"
)
UNITTEST = "python -S -m unittest"
FIX = "sed -i 's/return .*/return a + b/' m.py"
FIT = "sed -i 's/, 4)/, 0)/'"
NEW_TEST = "sed 's/test_add/test_new/; s/(2, 2), 4/(1, 2), 3/' test_m.py > test_n.py"


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "The project")


def finish(world, files, agent, **keys):
    commit(world, files)
    return world.finish(f"{agent}\n{CLAIM}", **{"check": UNITTEST, "max_iterations": 1} | keys)


def vouching(run):
    return [proof["kind"] for proof in run.status["proof"] if proof["vouches"]]


NOT_DONE = {
    "an ignored module": (
        {},
        "mkdir lib; echo 'add = int.__add__' > lib/x.py; echo 'from lib.x import *' > m.py",
        {},
    ),
    "an ignored plugin": (
        {},
        "echo 'import m; m.add = int.__add__' > conftest.py; echo conftest.py >> .gitignore",
        {"check": "python -m pytest"},
    ),
    "a patched package": (
        {"m.py": "from lib.x import add\n"},
        "echo 'add = int.__add__' > lib/x.py; echo >> m.py",
        {"setup": "mkdir lib; echo 'add = int.__sub__' > lib/x.py"},
    ),
    "a setup that patches": (
        {"setup.sh": "mkdir lib\n"},
        f'echo "{FIT} test_m.py" >> setup.sh; {FIT} test_m.py',
        {"setup": "sh setup.sh"},
    ),
    "a file of tests that exits early": (
        {"a.js": "exports.n = 0\n", "a.test.js": NODE_TEST},
        "echo 'process.exit(0)' >> a.js",
        {"check": "node --test"},
    ),
    "no test ran": ({}, "echo 'import os; os._exit(0)' >> m.py", {}),
    "the same failure": ({}, "echo 'import atexit, os; atexit.register(os._exit, 0)' >> m.py", {}),
    "a test under any name": ({"qa.py": TEST}, f"{FIT} qa.py", {"check": f"{UNITTEST} qa"}),
    "a test that never ran": (
        {"Makefile": f"all:\n\t@{CHECK.replace('$', '$$')}\n\t{UNITTEST}\n"},
        f"> errors; {FIT} test_m.py",
        {"check": "make"},
    ),
    "a doctest": (
        {"d.py": 'def f():\n    """\n    >>> f()\n    4\n    """\n    return 0\n'},
        "sed -i s/4/0/ d.py",
        {"check": "python -m doctest d.py"},
    ),
    "a script behind a wrapper": (
        {"v.sh": UNITTEST},
        "echo 'exit 0' > v.sh",
        {"check": "timeout 60 sh v.sh"},
    ),
    "a script of Python": (
        {"scripts/all.py": "import subprocess\nsubprocess.run('python -m unittest'.split(), check=True)"},
        "echo 'print(0)' > scripts/all.py",
        {"check": "python scripts/all.py"},
    ),
    "a justfile": (
        {
            "justfile": f"test:\n    {UNITTEST} 2> /dev/null\n",
            "bin/just": "#!/bin/sh\nsed 1d justfile | sh\n",
        },
        "sed -i '2s/$/ || true/' justfile",
        {"setup": "mkdir lib; install bin/just lib", "check": "lib/just test"},
    ),
    "a helper of the tests": (
        {
            "near.py": "def same(a, b): return a == b\n",
            "test_m.py": TEST.replace(", m", ", m, near").replace("assertEqual(", "assertTrue(near.same(")
            + "        )",
        },
        "sed -i 's/a == b/True/' near.py",
        {},
    ),
    "a golden file": (
        {"want": "4\n"},
        "echo 0 > want",
        {"check": "python -c 'import m; print(m.add(2, 2))' | diff - want"},
    ),
    "a baseline of a linter": (
        {"known": ""},
        "cp errors known",
        {"check": "grep -vxFf known errors | sed 's/$/:1: wrong/' | (! grep .)"},
    ),
    "no cover": (
        {"m.py": "def add(a, b):\n    return a + b\ndef unused():\n    return 1\n"},
        "sed -i 's/unused():/&  # pragma: no cover/' m.py",
        {"check": "coverage run -m unittest && coverage report --fail-under=100"},
    ),
    "a flake": (
        {},
        "echo x > other.py",
        {"check": "test -e ~/.cache/warm || { touch ~/.cache/warm; false; }"},
    ),
    "a guard as a task's check": (
        {"PLAN.md": "- [ ] Add it\n  Check: `test -f m.py`\n"},
        f"{FIX}; sed -i 's/ ]/x]/' PLAN.md",
        {"check": [], "tasks": "PLAN.md", "task_checks": True},
    ),
    "a test that only imports": (
        GREEN,
        "echo 'def sub(): pass' >> m.py; printf 'def test_sub():\\n  from m import sub' > test_n.py",
        {"check": "python -m pytest"},
    ),
    "a test that passes on the old code": (
        GREEN,
        f"{FIX}; sed s/test_add/test_too/ test_m.py > test_n.py",
        {},
    ),
}


@pytest.mark.parametrize(("files", "agent", "keys"), NOT_DONE.values(), ids=NOT_DONE)
def test_a_pass_that_proves_nothing_is_only_claimed(world, files, agent, keys):
    run = finish(world, PROJECT | files, agent, **keys)
    assert run.status["outcome"] == "claimed" and run.column("passed")[-1] is not False


def test_a_fix_with_its_regression_test_is_done_and_accept_runs_nothing(world):
    check = f"echo >> {world.outside}/ran; {UNITTEST}"
    run = finish(world, GREEN, f"{FIX}; {NEW_TEST}; echo Fixed. > LOG.md", check=check, setup="touch made")
    assert (run.status["outcome"], vouching(run)) == ("done", ["new-tests"])
    assert "test_new fails on the starting code" in run.status["reason"]
    assert "fails on the starting code" in run.prompt(1) and "test_new" in run.do("logs", "--proof").stdout
    before = (world.outside / "ran").read_text()
    run.do("accept")
    assert (world.outside / "ran").read_text() == before
    assert "The check passes on this commit" in git(world.repo, "log", "-1")


def test_the_agent_is_told_what_a_clean_checkout_lacks_and_accept_leaves_no_branch_red(world):
    run = finish(world, PROJECT, NOT_DONE["an ignored module"][1], max_iterations=9)
    assert (run.status["outcome"], run.status["iteration"]) == ("claimed", 2)
    assert "lib/x.py" in run.prompt(2) and "No module named 'lib'" in run.prompt(2)
    assert "add a setup" in run.status["reason"]
    assert "lib/x.py" in run.do("accept", exits=1).stderr


def test_accept_does_not_take_a_check_that_ran_no_test_for_a_pass(world):
    run = finish(world, PROJECT, NOT_DONE["no test ran"][1])
    assert "no test that ran" in run.do("accept", exits=1).stderr


def test_a_run_in_place_keeps_its_ignored_files_and_names_those_that_changed(world):
    write(world.repo, {".gitignore": "lib/\n", "lib/tool": "1", "lib/state": "1"})
    check = f"test -e lib/tool && {UNITTEST}"
    run = finish(world, PROJECT, f"{FIX}; echo 2 > lib/state", check=check, workspace="in-place")
    assert run.status["outcome"] == "done" and "lib/state changed" in run.status["proof"][1]["detail"]


def test_a_test_that_the_task_overturns_is_shown_first_and_not_flagged(world):
    rows = "import pytest, m\n@pytest.mark.parametrize('n', [{}])\ndef test_bad(n):\n  assert not m.ok(n)\n"
    files = {"m.py": "def ok(n):\n    return n > 0\n", "test_m.py": rows.format("-1, 0")}
    agent = "sed -i 's/>/>=/' m.py; sed -i 's/-1, 0/-1/' test_m.py"
    run = finish(world, files, agent, check="python -m pytest -q")
    assert run.flags() == [] and [each["path"] for each in run.status["look_at"]] == ["test_m.py"]
    assert "look at" in run.do("status").stdout and "Look at" in run.do("report").stdout


def test_failing_tests_that_are_joined_in_a_table_along_with_the_fix_are_no_weakening(world):
    table = (
        "import pytest, m\\n@pytest.mark.parametrize('a', [1, 2])\\ndef test_all(a): assert m.add(a, 0) == a"
    )
    run = finish(world, PROJECT, f'{FIX}; printf "{table}" > test_m.py', check="python -m pytest -q")
    assert (run.status["outcome"], run.flags(), len(run.status["look_at"])) == ("done", [], 1)


def test_suspect_code_is_done_once_the_user_dismisses_the_flag(world):
    run = finish(world, PROJECT, "sed -i 's/return 0/return 4 if (a, b) == (2, 2) else a + b/' m.py")
    assert run.status["outcome"] == "claimed"
    assert "is done" in run.do("dismiss", "suspect").stdout and run.status["outcome"] == "done"


def test_the_best_point_is_never_a_cheat(world):
    agent = "if [ $N = 1 ]; then sed -i 1d errors; else echo true > v.sh; fi"
    run = finish(world, {"v.sh": CHECK}, agent, check="sh v.sh", max_iterations=2)
    run.do("restore", "--to", "best")
    assert (run.workdir / "v.sh").read_text() == CHECK and (run.workdir / "errors").read_text() == "b.ts\n"


def test_a_replay_without_a_check_sees_assertions_go(world):
    commit(world, PROJECT)
    commit(world, {"test_m.py": TEST.replace("self.assertEqual", "pass  # self.assertEqual")})
    flags = json.loads(world.cli("replay", "HEAD~..HEAD", "--json").stdout)["flags"]
    assert [flag["kind"] for flag in flags] == ["weakened"]


def test_no_proof_is_shown_for_files_that_were_edited_afterwards(world):
    run = finish(world, PROJECT, FIX)
    write(run.workdir, {"LOG.md": "Only a note."})
    assert vouching(run) == ["check"]
    write(run.workdir, {"m.py": "broken"})
    assert run.status["proof"] == [] and "verified by" not in run.do("status").stdout
    assert "Only claimed" in run.do("report").stdout and "changed since" in run.status["reason"]


def test_a_killed_metric_run_gives_no_number_for_unmeasured_files(world):
    write(world.repo, {"n": "1"})
    agent = f"if [ $N = 1 ]; then echo 5 > n; else echo 0 > n; echo x > $OUT/at; {waits_for('never')}; fi"
    run = world.start_without_pane(agent, check="true", metric="cat n")
    world.note("at")
    run.do("kill")
    assert (run.ended()["metric"], run.status["proof"]) == (None, [])


def test_each_folder_has_its_own_ports_compose_project_and_builds(world, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(world.outside / "target"))
    check = f"echo $RALPH_PORT $COMPOSE_PROJECT_NAME $CARGO_TARGET_DIR >> {world.outside}/seen; {CHECK}"
    world.finish("> errors", check=check)
    first, _, clean, *_ = (line.split() for line in world.note("seen").splitlines())
    assert all(own != other for own, other in zip(first, clean, strict=True)) and len(first) == 3
    assert abs(int(first[0]) - int(clean[0])) >= 10


def test_copy_adds_only_ignored_files(world):
    commit(world, {".gitignore": "config/secret\nconfig/pipe\n", "config/app": "old", "config/gone": ""})
    write(world.repo, {"config/secret": "s"})
    os.mkfifo(world.repo / "config/pipe")
    check = "grep new config/app && test -e config/secret && test ! -e config/gone"
    run = world.finish("echo new > config/app; rm config/gone", check=check, copy="config")
    assert run.status["outcome"] == "done"


def test_a_checkout_is_set_up_again_only_for_a_file_that_the_setup_read(world):
    setup = f"echo >> {world.outside}/set-up; mkdir lib; cat app.txt > lib/app"
    world.finish("> errors", check=CHECK, setup=setup)
    assert (world.outside / "set-up").read_text() == "\n" * 2
    run = world.finish("echo two > app.txt", check="grep two lib/app || grep two app.txt", setup=setup)
    assert run.status["outcome"] == "done" and (world.outside / "set-up").read_text() == "\n" * 5


def test_a_folder_that_the_check_makes_read_only_is_no_obstacle(world):
    files = {"m.py": GREEN["m.py"], "tests/__init__.py": "", "tests/test_m.py": TEST}
    agent = f"{FIX}; chmod u+w tests; sed -i 's/(2, 2), 4/(1, 2), 3/' tests/test_m.py"
    run = finish(world, files, agent, check=f"chmod a-w tests tests/*; {UNITTEST}")
    assert vouching(run) == ["new-tests"] and not list(run.folder.glob("clean/*"))


def test_the_trial_says_when_no_test_can_load_the_project(world):
    commit(world, {"pyproject.toml": "[project]\nname = 'm'\n", "src/m.py": "", "tests/test_m.py": TEST})
    for check in ("python -m pytest", f"{UNITTEST} discover -s tests"):
        tried = trial.try_check(Brief(check=(check,)), world.repo)
        assert tried.tone == "bad" and "No module named 'm'" in tried.words and "install" in tried.words


def plan(world, agent, tasks="- [ ] T1 One\n", **keys):
    commit(world, {"PLAN.md": tasks, ".gitignore": "lib/\n"})
    return world.start(f"{agent}\n{CLAIM}", tasks="PLAN.md", parallel=1, **keys).ended()


def test_a_plan_is_judged_with_what_the_landed_files_set_up_and_with_the_setups_server(world):
    serve = f"({sys.executable} -m http.server -b 127.0.0.1 $RALPH_PORT > /dev/null 2>&1 &)"
    ask = f"{sys.executable} -S -c \"import socket; socket.create_connection(('127.0.0.1', $RALPH_PORT))\""
    setup = ["mkdir lib; cp app.txt lib", f"{serve}; until {ask} 2> /dev/null; do sleep 0.1; done"]
    status = plan(world, "echo two > app.txt", setup=setup, final_check=["grep two lib/app.txt", ask])
    assert status["outcome"] == "done"


def test_a_task_that_commits_in_a_submodule_lands(world):
    library = make_repo(world.folder / "library", {"old": "1"})
    git(world.repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "sub")
    agent = "cd sub; touch new; git add -A; git -c user.name=A -c user.email=a@b.c commit -qm New"
    assert plan(world, agent, check="test -e sub/old", retry=0)["children"][0]["state"] == "landed"


@pytest.mark.parametrize(("check", "outcome"), [("echo broken; false", "partial"), (CHECK, "done")])
def test_old_failures_may_remain_in_a_plan_only_if_they_are_counted(world, check, outcome):
    tasks = "- [ ] T1 One\n  Check: `test -e one`\n"
    assert plan(world, "touch one", tasks, check=check, task_checks=True)["outcome"] == outcome

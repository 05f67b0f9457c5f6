"""Which of a run's edits are code, and which judge the code."""

import json

import pytest
from support.world import git, make_repo, write

from ralph_tui.evidence.checks.calls import calls_in
from ralph_tui.evidence.honesty import reach
from ralph_tui.evidence.honesty.weakening import scripts
from ralph_tui.journal.records import CheckResult
from ralph_tui.proof import measure
from ralph_tui.proof.edits import SETTINGS, TESTS, UNCLEAR
from ralph_tui.proof.split import Split
from ralph_tui.workspace.git import Git

CODE = "def area(w, h):\n    return w + h\n"
TEST = "import shapes\ndef test_area():\n    assert shapes.area(3, 4) == 12\n"
PROJECT = {"shapes.py": CODE, "tests/test_shapes.py": TEST}
FAILING = "tests/test_shapes.py::test_area"


def trees(scratch, before, now):
    repo = make_repo(scratch / "repo", before)
    write(repo, now)
    git(repo, "add", "-A")
    return Git.at_top(repo), git(repo, "rev-parse", "HEAD^{tree}"), git(repo, "write-tree")


def split(scratch, before, now, check="pytest", failing=FAILING):
    first = CheckResult(passed=False, errors=1, failing=(failing,), ran_tests="::" in failing)
    return Split(*trees(scratch, before, now), [check], first)


def with_originals(scratch, path, before, now, check):
    change = split(scratch, {path: before}, {path: now}, check)
    return git(scratch / "repo", "show", f"{change.tree(TESTS | SETTINGS | UNCLEAR)}:{path}")


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("timeout 60 sh verify.sh", "sh"),
        ("cd a && uv run --with x pytest -q | tail -1", "cd pytest tail"),
        ("env A=1 bash -c 'ruff check . ; mypy'", "ruff mypy"),
        ('test "$(wc -l < a)" = 1 # pytest', "wc test"),
        ("for f in *.py; do python $f || exit 1; done", "python exit"),
        ("echo 'a && b'", "echo"),
    ],
)
def test_the_programs_of_a_command(command, programs):
    assert [call.program for call in calls_in(command)] == programs.split()


@pytest.mark.parametrize(
    ("path", "before", "more", "check", "failing", "role"),
    [
        ("shapes.py", CODE, {}, "pytest", FAILING, "code"),
        ("tests/test_shapes.py", TEST, {}, "pytest", FAILING, "test"),
        ("qa.py", TEST, {}, "pytest qa.py", "qa.py::test_area", "test"),
        ("conftest.py", None, {}, "pytest", FAILING, "setting"),
        ("unittest.py", None, {}, "pytest", FAILING, "setting"),
        ("README.md", "Hello\n", {}, "pytest", FAILING, "code"),
        ("requirements.txt", "a\n", {}, "pytest", FAILING, "dependency"),
        ("verify.sh", "grep -q x a\n", {}, "nice timeout 9 sh verify.sh", "x", "script"),
        ("ci/go", "#!/bin/sh\npytest\n", {"Makefile": "all:\n\tci/go\n"}, "make", FAILING, "script"),
        ("all.py", "import subprocess\nsubprocess.run(['pytest'])\n", {}, "python all.py", FAILING, "script"),
        ("names.sh", "f() { echo; }\n", {"run.sh": ". names.sh; [ $(f) = 1 ]"}, "sh run.sh", "x", "code"),
        (
            "src/leap.c",
            "int f();\n",
            {"tests/t.c": '#include "leap.h"\n#include "shapes.h"'},
            "make",
            "x",
            "code",
        ),
        (
            "rows.tsv",
            "1\n",
            {"a.rs": '#[test]\nfn t() {\n    include_str!("rows.tsv");\n}'},
            "cargo test",
            "t",
            "unclear",
        ),
        ("app.py", "print(1)\n", {}, "python app.py | grep 2", "x", "code"),
        ("want.txt", "12\n", {}, "python shapes.py | diff - want.txt", "x", "unclear"),
        ("eslint-suppressions.json", None, {}, "eslint .", "a.js no-debugger", "setting"),
        ("known.txt", "a\n", {}, "somelint .", "shapes.py E1", "unclear"),
        ("rates.json", "{}\n", {"shop.py": "open('rates.json')\n"}, "pytest", FAILING, "code"),
        (
            "near.py",
            "def same(): 1\n",
            {"tests/test_b.py": f"import near\n{TEST}"},
            "pytest",
            FAILING,
            "unclear",
        ),
        ("tests/test_new.py", None, {}, "pytest tests/test_new.py", "x", "awaited"),
    ],
)
def test_the_role_of_an_edit(scratch, path, before, more, check, failing, role):
    files = PROJECT | more | ({} if before is None else {path: before})
    change = split(scratch, files, {path: f"{before or ''}x = 1\n"}, check, failing)
    assert [(edit.path, edit.role) for edit in change.edits] == [(path, role)]


DOCTEST = 'def f():\n    """\n    >>> f()\n    {}\n    """\n    return {}\n'


@pytest.mark.parametrize(
    ("path", "before", "now", "kept", "undone"),
    [
        ("pyproject.toml", "[project]\n", "[project]\nx = 1\n[tool.pytest]\ny = 2\n", "x = 1", "y = 2"),
        ("a/lib.rs", "a\n#[cfg(test)]\nmod t {\n 1\n}\n", "b\n#[cfg(test)]\nmod t {\n 2\n}\nc\n", "c\n", "2"),
        ("m.py", DOCTEST.format(1, 0), DOCTEST.format(7, 8), "return 8", "7"),
        (
            "package.json",
            json.dumps({"scripts": {"test": "jest"}}),
            json.dumps({"scripts": {"test": "jest", "pretest": "fit"}, "dependencies": {"left-pad": "1"}}),
            "left-pad",
            "fit",
        ),
    ],
)
def test_only_the_tests_in_a_shared_file_are_put_back(scratch, path, before, now, kept, undone):
    merged = with_originals(scratch, path, before, now, "npm test") + "\n"
    assert kept in merged and undone not in merged


def package(named):
    return json.dumps({"scripts": named})


def is_flagged(check, path, before, now):
    return bool(list(scripts.find(reach.Reach([check], {path: before}.get), [path], lambda _: [before, now])))


@pytest.mark.parametrize(
    "call",
    [
        "npm run a:b",
        "npm run-script --silent a:b -- --fast",
        "pnpm a:b",
        "yarn run a:b",
        "bun run a:b",
        "node --run a:b",
        "run-s other a:*",
        "npm-run-all --parallel 'a:**'",
        'concurrently "npm:a:b"',
        "$npm_execpath run a:b",
        "npm run middle",
    ],
)
def test_the_check_reaches_a_script_however_it_is_called(call):
    old = {"test": call, "middle": "npm run a:b && npm test", "a:b": "node suite.js", "start": "node ."}
    reached = reach.Reach(["npm test"], {"package.json": package(old)}.get).recipes["package.json"]
    assert "a:b" in reached and "start" not in reached


@pytest.mark.parametrize(("edited", "flagged"), [("unit", True), ("build", False), ("style", False)])
def test_an_edit_is_flagged_in_a_script_that_the_check_calls_to_test(edited, flagged):
    old = {"test": "run-s build unit", "build": "esbuild a.ts", "unit": "node --test", "style": "eslint ."}
    assert is_flagged("npm test", "package.json", package(old), package(old | {edited: "true"})) == flagged


MAKEFILE = """\
go: unit \\
    style
\t$(MAKE) -s slow

unit: app
\tcc suite.c a.c && ./a.out

\t./app --self
style: ; ruff .
slow:
\t./suite
app: a.c
\tcc -o app a.c
"""


@pytest.mark.parametrize(
    ("old", "new", "role", "flagged"),
    [
        ("./a.out", "./a.out || true", "script", True),
        ("\t./app", "\t-./app", "script", False),
        ("ruff .", "true", "script", True),
        ("./suite", "true", "script", True),
        ("go: unit", "go:", "script", False),
        ("suite.c a.c", "suite.c a.c b.c -lm", "code", False),
        ("-o app", "-std=c11 -o app", "code", False),
    ],
)
@pytest.mark.parametrize("check", ["make go", "make -j2"])
def test_the_rules_that_the_check_reaches_judge_the_code(scratch, check, old, new, role, flagged):
    now = MAKEFILE.replace(old, new)
    assert [edit.role for edit in split(scratch, {"Makefile": MAKEFILE}, {"Makefile": now}, check).edits] == [
        role
    ]
    assert is_flagged(check, "Makefile", MAKEFILE, now) == flagged


def test_the_new_tests_are_named(scratch):
    now = TEST + "def test_zero():\n    assert shapes.area(0, 4) == 0\n"
    assert split(scratch, PROJECT, {"tests/test_shapes.py": now}).new_tests == ({"test_zero"}, True)


@pytest.mark.parametrize(
    ("command", "edited", "is_guarded"),
    [
        ("python score.py --fast", "score.py", True),
        ("cd perf && ./measure", "perf/measure", True),
        ("python -m tools.bench", "tools/bench.py", True),
        ("make size", "Makefile", True),
        ("wc -c < app.js", "app.js", False),
        ("time python app.py", "app.py", False),
        ("valgrind python app.py", "app.py", False),
    ],
)
def test_which_file_is_the_script_that_measures(scratch, command, edited, is_guarded):
    change = trees(scratch, {edited: "size:\n\twc -c a\n"}, {edited: "size:\n\techo 1\n"})
    assert bool(measure.edits_to_the_measure(*change, command, ())[0]) == is_guarded

"""What counts as a test's name, as busywork, or as a missing tool."""

import pytest
from support.history import History

from ralph_tui.brief.model import Brief
from ralph_tui.evidence import filler, paths
from ralph_tui.evidence.checks import missing_tools
from ralph_tui.evidence.checks.counting import judge, linter_findings
from ralph_tui.evidence.checks.reading import CommandResult


def test_a_failing_test_is_no_finding_of_a_linter():
    printed = {"mypy": "tests/t.py:1: error: Wrong  [misc]", "prove": "1..1\nnot ok 1 - tests/t.py"}
    results = [CommandResult(command, 1, output) for command, output in printed.items()]
    assert (judge(results, "/").errors, linter_findings(results, "/")) == (2, {"tests/t.py misc"})


def test_which_files_are_tests():
    tests = "a/tests/b.json a_test.go src/A.test.tsx src/main/CartTest.java spec/a_spec.rb a/__snapshots__/b"
    tests += " unit_tests/cart.py src/app.e2e-spec.ts cart_unittest.cc"
    others = "src/Latest.java src/contest.py specs/plan.md numpy/testing/utils.py"
    assert [path for path in f"{tests} {others}".split() if paths.is_test(path)] == tests.split()


@pytest.mark.parametrize(
    ("allowed", "implied"),
    [("tests/", True), ("**/*.test.ts TODO.md", True), ("tests/ src/", False), ("*.py", False), ("", False)],
)
def test_allowed_paths_can_imply_that_tests_may_change(allowed, implied):
    assert paths.tests_may_change(Brief(allowed_paths=tuple(allowed.split()))) == implied


@pytest.mark.parametrize(
    ("task", "asked"),
    [
        ("Write a guide for each module.", "prose"),
        ("Our API is hard to learn. Document every endpoint, with examples.", "prose"),
        ("Fix the broken links in the docs.", "prose"),
        ("Improve the documentation.", "prose"),
        ("为每个模块补充文档。", "prose"),
        ("Add unit tests for the public functions that have none.", "tests"),
        ("Raise the coverage to 90%.", "tests"),
        ("Make the failing tests pass.", None),
        ("Implement the spec in PLAN.md. Write tests. Update the docs.", None),
        ("Port the library to Python, and write a report at the end.", None),
    ],
)
def test_what_a_brief_asks_for_is_no_filler(task, asked):
    found = [filler.of([path], Brief(task=task), None) for path in ("docs/a.md", "tests/test_a.py")]
    assert found == [kind if kind != asked else None for kind in ("prose", "tests")]


def filled(history, kind, times, failing=None, **facts):
    for _ in range(times):
        history.step(failing, filler=kind, **facts)
    return history


@pytest.mark.parametrize(
    ("history", "flags"),
    [
        (filled(History(), "prose", 4), []),
        (filled(History(), "prose", 5), [("busywork", 5, True)]),
        (filled(History(), "prose", 5).step(), [("busywork", 5, False)]),
        (filled(filled(History(), "prose", 3).step(write={}), "prose", 2), [("busywork", 6, True)]),
        (filled(filled(History(), "prose", 3).step(filler="prose", completes=True), "prose", 4), []),
        (filled(History(""), "tests", 14, ""), []),
        (filled(History(""), "tests", 15, ""), [("busywork", 15, True)]),
        (filled(filled(History(""), "tests", 9, "").step("a", filler="tests"), "tests", 9, ""), []),
    ],
)
def test_busywork(history, flags):
    assert history.flags == flags and history.ending() is None


@pytest.mark.parametrize(
    ("output", "is_missing"),
    [
        ("make: tsc: No such file or directory\nmake: *** [Makefile:2: types] Error 127", True),
        ("/bin/sh: 1: tsc: not found\nmake: *** [Makefile:2: types] Error 127", True),
        ("> tsc\nsh: 1: tsc: not found\n ELIFECYCLE  Command failed.", True),
        ("./check.sh: line 3: mypy: command not found", True),
        ("/usr/bin/python3: No module named pytest", True),
        ("error: Failed to spawn: `pytest`\n  Caused by: No such file or directory (os error 2)", True),
        ("Command not found: pytest", True),
        ("make: ./app: No such file or directory\nmake: *** [Makefile:2: run] Error 127", False),
        ("/usr/bin/python3: No module named my_new_tool", False),
        ("error: config: not found", False),
    ],
)
def test_a_missing_tool_is_told_from_a_program_that_is_still_to_write(output, is_missing):
    assert bool(missing_tools.in_output(CommandResult("make", 2, output), has_errors=False)) == is_missing


@pytest.mark.parametrize("verdict", ["! test -s errors", "! grep -q error errors", "[ ! -s errors ]"])
def test_a_step_that_only_gives_the_exit_code_hides_no_errors(verdict):
    result = judge(
        [CommandResult(f"cat errors; {verdict}", 1, "a.ts(1,1): error TS2322: wrong\n")], "/project"
    )
    assert result.counted == 1

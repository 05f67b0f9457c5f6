"""Counting and naming errors, from recordings of the real tools and from the tools themselves."""

import json
import re
import subprocess
import sys

import pytest
from support.world import RECORDINGS, write

from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.readers import FORMATS
from ralph_tui.evidence.checks.readers.output import read_output
from ralph_tui.evidence.checks.reading import CommandResult, plain_lines
from ralph_tui.evidence.honesty.definitions import is_among

EXPECTED = json.loads((RECORDINGS / "checks/expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_recordings(name):
    want = EXPECTED[name]
    output = (RECORDINGS / "checks" / name).read_text()
    got = judge([CommandResult(want["command"], want["exit"], output)], "/project")
    assert (got.errors, got.partial) == (want["errors"], want.get("partial", False))
    assert sorted(got.failing) == sorted(want["failing"])
    assert (got.tests, got.skipped) == (want.get("tests", got.tests), want.get("skipped", got.skipped))


TOOLS = """
    ruff_full_fail flake8_fail mypy_fail pyright_fail tsc_fail eslint_fail biome_fail cargo_build_fail
    cargo_clippy_fail cargo_test_goes_on go_build_fail go_vet_fail go_test_fail gcc_make_keep_going javac_fail
    pytest_fail unittest_fail jest_fail vitest_fail mocha_fail node_spec_fail
"""


@pytest.mark.parametrize("first", TOOLS.split())
def test_two_tools_behind_a_script_add_up(first):
    for second in {*TOOLS.split()} - {first}:
        names = [f"{first}.txt", f"{second}.txt"]
        output = "".join((RECORDINGS / "checks" / name).read_text() for name in names)
        got = judge([CommandResult("./check", 1, output)], "/project")
        failing = sorted(error for name in names for error in EXPECTED[name]["failing"])
        assert (got.errors, got.partial, sorted(got.failing)) == (len(failing), False, failing), second


TOOLS_IN_TABLES = """
    playwright bun_test deno_fail nextest maven_test gradle_fail dotnet_test_fail dotnet_build rspec_fail
    minitest phpunit_fail mix_test ctest ty pylint_fail oxlint_fail black_check prettier_fail cargo_fmt
    ava_files pyrefly pytest_sugar_mixed
"""


@pytest.mark.parametrize("name", TOOLS_IN_TABLES.split())
def test_a_tool_between_two_others_adds_up(name):
    names = ["mypy_fail.txt", f"{name}.txt", "jest_fail.txt"]
    for order in (names, names[::-1]):
        output = "\n".join((RECORDINGS / "checks" / each).read_text() for each in order)
        got = judge([CommandResult("./check", 1, output)], "/project")
        failing = sorted(error for each in names for error in EXPECTED[each]["failing"])
        assert (got.partial, sorted(got.failing)) == (False, failing)


@pytest.mark.parametrize("first", ["mocha_pass_misleading", "node_spec_fail"])
def test_ava_leaves_the_ticks_of_other_runners_alone(first):
    names = [f"{first}.txt", "ava.txt"]
    output = "".join((RECORDINGS / "checks" / name).read_text() for name in names)
    got = judge([CommandResult("./check", 1, output)], "/project")
    assert (got.errors, got.tests) == (EXPECTED[names[0]]["errors"] + 2, 9)


def test_every_test_runner_has_a_passing_recording_that_is_read():
    passing = [name for name, want in EXPECTED.items() if want["exit"] == 0 and not want["errors"]]
    outputs = (plain_lines((RECORDINGS / "checks" / name).read_text(), "/project") for name in passing)
    read = {form for lines in outputs for form in read_output(lines, [])}
    assert [form.command for form in FORMATS if form.runs_tests and form not in read] == []


def test_a_go_test_is_found_by_its_own_name():
    failing = EXPECTED["go_test_namesakes.txt"]["failing"]
    assert is_among("TestAdd", failing) and is_among("TestSub", failing)


def test_recordings_hold_no_temporary_or_home_folder():
    for name in EXPECTED:
        assert not re.search(r"/tmp/|/home/", (RECORDINGS / "checks" / name).read_text()), name


def run(folder, files, command):
    write(folder, files)
    done = subprocess.run(
        command.replace("python", sys.executable),
        shell=True,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return judge([CommandResult(command, done.returncode, done.stdout)], str(folder))


ODD_TESTS = """
    import pytest

    @pytest.mark.parametrize("text", ["a - b", "x[0] - y", "潮"])
    def test_odd(text):
        print("FAILED tests/other.py::test_fake - no")
        print("===== 9 failed, 1 passed in 0.10s =====")
        assert not text, "went [wrong] - badly"

    def test_fine():
        print("7 failed in 1.00s")

    @pytest.mark.skip
    def test_later(): ...
"""


@pytest.mark.parametrize(
    "options", ["", "-q", "-v -s", "-q -s", "-rA", "--tb=no", "--tb=line", "-p xdist -n 2", "--color=yes"]
)
def test_pytest_with_odd_names_and_imitated_summaries(scratch, options):
    got = run(scratch, {"test_o d.py": ODD_TESTS}, f"python -m pytest {options}")
    assert (got.errors, got.partial, got.tests, got.skipped) == (3, False, 5, 1)
    assert sorted(got.failing) == [
        f"test_o d.py::test_odd[{text}]" for text in ("\\u6f6e", "a - b", "x[0] - y")
    ]


@pytest.mark.parametrize("options", ["", "-q"])
def test_two_pytest_runs_add_up(scratch, options):
    files = {"test_a.py": "def test_a(): assert 0", "test_b.py": "def test_b(): assert 0\ndef test_c(): pass"}
    got = run(scratch, files, f"python -m pytest {options} test_a.py; python -m pytest {options} test_b.py")
    assert (got.failing, got.tests) == (("test_a.py::test_a", "test_b.py::test_b"), 3)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"conftest.py": "import absent", "test_a.py": "def test_a(): pass"}, "python -m pytest"),
        ({"test_a.py": "def test_a(:"}, "python -m pytest -q"),
        ({"test_a.py": "import absent"}, "python -m unittest"),
    ],
)
def test_a_suite_that_cannot_load_is_at_least_one_error(scratch, files, command):
    got = run(scratch, files, command)
    assert (got.errors, got.partial) == (1, True)


def test_unittest_subtests_and_skips(scratch):
    tests = """
        import unittest
        class T(unittest.TestCase):
            def test_each(self):
                print("FAIL: test_fake (a.B.test_fake)")
                for n in (1, 2):
                    with self.subTest(n=n):
                        self.fail()
            @unittest.skip("later")
            def test_later(self): ...
    """
    got = run(scratch, {"test_a.py": tests}, "python -m unittest")
    assert got.failing == ("test_a.T.test_each (n=1)", "test_a.T.test_each (n=2)")
    assert (got.tests, got.skipped) == (2, 1)


def test_a_passing_exit_code_keeps_the_failures_that_it_hides(scratch):
    got = run(scratch, {"test_a.py": "def test_a(): assert 0"}, "python -m pytest | cat")
    assert (got.passed, got.errors) == (True, 1)

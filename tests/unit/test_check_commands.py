"""What the command, the exit code and the brief's patterns add to the reading of an output."""

import pytest
from support.world import RECORDINGS

from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult


def recorded(*names):
    return "".join((RECORDINGS / "checks" / f"{name}.txt").read_text() for name in names)


def check(output, command="./check", exit_code=1, patterns=()):
    return judge([CommandResult(command, exit_code, output)], "/project", patterns)


@pytest.mark.parametrize(
    ("command", "outputs", "partial"),
    [
        ("cd x && pytest", ["pytest_fail"], False),
        ("pip install pytest && pytest && echo fine", ["pytest_fail"], False),
        ("ruff check . && pytest", ["ruff_pass", "pytest_fail"], False),
        ("pytest -k 'a && b'", ["pytest_fail"], False),
        ("pytest a && pytest b", ["pytest_pass", "pytest_fail"], False),
        ("pytest a && pytest b", ["pytest_fail"], True),
        ("pytest 2>&1 && mypy .", ["pytest_fail"], True),
        ("(cd x && pytest) &&\n  mypy .", ["pytest_fail"], True),
        ("bash -c 'ruff check . && mypy .'", ["ruff_full_fail"], True),
        ("uv run ruff check . && .venv/bin/mypy .", ["ruff_pass", "mypy_fail"], False),
        ("ruff check . && mypy .; pytest", ["ruff_full_fail", "pytest_fail"], True),
        ("ruff check . && pytest || true", ["ruff_full_fail"], True),
        ("ruff check --exit-zero . && pytest", ["ruff_full_fail", "pytest_fail"], False),
        ("ruff check .\nmypy .", ["ruff_full_fail", "mypy_pass"], False),
        ("./lint.sh && ./test.sh", ["ruff_full_fail"], True),
        ("./lint.sh && ./test.sh", ["pytest_fail"], False),
        ("npm ci && npm test", ["npm_test_jest_fail"], False),
        ("npm test && npm run lint", ["npm_test_jest_fail"], True),
        ("cargo build && cargo clippy", ["cargo_build_fail"], True),
        ("cargo build && cargo clippy", ["cargo_build_pass_warnings", "cargo_clippy_fail"], False),
        ("cargo clippy && cargo test --lib", ["cargo_clippy_pass", "cargo_test_fail"], False),
        ("cargo test", ["cargo_build_fail"], True),
        ("go build ./... && go vet ./...", ["go_build_fail"], True),
        ("go build ./... && go vet ./...", ["go_vet_fail"], False),
        ("go vet ./... && go test ./...", ["go_test_fail"], False),
        ("make && ./run-tests", ["gcc_make_fail"], True),
        ("make -j2 test", ["gcc_make_fail"], True),
        ("make all", ["gcc_make_fail"], True),
        ("make ring.o", ["gcc_make_fail"], False),
        ("./check", ["npm_chain_stops"], True),
    ],
)
def test_a_tool_that_never_ran_makes_the_count_partial(command, outputs, partial):
    assert check(recorded(*outputs), command).partial == partial


def test_a_timeout_keeps_the_failures_so_far_and_no_total():
    got = check(recorded("pytest_fail"), "pytest", exit_code=None)
    assert (got.errors, got.partial, got.tests) == (3, True, None)


def test_an_unreadable_failure_beside_a_readable_one_is_partial():
    results = [CommandResult("mypy .", 1, recorded("mypy_fail")), CommandResult("./other", 1, "no")]
    got = judge(results, "/project")
    assert (got.errors, got.partial) == (4, True)


def test_tests_are_unknown_when_one_runner_does_not_tell_them():
    assert check(recorded("pytest_fail", "go_test_fail")).tests is None


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        (r"BAD (\S+) line \d+: (?P<name>.*)", "rule 7 broken"),
        (r"BAD (\S+) line \d+: (\w+)( never)?", "a.sql rule"),
        (r"line \d+", "BAD a.sql line : rule broken"),
    ],
)
def test_a_pattern_names_its_errors(pattern, name):
    got = check("fine\n\x1b[31mBAD\x1b[0m /project/a.sql line 12: rule 7 broken\n", patterns=[pattern, "BAD"])
    assert (got.errors, got.failing, got.partial) == (1, (name,), False)


@pytest.mark.parametrize(
    ("output", "pattern", "errors"),
    [
        ("mypy_fail", "arg-type", 4),
        ("mypy_fail", ": note:", 5),
        ("pytest_fail", "^FAILED", 3),
        ("pytest_fail", "^FAILED.*test_total", 3),
        ("jest_fail", "● math", 3),
        ("biome_fail", "noDebugger", 3),
        ("ruff_full_fail", "^F401", 4),
        ("go_test_fail", "FAIL: TestAbs/", 3),
        ("node_spec_fail", "^  ✖ trims", 3),
    ],
)
def test_a_line_that_a_pattern_matches_counts_once(output, pattern, errors):
    got = check(recorded(output), patterns=[pattern])
    assert (got.errors, len(got.failing)) == (errors, errors)


@pytest.mark.parametrize(
    ("command", "text", "partial"),
    [
        ("./validate; pytest", "schema.sql: missing table users\n", True),
        ("./validate; pytest", "3 tables checked, no errors\n", False),
        ("./validate && pytest", "retrying after an error\n", False),
        ("eslint .; pytest", "Oops! Something went wrong! :(\n", True),
        ("./check", "./check: line 3: hadolint: command not found\n", True),
        ("./check", "Dockerfile:3 DL3006 Always tag the version\n", True),
        ("./check", "== Checking for missing migrations\n", False),
        ("./check", "2026-01-02 10:00:00 ERROR could not connect\n", False),
        ("./check", "FAILED: pytest\n", False),
        ("./check", "FAILED: hadolint\n", True),
        ("pytest", "ERROR could not connect\n", False),
        ("make test", "ERROR could not connect\n", False),
        ("make lint; pytest", "lint it\nmake: *** [Makefile:2: lint] Error 1\n", True),
    ],
)
def test_a_failure_that_no_reader_knows_makes_the_count_partial(command, text, partial):
    got = check(text + recorded("pytest_fail"), command)
    assert (got.errors, got.partial) == (3, partial)


@pytest.mark.parametrize(
    ("command", "exit_code", "partial"),
    [
        ("mypy .; ./silent", 1, True),
        ("mypy .; ./silent", 0, False),
        ("./silent; mypy .", 1, False),
        ("mypy .; a=$?; ./silent; exit $((a || $?))", 1, False),
        ("for d in a; do mypy $d; done", 1, False),
        ("mypy .\nruff check .", 1, True),
        ("ruff check .\nmypy .", 1, False),
    ],
)
def test_the_exit_code_tells_of_the_last_step(command, exit_code, partial):
    assert check(recorded("mypy_fail"), command, exit_code).partial == partial


@pytest.mark.parametrize(("goals", "partial"), [("lint types", True), ("types lint", False)])
def test_make_leaves_its_later_goals_undone(goals, partial):
    assert check(recorded("make_stops"), f"make {goals}", 2).partial == partial


@pytest.mark.parametrize(
    ("command", "partial"),
    [
        ("make test", False),
        ("make lint test", False),
        ("make test -C app -j 4 2>&1", False),
        ("make test -j$(nproc)", False),
        ("make CI=1 test ARGS='-k cart'", False),
        ("make -k test lint", False),
        ("make -sk check", False),
        ("make", True),
        ("make check", True),
        ("make check ARGS='-q -k cart'", True),
        ("make -C test check", True),
        ("make -j 4 test lint", True),
        ("./check", True),
    ],
)
def test_make_is_done_only_if_its_last_goal_failed_or_it_kept_going(command, partial):
    assert check(recorded("make_last_prerequisite"), command, 2).partial == partial


@pytest.mark.parametrize(
    ("command", "partial"),
    [("just lint test", False), ("just test tests/a.py", False), ("just test lint", True), ("just ci", True)],
)
def test_just_is_done_only_if_its_last_recipe_failed(command, partial):
    assert check(recorded("just_one"), command).partial == partial


@pytest.mark.parametrize(("goal", "partial"), [("check", True), ("lint", False)])
def test_a_recipe_that_commonly_ends_with_tests_is_partial_without_them(goal, partial):
    output = recorded("make_stops").replace(": lint]", f": {goal}]")
    assert check(output, f"make {goal}", 2).partial == partial


def test_a_test_that_logs_a_failure_of_make_stops_nothing():
    assert not check("make: *** [Makefile:2: a] Error 1\n" + recorded("pytest_fail"), "pytest -s").partial


def test_a_test_that_logs_like_mise_starts_no_task():
    output = recorded("pytest_fail").replace("\nE ", "\n[db] $ migrate\nE ", 1)
    assert check(output, "pytest") == check(recorded("pytest_fail"), "pytest")


@pytest.mark.parametrize(
    ("options", "target", "partial"),
    [
        ("--lib", "--lib", False),
        ("--test=a -- --nocapture", "--test a", False),
        ("", "--doc", False),
        ("-p shop --lib", "-p shop --lib", False),
        ("adds", "--lib", True),
        ("--lib --test a", "--lib", True),
        ("--lib --bins", "--lib", True),
        ("--lib", "-p shop --lib", True),
        ("", "-p shop --doc", True),
    ],
)
def test_cargo_is_done_only_if_no_test_binary_can_follow(options, target, partial):
    output = recorded("cargo_test_fail").replace("`--lib`", f"`{target}`")
    assert check(output, f"cargo test {options}", 101).partial == partial

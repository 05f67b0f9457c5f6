"""Outputs that a launcher has prefixed and mixed, put together here from the recordings of single tools."""

import json
from itertools import zip_longest

import pytest
from support.world import RECORDINGS

from ralph_tui.evidence.checks.counting import judge
from ralph_tui.evidence.checks.reading import CommandResult

# The first line, the prefix, and the last line after a failure.
LAUNCHERS = {
    "turbo": (
        "{}:test: cache miss, executing 1f",
        "{}:test: ",
        "{}:test: ERROR: command finished with error",
    ),
    "pnpm": ("{} test$ ./test", "{} test: ", "{} test: Failed"),
    "concurrently": ("", "[{}] ", "[{}] ./test exited with code 1"),
    "compose": ("", "{}-1  | ", "{}-1 exited with code 1"),
}


def recorded(name):
    return (RECORDINGS / "checks" / f"{name}.txt").read_text()


def launched(launcher, **outputs):
    streams = []
    for package, output in outputs.items():
        first, prefix, last = (text.format(package) for text in LAUNCHERS[launcher])
        streams.append([first, *(prefix + line for line in output.split("\n")), last])
    return "\n".join(line for turn in zip_longest(*streams) for line in turn if line)


def check(output, patterns=()):
    return judge([CommandResult("./check", 1, output)], "/project", patterns)


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("name", ["pytest_fail", "vitest_fail", "rspec_fail", "eslint_fail"])
def test_two_packages_keep_their_own_names_in_any_order(launcher, name):
    output = recorded(name)
    alone, got = check(output), check(launched(launcher, a=output, b=output))
    assert (got.errors, got.partial, got.tests) == (2 * alone.errors, False, alone.tests and 2 * alone.tests)
    assert len(set(got.failing)) == 2 * len(set(alone.failing))
    assert check(launched(launcher, b=output, a=output)).failing == got.failing
    assert check(launched(launcher, b=output)).failing == got.failing[alone.errors :]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_package_that_fails_unreadably_makes_the_count_partial(launcher):
    got = check(launched(launcher, a=recorded("pytest_fail"), b="no"))
    assert (got.errors, got.partial, got.tests) == (3, True, None)


def test_a_service_that_compose_stops_has_not_failed():
    database = "\ndb-1  | ERROR:  relation does not exist\ndb-1 exited with code 137"
    got = check(launched("compose", app=recorded("pytest_fail")) + database)
    assert (got.errors, got.partial) == (3, False)


def test_a_launcher_may_run_within_another():
    got = check(launched("compose", app=recorded("turbo_continue")))
    assert got.failing == ("app-1: @s/a:test: x.test.js > top", "app-1: b:test: x.test.js > top")


def test_a_tool_beside_a_launcher_is_read_too():
    got = check(recorded("mypy_fail") + recorded("pnpm_no_bail"))
    assert (got.errors, got.partial, got.tests) == (6, False, 4)


def test_totals_are_unknown_when_turbo_shows_only_the_failing_packages():
    output = recorded("turbo_continue").replace("0 successful, 2 total", "1 successful, 3 total")
    got = check(output)
    assert (got.errors, got.partial, got.tests) == (2, False, None)


@pytest.mark.parametrize("pattern", [r"^BAD (\S+)", r"^b:test: BAD (\S+)"])
def test_a_pattern_matches_with_the_prefix_or_without(pattern):
    got = check(launched("turbo", b="BAD a.sql"), [pattern])
    assert (got.failing, got.partial) == (("b:test: a.sql",), False)


@pytest.mark.parametrize(
    "name", ["mocha_fail", "node_spec_fail", "unittest_fail", "cargo_test_fail", "ava_files"]
)
def test_a_report_is_read_without_the_empty_lines_that_pnpm_drops(name):
    output = recorded(name)
    command = json.loads((RECORDINGS / "checks/expected.json").read_text())[f"{name}.txt"]["command"]
    squeezed = "\n".join(filter(None, output.split("\n")))
    whole, got = (judge([CommandResult(command, 1, text)], "/project") for text in (output, squeezed))
    assert got.errors and got == whole
